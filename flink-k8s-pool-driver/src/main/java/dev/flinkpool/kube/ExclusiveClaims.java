package dev.flinkpool.kube;

import dev.flinkpool.pod.Marks;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PersistentVolumeClaimVolumeSource;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Notes on a pod that it mounts a claim which a pod on another node may have to give up first. */
public final class ExclusiveClaims implements Consumer<Pod> {
    private static final Logger LOG = LoggerFactory.getLogger(ExclusiveClaims.class);

    private final KubeApi api;
    private @Nullable Boolean mayRead;

    public ExclusiveClaims(KubeApi api) {
        this.api = api;
    }

    @Override
    public void accept(Pod admitted) {
        note(admitted, this::read);
    }

    /** The claims that all pods of its template mount. */
    public static Stream<String> sharedBy(Pod pod) {
        return Metadata.each(pod.getSpec().getVolumes())
                .flatMap(volume -> Stream.ofNullable(volume.getPersistentVolumeClaim()))
                .map(PersistentVolumeClaimVolumeSource::getClaimName)
                // A StatefulSet names each pod's own claims so.
                .filter(claim -> !claim.endsWith("-" + pod.getMetadata().getName()));
    }

    public static void note(
            Pod admitted, Function<String, Optional<PersistentVolumeClaim>> claims) {
        sharedBy(admitted)
                .filter(name -> claims.apply(name).filter(ExclusiveClaims::isExclusive).isPresent())
                .findFirst()
                .ifPresent(
                        claim ->
                                admitted.getMetadata()
                                        .getAnnotations()
                                        .put(Marks.EXCLUSIVE_CLAIM_ANNOTATION, claim));
    }

    private static boolean isExclusive(PersistentVolumeClaim claim) {
        return Metadata.each(claim.getSpec().getAccessModes())
                .noneMatch(mode -> mode.endsWith("Many"));
    }

    private Optional<PersistentVolumeClaim> read(String name) {
        try {
            return Optional.ofNullable(
                    mayRead() ? api.client().persistentVolumeClaims().withName(name).get() : null);
        } catch (KubernetesClientException e) {
            LOG.warn(
                    "Could not read volume claim {}, so it is taken to be shared: {}",
                    name,
                    KubeApi.describe(e));
            return Optional.empty();
        }
    }

    private synchronized boolean mayRead() {
        if (mayRead == null) {
            mayRead = new Rights(api).has(Rights.SHARED_CLAIMS);
        }
        return mayRead;
    }
}

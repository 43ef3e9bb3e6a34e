package dev.flinkpool.kube;

import dev.flinkpool.plan.Claim;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.pod.AdmissionPatch;
import dev.flinkpool.pod.EvictionMarks;
import dev.flinkpool.pod.GracePeriods;
import dev.flinkpool.pod.JsonPatch;
import dev.flinkpool.pod.Marks;
import dev.flinkpool.pod.NodeRules;
import java.net.HttpURLConnection;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.DeleteOptions;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ListOptions;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;

/** The blocking calls about pods. {@link ClusterPort} states the condition of each. */
final class PodWrites {
    private static final int DELETE_ATTEMPTS = 5;

    private final KubeApi api;
    private final PodCache cache;
    private final List<Consumer<Pod>> steps;

    PodWrites(KubeApi api, PodCache cache, List<Consumer<Pod>> steps) {
        this.api = api;
        this.cache = cache;
        this.steps = steps;
    }

    /** Asks for one name, so that the server reads one key and not the namespace. */
    long readVersion() {
        return Long.parseLong(
                api.client()
                        .pods()
                        .withField("metadata.name", "flink-k8s-pool")
                        .list(new ListOptions())
                        .getMetadata()
                        .getResourceVersion());
    }

    boolean admit(String uid, long epoch, Optional<Protection> protection, Set<String> avoidNodes) {
        Pod parked = latest(uid, epoch);
        if (!PodViews.isParked(parked)) {
            throw KubeApi.stale("The pod has been admitted already.");
        }
        Pod admitted = api.client().getKubernetesSerialization().clone(parked);
        Map<String, String> annotations = new HashMap<>(Metadata.annotations(parked));
        marks(parked, epoch, protection)
                .forEach(
                        (key, value) ->
                                annotations.compute(key, (same, old) -> value.orElse(null)));
        admitted.getMetadata().setAnnotations(annotations);
        steps.forEach(step -> step.accept(admitted));
        NodeRules.avoidNodes(admitted.getSpec(), avoidNodes);
        cache.answered(api.patch(parked, AdmissionPatch.of(parked, admitted)));
        return true;
    }

    boolean mark(String uid, long epoch, Optional<Protection> protection) {
        Pod pod = latest(uid, epoch);
        Map<String, Optional<String>> changes = marks(pod, epoch, protection);
        if (!changes.isEmpty()) {
            JsonPatch patch = JsonPatch.forUid(uid);
            String stamp = Metadata.annotation(pod, Marks.LEADER_ANNOTATION);
            if (!stamp.isEmpty()) {
                patch.testAnnotation(Marks.LEADER_ANNOTATION, stamp);
            }
            cache.answered(api.patch(pod, patch.changeAnnotations(pod, changes).toString()));
        }
        return true;
    }

    /** The version precondition is what keeps a late delete off a pod that a new leader stamped. */
    boolean delete(PodView seen, long epoch) {
        Pod pod = cache.get(seen.uid());
        for (int attempt = 1;
                pod != null && seen.uid().equals(pod.getMetadata().getUid());
                attempt++) {
            requireOurs(pod, epoch);
            try {
                release(api, pod);
                break;
            } catch (KubernetesClientException e) {
                if (e.getCode() != HttpURLConnection.HTTP_CONFLICT || attempt == DELETE_ATTEMPTS) {
                    throw e;
                }
                pod = api.client().pods().withName(seen.name()).get();
            }
        }
        return true;
    }

    boolean remove(PodView seen) {
        DeleteOptions options = new DeleteOptions();
        options.setGracePeriodSeconds(0L);
        api.delete(collection(api), seen.name(), seen.uid(), seen.version(), options);
        return true;
    }

    private static String collection(KubeApi api) {
        return "api/v1/namespaces/" + api.client().getNamespace() + "/pods";
    }

    /** Only at this version, so never once a later leader has stamped it. */
    static void release(KubeApi api, Pod pod) {
        DeleteOptions options = new DeleteOptions();
        options.setGracePeriodSeconds(GracePeriods.ofRelease(pod, Instant.now()));
        api.delete(
                collection(api),
                pod.getMetadata().getName(),
                pod.getMetadata().getUid(),
                Metadata.version(pod),
                options);
    }

    private Pod latest(String uid, long epoch) {
        Pod pod = cache.get(uid);
        if (pod == null) {
            throw KubeApi.stale("The pod is gone.");
        }
        requireOurs(pod, epoch);
        return pod;
    }

    private static void requireOurs(Pod pod, long epoch) {
        if (Claim.epochOf(Metadata.annotation(pod, Marks.LEADER_ANNOTATION)) > epoch) {
            throw KubeApi.stale("A newer JobManager has stamped the pod.");
        }
    }

    /** The annotations that are not yet as they should be. An empty value means removal. */
    private static Map<String, Optional<String>> marks(
            Pod pod, long epoch, Optional<Protection> protection) {
        Map<String, Optional<String>> changes = new TreeMap<>();
        changes.put(Marks.LEADER_ANNOTATION, Optional.of(Long.toString(epoch)));
        changes.put(
                Marks.MOVED_ANNOTATION,
                protection
                        .map(Protection::moves)
                        .filter(moves -> !moves.isEmpty())
                        .map(MovesAnnotation::format));
        protection.ifPresent(wanted -> changes.putAll(EvictionMarks.changes(pod, wanted)));
        Map<String, String> present = Metadata.annotations(pod);
        changes.entrySet()
                .removeIf(
                        change ->
                                change.getValue()
                                        .equals(Optional.ofNullable(present.get(change.getKey()))));
        return changes;
    }
}

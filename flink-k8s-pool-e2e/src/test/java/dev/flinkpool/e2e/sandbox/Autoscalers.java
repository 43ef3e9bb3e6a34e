package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.pod.Marks;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Volume;

/** Whether Cluster Autoscaler and Karpenter would evict a pod, by their published rules. */
public final class Autoscalers {
    public static final String SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict";
    static final String SAFE_VOLUMES = SAFE_TO_EVICT + "-local-volumes";
    public static final String CANDIDATE_TAINT = "DeletionCandidateOfClusterAutoscaler";

    private static final List<String> KNOWN_CONTROLLERS = List.of("ReplicaSet", "StatefulSet");

    private Autoscalers() {}

    public static boolean clusterAutoscalerMayEvict(Pod pod) {
        String verdict = annotation(pod, SAFE_TO_EVICT);
        if (!verdict.isEmpty()) {
            return verdict.equals("true");
        }
        boolean replicated =
                pod.getMetadata().getOwnerReferences().stream()
                        .filter(owner -> Boolean.TRUE.equals(owner.getController()))
                        .anyMatch(owner -> KNOWN_CONTROLLERS.contains(owner.getKind()));
        List<String> declared = List.of(annotation(pod, SAFE_VOLUMES).split(","));
        return replicated
                && pod.getSpec().getVolumes().stream()
                        .filter(Autoscalers::isLocal)
                        .allMatch(volume -> declared.contains(volume.getName()));
    }

    public static boolean karpenterMayEvict(Pod pod) {
        return !annotation(pod, "karpenter.sh/do-not-disrupt").equals("true");
    }

    public static String reason(Pod pod) {
        return annotation(pod, Marks.EVICTION_REASON_ANNOTATION);
    }

    static void awaitProtected(Supplier<List<Pod>> pods, String reason) {
        awaitVerdict(pods, false, reason);
    }

    static void awaitFree(Supplier<List<Pod>> pods, String reason) {
        awaitVerdict(pods, true, reason);
    }

    static String annotation(Pod pod, String key) {
        Map<String, String> annotations = pod.getMetadata().getAnnotations();
        return Objects.requireNonNullElse(annotations, Map.<String, String>of())
                .getOrDefault(key, "");
    }

    private static void awaitVerdict(Supplier<List<Pod>> pods, boolean mayEvict, String reason) {
        eventually()
                .untilAsserted(
                        () -> {
                            List<Pod> seen = pods.get();
                            assertThat(seen).isNotEmpty();
                            for (Pod pod : seen) {
                                assertThat(reason(pod)).contains(reason);
                                assertThat(clusterAutoscalerMayEvict(pod)).isEqualTo(mayEvict);
                                assertThat(karpenterMayEvict(pod)).isEqualTo(mayEvict);
                            }
                        });
    }

    private static boolean isLocal(Volume volume) {
        return volume.getHostPath() != null
                || (volume.getEmptyDir() != null
                        && !"Memory".equals(volume.getEmptyDir().getMedium()));
    }
}

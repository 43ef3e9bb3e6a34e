package dev.flinkpool.kube;

import dev.flinkpool.pod.Marks;
import dev.flinkpool.pod.NodeRules;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.jspecify.annotations.Nullable;

/**
 * The newest known state of each pod, as far as a patch needs it. Safe to share between threads.
 */
final class PodCache {
    private final Map<String, Pod> byUid = new ConcurrentHashMap<>();

    @Nullable Pod get(String uid) {
        return byUid.get(uid);
    }

    /** From the watch. Takes the object over. */
    void seen(Pod pod) {
        byUid.merge(pod.getMetadata().getUid(), slim(pod), PodCache::newer);
    }

    /** From the answer to a call, which may arrive after the watch has removed the pod. */
    void answered(Pod pod) {
        byUid.computeIfPresent(pod.getMetadata().getUid(), (uid, known) -> newer(known, slim(pod)));
    }

    /** One entry for each pod that has a node. */
    List<String> nodeNames() {
        return byUid.values().stream()
                .map(pod -> pod.getSpec().getNodeName())
                .filter(Objects::nonNull)
                .collect(Collectors.toList());
    }

    Set<String> workloadsWith(Predicate<Map<String, String>> podLabels) {
        return byUid.values().stream()
                .filter(pod -> podLabels.test(Metadata.labels(pod)))
                .map(pod -> Metadata.label(pod, Marks.WORKLOAD_LABEL))
                .collect(Collectors.toSet());
    }

    void remove(String uid) {
        byUid.remove(uid);
    }

    void retain(Set<String> uids) {
        byUid.keySet().retainAll(uids);
    }

    private static Pod newer(Pod a, Pod b) {
        return Metadata.version(a) >= Metadata.version(b) ? a : b;
    }

    /**
     * Once a pod is admitted, only its annotations, volumes, node and node affinity are read again.
     */
    private static Pod slim(Pod pod) {
        pod.setStatus(null);
        pod.getMetadata().setManagedFields(List.of());
        if (!PodViews.isParked(pod)) {
            PodSpec kept = new PodSpec();
            kept.setVolumes(pod.getSpec().getVolumes());
            kept.setNodeName(pod.getSpec().getNodeName());
            NodeRules.copyNodeAffinity(pod.getSpec(), kept);
            pod.setSpec(kept);
        }
        return pod;
    }
}

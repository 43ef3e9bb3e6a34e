package dev.flinkpool.kube;

import dev.flinkpool.pod.EvictionMarks;
import dev.flinkpool.pod.JsonPatch;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ListOptions;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.utils.KubernetesUtils;

/** Tells the autoscalers whether the JobManager's own pods may go. */
public final class JobManagerMarks {
    /** A standby JobManager may appear at any time, and writes nothing itself. */
    private static final Duration INTERVAL = Duration.ofMinutes(1);

    private JobManagerMarks() {}

    public static void keep(KubeApi api, String clusterId, boolean highlyAvailable) {
        api.repeat(
                "annotate the JobManager's pod",
                INTERVAL,
                () -> mark(api, clusterId, highlyAvailable));
    }

    private static void mark(KubeApi api, String clusterId, boolean highlyAvailable) {
        String reason =
                highlyAvailable
                        ? "Free: another JobManager can take over its jobs"
                        : "Protected: without high availability, its jobs would be lost";
        ListOptions fromCache = new ListOptions();
        fromCache.setResourceVersion("0");
        for (Pod pod :
                api.client()
                        .pods()
                        .withLabels(KubernetesUtils.getJobManagerSelectors(clusterId))
                        .list(fromCache)
                        .getItems()) {
            Map<String, Optional<String>> changes =
                    EvictionMarks.changes(pod, !highlyAvailable, reason);
            if (!changes.isEmpty()) {
                JsonPatch patch =
                        JsonPatch.forUid(pod.getMetadata().getUid())
                                .changeAnnotations(pod, changes);
                api.patch(pod, patch.toString());
            }
        }
    }
}

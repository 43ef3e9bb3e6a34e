package dev.flinkpool.kube;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.engine.Observer;
import dev.flinkpool.plan.NodeNews;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.pod.EvictionMarks;
import dev.flinkpool.pod.JsonPatch;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.jspecify.annotations.Nullable;

/**
 * Tells the autoscalers whether the JobManagers' pods may go. The leader writes for all of them.
 */
public final class JobManagerMarks implements Observer {
    /** A standby JobManager may appear at any time, and a deposed leader's write may land late. */
    private static final Duration REVIEW = Duration.ofSeconds(30);

    private static final Duration INTERVAL = Duration.ofSeconds(1);

    private final KubeApi api;
    private final String clusterId;
    private final boolean highlyAvailable;
    private volatile @Nullable Protection forJobs;
    private volatile NodeNews nodes = NodeNews.NONE;
    private List<Object> written = List.of();
    private Instant nextReview = Instant.MIN;
    private List<String> podNodes = List.of();
    private String lastWrite = "0";

    public JobManagerMarks(KubeApi api, String clusterId, boolean highlyAvailable) {
        this.api = api;
        this.clusterId = clusterId;
        this.highlyAvailable = highlyAvailable;
    }

    public void keep() {
        api.repeat("annotate the JobManager's pod", INTERVAL, this::markIfDue);
    }

    @Override
    public void leaderProtection(Protection latest) {
        forJobs = latest;
    }

    public void nodesChanged(NodeNews latest) {
        nodes = latest;
    }

    private void markIfDue() {
        Protection leader = highlyAvailable ? forJobs : Protection.ONLY_JOB_MANAGER;
        NodeNews news = nodes;
        if (leader == null) {
            return;
        }
        List<Object> facts = List.of(leader, podNodes.stream().map(news::of).collect(toList()));
        if (!facts.equals(written) || Instant.now().isAfter(nextReview)) {
            // Set first, so that a failure is not repeated every second.
            written = facts;
            nextReview = Instant.now().plus(REVIEW);
            JobManagerPods pods = JobManagerPods.list(api.client(), clusterId, lastWrite);
            podNodes =
                    pods.all().stream()
                            .map(pod -> String.valueOf(pod.getSpec().getNodeName()))
                            .collect(toList());
            for (Pod pod : pods.all()) {
                Protection own =
                        pods.mayBeOwn(pod) || !highlyAvailable ? leader : Protection.NOT_LEADING;
                mark(pod, own.on(news.of(pod.getSpec().getNodeName())));
            }
        }
    }

    private void mark(Pod pod, Protection protection) {
        Map<String, Optional<String>> changes = EvictionMarks.changes(pod, protection);
        if (!changes.isEmpty() && !pod.isMarkedForDeletion()) {
            lastWrite =
                    api.patch(
                                    pod,
                                    JsonPatch.forUid(pod.getMetadata().getUid())
                                            .changeAnnotations(pod, changes)
                                            .toString())
                            .getMetadata()
                            .getResourceVersion();
        }
    }
}

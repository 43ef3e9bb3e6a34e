package dev.flinkpool.kube;

import dev.flinkpool.plan.NodeNews.Ending;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Taint;
import org.jspecify.annotations.Nullable;

/** Reads from a Node whether it is about to be drained, and whether its machine will end. */
final class NodeNotices {
    /** Cluster Autoscaler sets it minutes before it drains a node, and may take it off again. */
    private static final String DELETION_CANDIDATE = "DeletionCandidateOfClusterAutoscaler";

    private static final String KARPENTER_CAPACITY = "karpenter.sh/capacity-type";
    private static final Duration AWS_NOTICE = Duration.ofMinutes(2);

    /** That of Azure and Google Cloud. */
    private static final Duration SHORT_NOTICE = Duration.ofSeconds(30);

    /** A rebalance recommendation is not among them: it has no deadline. */
    private static final Map<String, Duration> NOTICE_BY_TAINT =
            Map.of(
                    "aws-node-termination-handler/spot-itn", AWS_NOTICE,
                    "aws-node-termination-handler/scheduled-maintenance", AWS_NOTICE,
                    "aws-node-termination-handler/asg-lifecycle-termination", AWS_NOTICE,
                    "cloud.google.com/impending-node-termination", SHORT_NOTICE);

    private final List<String> handoverTaints;

    NodeNotices(List<String> handoverTaints) {
        this.handoverTaints = handoverTaints;
    }

    boolean announcesDrain(Node node) {
        return Objects.equals(spec(node).getUnschedulable(), true)
                || taints(node)
                        .map(Taint::getKey)
                        .anyMatch(
                                key ->
                                        DELETION_CANDIDATE.equals(key)
                                                || handoverTaints.contains(key));
    }

    Optional<Ending> endingOf(Node node) {
        String deleted = node.getMetadata().getDeletionTimestamp();
        return taints(node)
                .filter(taint -> handoverTaints.contains(taint.getKey()))
                .filter(taint -> NOTICE_BY_TAINT.containsKey(taint.getKey()))
                .findFirst()
                .map(
                        taint ->
                                Ending.of(
                                        time(taint.getTimeAdded()),
                                        NOTICE_BY_TAINT.get(taint.getKey())))
                .or(
                        () ->
                                Optional.ofNullable(time(deleted))
                                        .map(at -> Ending.of(at, spotNotice(node))));
    }

    /** Karpenter answers a spot interruption by deleting the Node, and says no more than that. */
    private static @Nullable Duration spotNotice(Node node) {
        if (!Metadata.label(node, KARPENTER_CAPACITY).equals("spot")) {
            return null;
        }
        return String.valueOf(spec(node).getProviderID()).startsWith("aws:")
                ? AWS_NOTICE
                : SHORT_NOTICE;
    }

    private static @Nullable Instant time(@Nullable String text) {
        return text == null ? null : Instant.parse(text);
    }

    private static Stream<Taint> taints(Node node) {
        return Metadata.each(spec(node).getTaints());
    }

    private static NodeSpec spec(Node node) {
        return Objects.requireNonNullElseGet(node.getSpec(), NodeSpec::new);
    }
}

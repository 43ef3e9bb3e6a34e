package dev.flinkpool.kube;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.plan.NodeOutlook;
import dev.flinkpool.plan.NodeOutlook.Ending;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeCondition;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Taint;
import org.jspecify.annotations.Nullable;

/** Reads from a Node whether it is about to be drained, and whether its machine will end. */
public final class NodeNotices {
    static final Duration AWS_NOTICE = Duration.ofMinutes(2);

    /** That of Azure and Google Cloud. */
    private static final Duration SHORT_NOTICE = Duration.ofSeconds(30);

    /**
     * Cluster Autoscaler's comes minutes before a drain, and may go again. AKS' precedes any
     * repair.
     */
    private static final Set<String> DRAIN_TAINTS =
            Set.of(
                    "DeletionCandidateOfClusterAutoscaler",
                    "remediator.kubernetes.azure.com/unschedulable");

    /** A rebalance recommendation is not among them: it has no deadline. */
    private static final Set<String> AWS_TAINTS =
            Set.of(
                    "aws-node-termination-handler/spot-itn",
                    "aws-node-termination-handler/scheduled-maintenance",
                    "aws-node-termination-handler/asg-lifecycle-termination");

    private static final String GKE_TAINT = "cloud.google.com/impending-node-termination";

    private static final Map<String, String> SPOT_LABELS =
            Map.of(
                    "karpenter.sh/capacity-type",
                    "spot",
                    "eks.amazonaws.com/capacityType",
                    "SPOT",
                    "node.kubernetes.io/lifecycle",
                    "spot",
                    "node-role.kubernetes.io/spot-worker",
                    "true",
                    "cloud.google.com/gke-spot",
                    "true",
                    "cloud.google.com/gke-preemptible",
                    "true",
                    "kubernetes.azure.com/scalesetpriority",
                    "spot");

    private final List<String> handoverTaints;
    private final Map<String, Duration> usersNotices;

    NodeNotices(PoolSettings settings) {
        handoverTaints = settings.handoverTaints();
        usersNotices = settings.handoverNotices();
    }

    NodeOutlook read(Node node) {
        NodeSpec spec = Objects.requireNonNullElseGet(node.getSpec(), NodeSpec::new);
        boolean spot =
                !Collections.disjoint(SPOT_LABELS.entrySet(), Metadata.labels(node).entrySet());
        Optional<NodeCondition> preemption =
                Stream.ofNullable(node.getStatus())
                        .flatMap(status -> Metadata.each(status.getConditions()))
                        .filter(
                                state ->
                                        "PreemptionScheduled".equals(state.getType())
                                                && "True".equals(state.getStatus()))
                        .findFirst();
        return NodeOutlook.PLAIN.toBuilder()
                .draining(
                        Objects.equals(spec.getUnschedulable(), true)
                                || preemption.isPresent()
                                || Metadata.each(spec.getTaints())
                                        .map(Taint::getKey)
                                        .anyMatch(
                                                key ->
                                                        DRAIN_TAINTS.contains(key)
                                                                || handoverTaints.contains(key)))
                .deleted(node.isMarkedForDeletion())
                .spot(spot)
                .provisioned(isProvisioned(node))
                .ending(
                        preemption
                                .flatMap(NodeNotices::ofAks)
                                .or(
                                        () ->
                                                Metadata.each(spec.getTaints())
                                                        .flatMap(
                                                                taint ->
                                                                        ofTaint(taint, spot)
                                                                                .stream())
                                                        .findFirst())
                                .orElse(null))
                .build();
    }

    /** No autoscaler manages a node that has no provider id. */
    public static boolean isProvisioned(Node node) {
        return node.getSpec() != null
                && !Objects.requireNonNullElse(node.getSpec().getProviderID(), "").isEmpty();
    }

    private Optional<Ending> ofTaint(Taint taint, boolean spot) {
        String key = taint.getKey();
        Instant added = time(taint.getTimeAdded());
        if (usersNotices.containsKey(key)) {
            return Optional.of(Ending.of(added, usersNotices.get(key)));
        }
        if (!handoverTaints.contains(key)) {
            return Optional.empty();
        }
        if (GKE_TAINT.equals(key)) {
            // On any other node it announces maintenance, up to an hour ahead.
            return Optional.of(Ending.of(added, spot ? SHORT_NOTICE : null));
        }
        return AWS_TAINTS.contains(key)
                ? Optional.of(Ending.of(added, AWS_NOTICE))
                : Optional.empty();
    }

    /** The same condition also carries a rebalance recommendation. */
    private static Optional<Ending> ofAks(NodeCondition preemption) {
        return String.valueOf(preemption.getMessage()).contains("Advisory")
                ? Optional.empty()
                : Optional.of(Ending.of(time(preemption.getLastTransitionTime()), SHORT_NOTICE));
    }

    static @Nullable Instant time(@Nullable String text) {
        return text == null ? null : Instant.parse(text);
    }
}

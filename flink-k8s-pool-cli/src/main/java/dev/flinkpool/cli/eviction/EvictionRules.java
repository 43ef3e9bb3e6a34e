package dev.flinkpool.cli.eviction;

import dev.flinkpool.pod.EvictionMarks;
import dev.flinkpool.pod.Marks;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReference;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Taint;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.TaintBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import org.apache.flink.kubernetes.utils.Constants;
import org.jspecify.annotations.Nullable;

/** What Cluster Autoscaler or Karpenter, with their default flags, would not evict or remove. */
public final class EvictionRules {
    private static final String SCALE_DOWN_DISABLED =
            "cluster-autoscaler.kubernetes.io/scale-down-disabled";
    private static final Set<String> REPLICATING =
            Set.of("ReplicaSet", "StatefulSet", "Job", "ReplicationController");

    /** Cluster Autoscaler's --expendable-pods-priority-cutoff. */
    private static final int LEAST_PRIORITY = -10;

    /** How long Cluster Autoscaler keeps a kube-system pod that has no budget. */
    private static final Duration SYSTEM_POD_TIME = Duration.ofHours(1);

    private static final Taint DISRUPTED =
            new TaintBuilder().withKey("karpenter.sh/disrupted").withEffect("NoSchedule").build();

    private final Map<String, List<PodDisruptionBudget>> budgets = new HashMap<>();

    public EvictionRules(List<PodDisruptionBudget> budgets) {
        for (PodDisruptionBudget budget : budgets) {
            this.budgets
                    .computeIfAbsent(budget.getMetadata().getNamespace(), key -> new ArrayList<>())
                    .add(budget);
        }
    }

    /** Why the node stays, whatever is on it. */
    public static List<String> pins(Node node) {
        String key =
                Autoscaler.of(node) == Autoscaler.KARPENTER
                        ? EvictionMarks.DO_NOT_DISRUPT
                        : SCALE_DOWN_DISABLED;
        return "true".equals(node.getMetadata().getAnnotations().get(key))
                ? List.of("It has the annotation " + key + ".")
                : List.of();
    }

    public static boolean hasEnded(Pod pod) {
        return Set.of("Succeeded", "Failed").contains(String.valueOf(pod.getStatus().getPhase()));
    }

    /** Whether it has a node, and neither has ended nor is about to. */
    public static boolean isResident(Pod pod) {
        return pod.getSpec().getNodeName() != null && !hasEnded(pod) && !pod.isMarkedForDeletion();
    }

    /** Cluster Autoscaler does not count such a pod at all. */
    public static boolean isExpendable(Pod pod, Autoscaler autoscaler) {
        return autoscaler == Autoscaler.CLUSTER_AUTOSCALER
                && Objects.requireNonNullElse(pod.getSpec().getPriority(), 0) < LEAST_PRIORITY;
    }

    /** Such a pod needs no other node. */
    public static boolean goesWithItsNode(Pod pod) {
        return Set.of("DaemonSet", "Node").contains(controllerOf(pod));
    }

    /** All that keeps the pod, each with a sentence, in the order of {@link Obstacle}. */
    public Map<Obstacle, String> obstacles(Pod pod, Autoscaler autoscaler) {
        Map<Obstacle, String> found = new EnumMap<>(Obstacle.class);
        if (isExpendable(pod, autoscaler)
                || (goesWithItsNode(pod) && autoscaler != Autoscaler.KARPENTER)) {
            return found;
        }
        Map<String, String> labels = pod.getMetadata().getLabels();
        Map<String, String> annotations = pod.getMetadata().getAnnotations();
        String namespace = pod.getMetadata().getNamespace();
        List<PodDisruptionBudget> nearby = budgets.getOrDefault(namespace, List.of());
        boolean protectedByDriver = addMarks(pod, autoscaler, found);
        boolean isNeverEvicted =
                goesWithItsNode(pod)
                        || (autoscaler == Autoscaler.KARPENTER
                                && Tolerations.cover(pod.getSpec().getTolerations(), DISRUPTED));
        if (!isNeverEvicted) {
            // safe-to-evict has Cluster Autoscaler try, but the API server still refuses.
            BudgetRules.refusal(labels, nearby).ifPresent(why -> found.put(Obstacle.BUDGET, why));
        }
        if (autoscaler == Autoscaler.KARPENTER
                || "true".equals(annotations.get(EvictionMarks.SAFE_TO_EVICT))) {
            return found;
        }
        if (!REPLICATING.contains(controllerOf(pod))) {
            found.put(
                    Obstacle.NO_CONTROLLER,
                    "Cluster Autoscaler finds it not replicated."
                            + (isTaskManager(pod)
                                    ? " Flink's own driver made it: set kubernetes.pool.workload."
                                    : ""));
        }
        if (namespace.equals("kube-system")
                && BudgetRules.covering(labels, nearby).isEmpty()
                && isWithin(SYSTEM_POD_TIME, pod.getMetadata().getCreationTimestamp())) {
            found.put(
                    Obstacle.SYSTEM_POD,
                    "Cluster Autoscaler keeps a kube-system pod that has no disruption budget, for its first hour.");
        }
        // The driver lists a pod's volumes as it lifts the protection.
        if (!protectedByDriver) {
            localStorage(pod).ifPresent(why -> found.put(Obstacle.LOCAL_STORAGE, why));
        }
        return found;
    }

    /** The most telling of the {@link #obstacles}. */
    public Optional<String> blocker(Pod pod, Autoscaler autoscaler) {
        return obstacles(pod, autoscaler).values().stream().findFirst();
    }

    public static boolean isTaskManager(Pod pod) {
        return Constants.LABEL_COMPONENT_TASK_MANAGER.equals(
                pod.getMetadata().getLabels().get(Constants.LABEL_COMPONENT_KEY));
    }

    /** Returns whether the driver protects the pod. */
    private static boolean addMarks(Pod pod, Autoscaler autoscaler, Map<Obstacle, String> found) {
        Map<String, String> annotations = pod.getMetadata().getAnnotations();
        List<String> marks = new ArrayList<>();
        if (autoscaler.mayBe(Autoscaler.CLUSTER_AUTOSCALER)
                && annotations
                        .getOrDefault(EvictionMarks.SAFE_TO_EVICT, "")
                        .matches("false|on-completion")) {
            marks.add(EvictionMarks.SAFE_TO_EVICT);
        }
        if (autoscaler.mayBe(Autoscaler.KARPENTER) && isNotToBeDisrupted(pod)) {
            marks.add(EvictionMarks.DO_NOT_DISRUPT);
        }
        String reason = annotations.getOrDefault(Marks.EVICTION_REASON_ANNOTATION, "");
        String cause = annotations.getOrDefault(Marks.EVICTION_CAUSE_ANNOTATION, "");
        boolean byDriver =
                !marks.isEmpty()
                        && (marks.removeIf(key -> !EvictionMarks.isUsers(pod, key))
                                || !cause.isEmpty());
        if (byDriver) {
            found.put(Obstacle.ofCause(cause), reason + ".");
        }
        if (!marks.isEmpty()) {
            found.put(
                    Obstacle.OWN_MARK,
                    "It has the annotation " + marks.get(0) + ", which the driver did not write.");
        }
        return byDriver;
    }

    /** The value may also be a duration from the pod's start, as Go writes it. */
    private static boolean isNotToBeDisrupted(Pod pod) {
        String value =
                pod.getMetadata().getAnnotations().getOrDefault(EvictionMarks.DO_NOT_DISRUPT, "");
        if (!value.matches("(?=.)([0-9]{1,6}h)?([0-9]{1,8}m)?([0-9]{1,9}s)?")) {
            return value.equals("true");
        }
        return isWithin(Duration.parse("PT" + value), pod.getStatus().getStartTime());
    }

    private static boolean isWithin(Duration time, @Nullable String start) {
        return start == null || Instant.parse(start).plus(time).isAfter(Instant.now());
    }

    private static Optional<String> localStorage(Pod pod) {
        List<String> unlisted =
                new ArrayList<>(List.of(EvictionMarks.localVolumes(pod).orElse("").split(",", -1)));
        unlisted.removeAll(
                List.of(
                        pod.getMetadata()
                                .getAnnotations()
                                .getOrDefault(EvictionMarks.SAFE_VOLUMES, "")
                                .split(",", -1)));
        unlisted.remove("");
        return unlisted.isEmpty()
                ? Optional.empty()
                : Optional.of(
                        "Cluster Autoscaler keeps it for its local volumes "
                                + unlisted
                                + ". List them in "
                                + EvictionMarks.SAFE_VOLUMES
                                + " if they may be lost.");
    }

    /** Its kind, or empty. */
    private static String controllerOf(Pod pod) {
        for (OwnerReference owner : pod.getMetadata().getOwnerReferences()) {
            if (Boolean.TRUE.equals(owner.getController())) {
                return owner.getKind();
            }
        }
        return "";
    }
}

package dev.flinkpool.cli.eviction;

import dev.flinkpool.pod.EvictionMarks;
import dev.flinkpool.pod.Marks;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReference;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import org.apache.flink.kubernetes.utils.Constants;

/** What Cluster Autoscaler or Karpenter, with their default flags, would not evict or remove. */
public final class EvictionRules {
    private static final String SCALE_DOWN_DISABLED =
            "cluster-autoscaler.kubernetes.io/scale-down-disabled";
    private static final Set<String> REPLICATING =
            Set.of("ReplicaSet", "StatefulSet", "Job", "ReplicationController");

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
        List<String> reasons = new ArrayList<>();
        for (String key : List.of(SCALE_DOWN_DISABLED, EvictionMarks.DO_NOT_DISRUPT)) {
            if ("true".equals(node.getMetadata().getAnnotations().get(key))) {
                reasons.add("It has the annotation " + key + ".");
            }
        }
        return reasons;
    }

    public static boolean hasEnded(Pod pod) {
        return Set.of("Succeeded", "Failed").contains(String.valueOf(pod.getStatus().getPhase()));
    }

    /** Whether it has a node, and neither has ended nor is about to. */
    public static boolean isResident(Pod pod) {
        return pod.getSpec().getNodeName() != null && !hasEnded(pod) && !pod.isMarkedForDeletion();
    }

    /** Such a pod neither holds its node nor needs another. */
    public static boolean goesWithItsNode(Pod pod) {
        return Set.of("DaemonSet", "Node").contains(controllerOf(pod));
    }

    /** All that keeps the pod, each with a sentence, in the order of {@link Obstacle}. */
    public Map<Obstacle, String> obstacles(Pod pod) {
        Map<Obstacle, String> found = new EnumMap<>(Obstacle.class);
        Map<String, String> labels = pod.getMetadata().getLabels();
        Map<String, String> annotations = pod.getMetadata().getAnnotations();
        String namespace = pod.getMetadata().getNamespace();
        List<PodDisruptionBudget> nearby = budgets.getOrDefault(namespace, List.of());
        boolean protectedByDriver = addMarks(pod, found);
        BudgetRules.refusal(labels, nearby).ifPresent(why -> found.put(Obstacle.BUDGET, why));
        if ("true".equals(annotations.get(EvictionMarks.SAFE_TO_EVICT))) {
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
        if (namespace.equals("kube-system") && BudgetRules.covering(labels, nearby).isEmpty()) {
            found.put(
                    Obstacle.SYSTEM_POD,
                    "Cluster Autoscaler keeps a kube-system pod that has no disruption budget.");
        }
        // The driver lists a pod's volumes as it lifts the protection.
        if (!protectedByDriver) {
            localStorage(pod).ifPresent(why -> found.put(Obstacle.LOCAL_STORAGE, why));
        }
        return found;
    }

    /** The most telling of the {@link #obstacles}. */
    public Optional<String> blocker(Pod pod) {
        return obstacles(pod).values().stream().findFirst();
    }

    public static boolean isTaskManager(Pod pod) {
        return Constants.LABEL_COMPONENT_TASK_MANAGER.equals(
                pod.getMetadata().getLabels().get(Constants.LABEL_COMPONENT_KEY));
    }

    /** Returns whether the driver protects the pod. */
    private static boolean addMarks(Pod pod, Map<Obstacle, String> found) {
        Map<String, String> annotations = pod.getMetadata().getAnnotations();
        List<String> marks = new ArrayList<>();
        if ("false".equals(annotations.get(EvictionMarks.SAFE_TO_EVICT))) {
            marks.add(EvictionMarks.SAFE_TO_EVICT);
        }
        if ("true".equals(annotations.get(EvictionMarks.DO_NOT_DISRUPT))) {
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

package dev.flinkpool.cli;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.flinkpool.kube.Pages;
import dev.flinkpool.pod.EvictionMarks;
import dev.flinkpool.pod.Marks;
import java.net.HttpURLConnection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReference;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;
import org.apache.flink.kubernetes.utils.Constants;

/**
 * Answers "why can this node not be removed?" by the rules that Cluster Autoscaler and Karpenter
 * apply to a node's pods, with their default flags.
 */
final class NodeStatus implements Report {
    private static final String SCALE_DOWN_DISABLED =
            "cluster-autoscaler.kubernetes.io/scale-down-disabled";

    private final String node;
    private final Table blockers = new Table("object", "reason");
    private final List<String> notes = new ArrayList<>();

    NodeStatus(Node node, List<Pod> pods, List<PodDisruptionBudget> budgets) {
        this.node = node.getMetadata().getName();
        for (String key : List.of(SCALE_DOWN_DISABLED, EvictionMarks.DO_NOT_DISRUPT)) {
            if ("true".equals(node.getMetadata().getAnnotations().get(key))) {
                blockers.add("node/" + this.node, "It has the annotation " + key + ".");
            }
        }
        for (Pod pod : pods) {
            String namespace = pod.getMetadata().getNamespace();
            List<PodDisruptionBudget> nearby =
                    budgets.stream()
                            .filter(budget -> budget.getMetadata().getNamespace().equals(namespace))
                            .collect(toList());
            blocker(pod, nearby)
                    .ifPresent(
                            why ->
                                    blockers.add(
                                            namespace + "/" + pod.getMetadata().getName(), why));
        }
    }

    static NodeStatus read(KubernetesClient client, String name) {
        Node node = client.nodes().withName(name).get();
        if (node == null) {
            throw CommandException.invalid(
                    "There is no node '" + name + "'. See: kubectl get nodes");
        }
        try {
            return new NodeStatus(
                    node,
                    Pages.all(client.pods().inAnyNamespace().withField("spec.nodeName", name)),
                    Pages.all(client.policy().v1().podDisruptionBudget().inAnyNamespace()));
        } catch (KubernetesClientException e) {
            if (e.getCode() != HttpURLConnection.HTTP_FORBIDDEN) {
                throw e;
            }
            NodeStatus partial =
                    new NodeStatus(
                            node,
                            Pages.all(client.pods().withField("spec.nodeName", name)),
                            Pages.all(client.policy().v1().podDisruptionBudget()));
            partial.notes.add(
                    "You may not list all namespaces, so only "
                            + client.getNamespace()
                            + " was read.");
            return partial;
        }
    }

    private static Optional<String> blocker(Pod pod, List<PodDisruptionBudget> budgets) {
        Map<String, String> annotations = pod.getMetadata().getAnnotations();
        Optional<String> controller =
                pod.getMetadata().getOwnerReferences().stream()
                        .filter(owner -> Boolean.TRUE.equals(owner.getController()))
                        .map(OwnerReference::getKind)
                        .findFirst();
        if (Set.of("Succeeded", "Failed").contains(String.valueOf(pod.getStatus().getPhase()))
                || controller.filter(Set.of("DaemonSet", "Node")::contains).isPresent()) {
            return Optional.empty();
        }
        if (pod.isMarkedForDeletion()) {
            return Optional.of(
                    "It is on its way out, and goes by "
                            + pod.getMetadata().getDeletionTimestamp()
                            + " at the latest.");
        }
        return annotated(pod)
                .or(() -> Budgets.refusal(pod.getMetadata().getLabels(), budgets))
                .or(
                        () ->
                                "true".equals(annotations.get(EvictionMarks.SAFE_TO_EVICT))
                                        ? Optional.empty()
                                        : byDefaultRules(pod, controller, budgets));
    }

    private static Optional<String> annotated(Pod pod) {
        Map<String, String> annotations = pod.getMetadata().getAnnotations();
        boolean pinned = "false".equals(annotations.get(EvictionMarks.SAFE_TO_EVICT));
        if (!pinned && !"true".equals(annotations.get(EvictionMarks.DO_NOT_DISRUPT))) {
            return Optional.empty();
        }
        String ours = annotations.get(Marks.EVICTION_REASON_ANNOTATION);
        return Optional.of(
                ours != null && !EvictionMarks.overriddenByUser(pod)
                        ? ours + "."
                        : "It has the annotation "
                                + (pinned
                                        ? EvictionMarks.SAFE_TO_EVICT
                                        : EvictionMarks.DO_NOT_DISRUPT)
                                + ", which the driver did not write.");
    }

    private static Optional<String> byDefaultRules(
            Pod pod, Optional<String> controller, List<PodDisruptionBudget> budgets) {
        Map<String, String> labels = pod.getMetadata().getLabels();
        if (controller
                .filter(
                        Set.of("ReplicaSet", "StatefulSet", "Job", "ReplicationController")
                                ::contains)
                .isEmpty()) {
            return Optional.of(
                    "Cluster Autoscaler finds it not replicated."
                            + (Constants.LABEL_COMPONENT_TASK_MANAGER.equals(
                                            labels.get(Constants.LABEL_COMPONENT_KEY))
                                    ? " Flink's own driver made it: set kubernetes.pool.workload."
                                    : ""));
        }
        if (pod.getMetadata().getNamespace().equals("kube-system")
                && Budgets.covering(labels, budgets).isEmpty()) {
            return Optional.of(
                    "Cluster Autoscaler keeps a kube-system pod that has no disruption budget.");
        }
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

    @Override
    public Exit exit() {
        return blockers.isEmpty() ? Exit.OK : Exit.PROBLEM;
    }

    @Override
    public String text() {
        String answer =
                blockers.isEmpty()
                        ? "Nothing on node "
                                + node
                                + " blocks its removal. An autoscaler also needs it to be underused,"
                                + " and its pods to fit elsewhere.\n"
                        : "Node " + node + " cannot be removed now.\n\n" + blockers.text();
        return answer + notes.stream().map(note -> "\n" + note + "\n").collect(joining());
    }

    @Override
    public Map<String, Object> json() {
        return Map.of(
                "node",
                node,
                "removable",
                blockers.isEmpty(),
                "blockers",
                blockers.json(),
                "notes",
                notes);
    }
}

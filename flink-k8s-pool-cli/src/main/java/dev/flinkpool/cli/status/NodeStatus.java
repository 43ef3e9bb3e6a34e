package dev.flinkpool.cli.status;

import static java.util.stream.Collectors.joining;

import dev.flinkpool.cli.eviction.Autoscaler;
import dev.flinkpool.cli.eviction.EvictionRules;
import dev.flinkpool.cli.eviction.Survey;
import dev.flinkpool.cli.report.CommandException;
import dev.flinkpool.cli.report.Exit;
import dev.flinkpool.cli.report.Report;
import dev.flinkpool.cli.report.Table;
import dev.flinkpool.kube.Pages;
import java.net.HttpURLConnection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;

/**
 * Answers "why can this node not be removed?" by the rules that its autoscaler applies to its pods,
 * with default flags.
 */
public final class NodeStatus implements Report {
    private final String node;
    private final Autoscaler autoscaler;
    private final Table blockers = new Table("object", "reason");
    private final List<String> notes = new ArrayList<>();

    public NodeStatus(Node node, List<Pod> pods, List<PodDisruptionBudget> budgets) {
        this.node = node.getMetadata().getName();
        this.autoscaler = Autoscaler.of(node);
        EvictionRules.pins(node).forEach(why -> blockers.add("node/" + this.node, why));
        if (node.isMarkedForDeletion()) {
            notes.add(
                    "The node is being deleted. Karpenter, or whoever has its finalizer, waits for the pods that block it.");
        }
        EvictionRules rules = new EvictionRules(budgets);
        for (Pod pod : pods) {
            blocker(pod, rules).ifPresent(why -> blockers.add(Survey.key(pod), why));
        }
    }

    public static NodeStatus read(KubernetesClient client, String name) {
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

    private Optional<String> blocker(Pod pod, EvictionRules rules) {
        if (EvictionRules.hasEnded(pod)) {
            return Optional.empty();
        }
        if (pod.isMarkedForDeletion() && !EvictionRules.goesWithItsNode(pod)) {
            return Optional.of(
                    "It is on its way out, and goes by "
                            + pod.getMetadata().getDeletionTimestamp()
                            + " at the latest.");
        }
        return rules.blocker(pod, autoscaler);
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
                                + " blocks its removal. "
                                + (autoscaler == Autoscaler.KARPENTER
                                        ? "Karpenter also needs"
                                        : "Cluster Autoscaler also needs it to be underused, and")
                                + " its pods to fit elsewhere.\n"
                        : "Node " + node + " cannot be removed now.\n\n" + blockers.text();
        return answer + notes.stream().map(note -> "\n" + note + "\n").collect(joining());
    }

    @Override
    public Map<String, Object> json() {
        return Map.of(
                "node",
                node,
                "autoscaler",
                autoscaler.id(),
                "removable",
                blockers.isEmpty(),
                "blockers",
                blockers.json(),
                "notes",
                notes);
    }
}

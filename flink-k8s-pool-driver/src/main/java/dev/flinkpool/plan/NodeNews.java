package dev.flinkpool.plan;

import dev.flinkpool.plan.NodeOutlook.Ending;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What is about to happen to the cluster's nodes. A pod with no node has null for its name. */
public final class NodeNews {
    /** All that is known without the right to read nodes. */
    public static final NodeNews NONE = new NodeNews(Map.of());

    private final Map<String, NodeOutlook> byName;
    private final Set<String> draining = new TreeSet<>();
    private final boolean fixed;

    public NodeNews(Map<String, NodeOutlook> byName) {
        this.byName = Map.copyOf(byName);
        byName.forEach(
                (name, node) -> {
                    if (node.draining() || node.isGoing()) {
                        draining.add(name);
                    }
                });
        fixed = !byName.isEmpty() && byName.values().stream().noneMatch(NodeOutlook::provisioned);
    }

    /** Nodes that are cordoned, announce a drain, or are going. */
    public Set<String> draining() {
        return Collections.unmodifiableSet(draining);
    }

    public boolean isDraining(PodView pod) {
        return pod.node() != null && draining.contains(pod.node());
    }

    public NodeOutlook of(@Nullable String node) {
        return node == null ? NodeOutlook.PLAIN : byName.getOrDefault(node, NodeOutlook.PLAIN);
    }

    /** Whether the machine may end at a moment that nothing announces. */
    boolean mayVanish(@Nullable String node) {
        Ending ending = of(node).ending();
        return ending == null ? byName.isEmpty() || of(node).spot() : ending.lead() == null;
    }

    /** Whether it is known that no autoscaler will add a node. */
    boolean isFixed() {
        return fixed;
    }

    boolean isGone(String node) {
        return !byName.isEmpty() && !byName.containsKey(node);
    }
}

package dev.flinkpool.kube;

import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeSpec;

/** Keeps what the driver needs to know of each node. It needs {@link Rights#NODES}. */
public final class NodeWatch implements ListWatch.Listener<Node> {
    /** Cluster Autoscaler sets it minutes before it drains a node, and may take it off again. */
    private static final String DELETION_CANDIDATE = "DeletionCandidateOfClusterAutoscaler";

    private final Set<String> drainTaints = new HashSet<>(Set.of(DELETION_CANDIDATE));
    private final Consumer<Set<String>> onDraining;
    private final Set<String> draining = new HashSet<>();
    private final Map<String, Map<String, String>> labelsByNode = new ConcurrentHashMap<>();

    /**
     * @param onDraining gets the nodes that are about to be drained, whenever they change
     */
    public NodeWatch(List<String> handoverTaints, Consumer<Set<String>> onDraining) {
        this.drainTaints.addAll(handoverTaints);
        this.onDraining = onDraining;
    }

    /** A live view, which any thread may read. */
    public Map<String, Map<String, String>> labelsByNode() {
        return Collections.unmodifiableMap(labelsByNode);
    }

    @Override
    public void listed(List<Node> nodes, long version) {
        draining.clear();
        nodes.forEach(this::record);
        labelsByNode
                .keySet()
                .retainAll(nodes.stream().map(NodeWatch::nameOf).collect(Collectors.toSet()));
        onDraining.accept(Set.copyOf(draining));
    }

    @Override
    public void changed(Node node) {
        if (record(node)) {
            onDraining.accept(Set.copyOf(draining));
        }
    }

    @Override
    public void removed(Node lastState) {
        labelsByNode.remove(nameOf(lastState));
        if (draining.remove(nameOf(lastState))) {
            onDraining.accept(Set.copyOf(draining));
        }
    }

    /** Returns whether the set of draining nodes has changed. */
    private boolean record(Node node) {
        labelsByNode.put(nameOf(node), Metadata.labels(node));
        NodeSpec spec = Objects.requireNonNullElseGet(node.getSpec(), NodeSpec::new);
        boolean leaving =
                Objects.equals(spec.getUnschedulable(), true)
                        || Metadata.each(spec.getTaints())
                                .anyMatch(taint -> drainTaints.contains(taint.getKey()));
        return leaving ? draining.add(nameOf(node)) : draining.remove(nameOf(node));
    }

    private static String nameOf(Node node) {
        return node.getMetadata().getName();
    }
}

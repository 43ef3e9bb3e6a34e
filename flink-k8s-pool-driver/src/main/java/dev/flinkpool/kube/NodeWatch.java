package dev.flinkpool.kube;

import dev.flinkpool.plan.NodeNews;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;

/** Keeps what the driver needs to know of each node. It needs {@link Rights#NODES}. */
public final class NodeWatch implements ListWatch.Listener<Node> {
    private final NodeNotices notices;
    private final Consumer<NodeNews> onNews;
    private final Set<String> draining = new HashSet<>();
    private final Map<String, NodeNews.Ending> ending = new HashMap<>();
    private final Map<String, Map<String, String>> labelsByNode = new ConcurrentHashMap<>();

    /**
     * @param onNews hears whenever the nodes that are about to be drained or to end have changed
     */
    public NodeWatch(List<String> handoverTaints, Consumer<NodeNews> onNews) {
        this.notices = new NodeNotices(handoverTaints);
        this.onNews = onNews;
    }

    /** A live view, which any thread may read. */
    public Map<String, Map<String, String>> labelsByNode() {
        return Collections.unmodifiableMap(labelsByNode);
    }

    @Override
    public void listed(List<Node> nodes, long version) {
        draining.clear();
        ending.clear();
        nodes.forEach(this::record);
        labelsByNode
                .keySet()
                .retainAll(nodes.stream().map(NodeWatch::nameOf).collect(Collectors.toSet()));
        publish();
    }

    @Override
    public void changed(Node node) {
        if (record(node)) {
            publish();
        }
    }

    @Override
    public void removed(Node lastState) {
        labelsByNode.remove(nameOf(lastState));
        ending.remove(nameOf(lastState));
        if (draining.remove(nameOf(lastState))) {
            publish();
        }
    }

    /** Returns whether that is news. */
    private boolean record(Node node) {
        String name = nameOf(node);
        labelsByNode.put(name, Metadata.labels(node));
        NodeNews.Ending end = notices.endingOf(node).orElse(null);
        boolean endChanged =
                !Objects.equals(end, end == null ? ending.remove(name) : ending.put(name, end));
        boolean leaving = end != null || notices.announcesDrain(node);
        return (leaving ? draining.add(name) : draining.remove(name)) || endChanged;
    }

    private void publish() {
        onNews.accept(
                NodeNews.of(
                        Set.copyOf(labelsByNode.keySet()),
                        Set.copyOf(draining),
                        Map.copyOf(ending)));
    }

    private static String nameOf(Node node) {
        return node.getMetadata().getName();
    }
}

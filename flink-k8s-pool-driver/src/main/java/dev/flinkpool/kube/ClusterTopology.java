package dev.flinkpool.kube;

import dev.flinkpool.cache.Topology;
import dev.flinkpool.plan.NodeNews;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The nodes, and which of them have our pods. Nodes are watched only once something needs them. */
public final class ClusterTopology implements Topology {
    private final KubeApi api;
    private final PodCache pods = new PodCache();
    private @Nullable Map<String, Map<String, String>> labelsByNode;

    public ClusterTopology(KubeApi api) {
        this.api = api;
    }

    /**
     * Starts the one node watch, if the right is there, and returns its live view. It may block.
     */
    public synchronized Map<String, Map<String, String>> watchNodes(
            List<String> handoverTaints, Consumer<NodeNews> onNews) {
        if (labelsByNode == null) {
            NodeWatch nodes = new NodeWatch(handoverTaints, onNews);
            if (new Rights(api).has(Rights.NODES)) {
                api.follow("nodes", ListWatch.Polling.SLOWING, api.client().nodes(), nodes);
            }
            labelsByNode = nodes.labelsByNode();
        }
        return labelsByNode;
    }

    @Override
    public Map<String, Map<String, String>> nodeLabels() {
        return watchNodes(List.of(), news -> {});
    }

    @Override
    public Collection<String> taskManagerNodes() {
        return pods.nodeNames();
    }

    PodCache pods() {
        return pods;
    }
}

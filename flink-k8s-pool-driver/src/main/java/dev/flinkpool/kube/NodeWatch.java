package dev.flinkpool.kube;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.plan.NodeNews;
import dev.flinkpool.plan.NodeOutlook;
import dev.flinkpool.plan.NodeOutlook.Ending;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Event;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;

/** Keeps what the driver needs to know of each node. It needs {@link Rights#NODES}. */
public final class NodeWatch implements ListWatch.Listener<Node> {
    private final NodeNotices notices;
    private final Consumer<NodeNews> onNews;
    private final Map<String, NodeOutlook> outlooks = new HashMap<>();
    private final Map<String, String> uids = new HashMap<>();
    private final Map<String, Ending> interruptionsByUid = new HashMap<>();
    private final Map<String, Map<String, String>> labelsByNode = new ConcurrentHashMap<>();

    /**
     * @param onNews hears whenever a node's outlook has changed
     */
    public NodeWatch(PoolSettings settings, Consumer<NodeNews> onNews) {
        this.notices = new NodeNotices(settings);
        this.onNews = onNews;
    }

    /** A live view, which any thread may read. */
    public Map<String, Map<String, String>> labelsByNode() {
        return Collections.unmodifiableMap(labelsByNode);
    }

    @Override
    public synchronized void listed(List<Node> nodes, long version) {
        outlooks.clear();
        uids.clear();
        nodes.forEach(this::record);
        labelsByNode.keySet().retainAll(outlooks.keySet());
        publish();
    }

    @Override
    public synchronized void changed(Node node) {
        if (record(node)) {
            publish();
        }
    }

    @Override
    public synchronized void removed(Node lastState) {
        String name = lastState.getMetadata().getName();
        labelsByNode.remove(name);
        uids.remove(name);
        outlooks.remove(name);
        publish();
    }

    /**
     * For the events by which alone Karpenter tells a spot interruption from a routine deletion.
     */
    ListWatch.Listener<Event> interruptions() {
        return new ListWatch.Whole<>(
                events -> {
                    synchronized (this) {
                        interruptionsByUid.clear();
                        events.forEach(
                                event ->
                                        interruptionsByUid.put(
                                                event.getInvolvedObject().getUid(),
                                                Ending.of(
                                                        NodeNotices.time(event.getFirstTimestamp()),
                                                        NodeNotices.AWS_NOTICE)));
                        publish();
                    }
                });
    }

    /** Returns whether that is news. */
    private boolean record(Node node) {
        String name = node.getMetadata().getName();
        labelsByNode.put(name, Metadata.labels(node));
        uids.put(name, String.valueOf(node.getMetadata().getUid()));
        NodeOutlook latest = notices.read(node);
        return !latest.equals(
                Objects.requireNonNullElse(outlooks.put(name, latest), NodeOutlook.PLAIN));
    }

    private void publish() {
        Map<String, NodeOutlook> all = new HashMap<>(outlooks);
        all.replaceAll(
                (name, node) -> {
                    Ending interruption = interruptionsByUid.get(uids.get(name));
                    return interruption == null
                            ? node
                            : node.toBuilder().ending(interruption).build();
                });
        onNews.accept(new NodeNews(all));
    }
}

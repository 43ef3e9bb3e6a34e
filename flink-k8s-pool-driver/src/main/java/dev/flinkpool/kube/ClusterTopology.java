package dev.flinkpool.kube;

import static java.util.stream.Collectors.toSet;

import dev.flinkpool.cache.Topology;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.plan.NodeNews;
import dev.flinkpool.pod.NodeRules;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.jspecify.annotations.Nullable;

/** The nodes, and which of them have our pods. Nodes are watched only once something needs them. */
public final class ClusterTopology implements Topology {
    private final KubeApi api;
    private final PoolSettings settings;
    private final PodCache pods = new PodCache();
    private volatile @Nullable Map<String, Map<String, String>> labelsByNode;

    public ClusterTopology(KubeApi api, PoolSettings settings) {
        this.settings = settings;
        this.api = api;
    }

    /**
     * Starts the one node watch, if the right is there, and returns its live view. It may block.
     */
    public synchronized Map<String, Map<String, String>> watchNodes(Consumer<NodeNews> onNews) {
        if (labelsByNode == null) {
            NodeWatch nodes = new NodeWatch(settings, onNews);
            if (new Rights(api).has(Rights.NODES)) {
                api.follow("nodes", ListWatch.Polling.SLOWING, api.client().nodes(), nodes);
                if (settings.handoverEnabled() && new Rights(api).has(Rights.INTERRUPTIONS)) {
                    // An object with no namespace has its events in this one.
                    api.follow(
                            "events",
                            ListWatch.Polling.SLOWING,
                            api.client()
                                    .v1()
                                    .events()
                                    .inNamespace("default")
                                    .withFields(
                                            Map.of(
                                                    "involvedObject.kind",
                                                    "Node",
                                                    "reason",
                                                    "SpotInterrupted")),
                            nodes.interruptions());
                }
            }
            labelsByNode = nodes.labelsByNode();
        }
        return labelsByNode;
    }

    /**
     * Tells of the workloads whose parked pods may be what keeps a disruption budget at zero. It
     * blocks.
     */
    public void watchBudgets(Consumer<Set<String>> onChange) {
        if (new Rights(api).has(Rights.BUDGETS)) {
            api.follow(
                    "budgets",
                    ListWatch.Polling.SLOWING,
                    api.client().policy().v1().podDisruptionBudget(),
                    new ListWatch.Whole<>(
                            budgets ->
                                    onChange.accept(
                                            budgets.stream()
                                                    .filter(DisruptionBudgets::countsParkedPods)
                                                    .filter(DisruptionBudgets::allowsNothing)
                                                    .flatMap(
                                                            budget ->
                                                                    pods
                                                                            .workloadsWith(
                                                                                    Selectors.of(
                                                                                            budget.getSpec()
                                                                                                    .getSelector()))
                                                                            .stream())
                                                    .collect(toSet()))));
        }
    }

    @Override
    public Map<String, Map<String, String>> nodeLabels() {
        return watchNodes(news -> {});
    }

    @Override
    public Collection<String> taskManagerNodes() {
        return pods.nodeNames();
    }

    /** Zero without the right to read nodes. It does not block. */
    int affinityOf(String podUid) {
        Optional<PodSpec> pod = Optional.ofNullable(pods.get(podUid)).map(Pod::getSpec);
        Map<String, Map<String, String>> nodes = Objects.requireNonNullElse(labelsByNode, Map.of());
        return pod.map(PodSpec::getNodeName)
                .map(nodes::get)
                .map(labels -> NodeRules.score(pod.orElseThrow(), labels))
                .orElse(0);
    }

    PodCache pods() {
        return pods;
    }
}

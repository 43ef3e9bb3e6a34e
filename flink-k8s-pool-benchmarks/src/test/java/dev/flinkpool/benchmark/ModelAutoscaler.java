package dev.flinkpool.benchmark;

import static dev.flinkpool.e2e.Patience.letPass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.e2e.controlplane.ControlPlane;
import dev.flinkpool.e2e.controlplane.FlinkCluster;
import dev.flinkpool.e2e.sandbox.Autoscalers;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Taint;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchContext;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchType;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.Serialization;

/**
 * A model of Cluster Autoscaler with its default flags, for one node group. Its taints and
 * evictions are real.
 *
 * <p>An unneeded node gets the soft taint, and is later tainted, drained and deleted, one at a
 * time. A pod that finds no room adds a node. The autoscaler's 10 minutes and the driver's {@code
 * eviction.min-interval} are both shortened to 3 s.
 */
final class ModelAutoscaler {
    static final int CPUS_PER_NODE = 8;

    /** Both how long a node must be unneeded, and the driver's protection after a move. */
    static final Duration TEN_MINUTES = Duration.ofSeconds(3);

    private static final Duration SCAN_INTERVAL = Duration.ofMillis(200);
    private static final Duration SCALE_UP_DELAY = Duration.ofSeconds(2);
    private static final Taint GROUP = new Taint("NoSchedule", "group", null, "workers");
    private static final Taint CANDIDATE =
            new Taint("PreferNoSchedule", Autoscalers.CANDIDATE_TAINT, null, "0");
    private static final Taint GOING =
            new Taint("NoSchedule", "ToBeDeletedByClusterAutoscaler", null, "0");

    private final ControlPlane plane;
    private final KubernetesClient client;
    private final List<String> nodes = new ArrayList<>();
    private final Map<String, Instant> unneededSince = new LinkedHashMap<>();
    private int added;

    ModelAutoscaler(ControlPlane plane) {
        this.plane = plane;
        client = plane.client();
    }

    void addNodes(int count) {
        IntStream.range(0, count).forEach(node -> addNode());
    }

    private void addNode() {
        String name = "worker-" + added++;
        plane.addNode(name, CPUS_PER_NODE, Map.of("group", "workers"), GROUP);
        nodes.add(name);
    }

    List<String> nodes() {
        return List.copyOf(nodes);
    }

    /** The pods on this group's nodes. */
    List<Pod> pods() {
        return nodes.stream().flatMap(node -> podsOn(node).stream()).toList();
    }

    /** Waits, and meanwhile adds nodes for pods that find no room. */
    void growUntil(BooleanSupplier done) {
        Instant deadline = Instant.now().plus(Duration.ofMinutes(2));
        Instant nextLook = Instant.now().plus(SCALE_UP_DELAY);
        while (!done.getAsBoolean()) {
            assertThat(Instant.now()).as("the fleet's time to settle").isBefore(deadline);
            if (Instant.now().isAfter(nextLook)) {
                nextLook = Instant.now().plus(SCALE_UP_DELAY);
                if (hasUnschedulablePod()) {
                    addNode();
                }
            }
            letPass(Duration.ofMillis(50));
        }
    }

    /**
     * Removes nodes until none has been unneeded for a long while. Returns how many it drained.
     *
     * @param settled whether the last drain has run its course
     */
    int shrink(BooleanSupplier settled, Runnable afterDrain) {
        int drains = 0;
        Instant lastUnneeded = Instant.now();
        while (Instant.now().isBefore(lastUnneeded.plus(TEN_MINUTES.multipliedBy(2)))) {
            scan();
            if (!unneededSince.isEmpty()) {
                Optional<String> due =
                        unneededSince.keySet().stream().filter(this::isDue).findFirst();
                if (due.isPresent()) {
                    drains += podsOn(due.get()).isEmpty() ? 0 : 1;
                    remove(due.get(), settled);
                    afterDrain.run();
                }
                lastUnneeded = Instant.now();
            }
            letPass(SCAN_INTERVAL);
        }
        return drains;
    }

    private boolean isDue(String node) {
        return Instant.now().isAfter(unneededSince.get(node).plus(TEN_MINUTES));
    }

    private void scan() {
        Map<String, List<UnneededNodes.Load>> loads = new LinkedHashMap<>();
        // Earlier candidates are tried first, so that they stay candidates.
        unneededSince.keySet().forEach(earlier -> loads.put(earlier, List.of()));
        nodes.forEach(node -> loads.put(node, podsOn(node).stream().map(this::load).toList()));
        List<String> unneeded = UnneededNodes.among(loads, CPUS_PER_NODE);
        for (String node : nodes) {
            if (!unneeded.contains(node)) {
                if (unneededSince.remove(node) != null) {
                    taint(node, GROUP);
                }
            } else if (unneededSince.putIfAbsent(node, Instant.now()) == null) {
                taint(node, GROUP, CANDIDATE);
            }
        }
    }

    private UnneededNodes.Load load(Pod pod) {
        return new UnneededNodes.Load(
                FlinkCluster.cpus(pod), Autoscalers.clusterAutoscalerMayEvict(pod));
    }

    private void remove(String node, BooleanSupplier settled) {
        taint(node, GROUP, GOING);
        // The real one waits too, so that the scheduler has seen the taint.
        letPass(SCAN_INTERVAL);
        podsOn(node).forEach(pod -> client.pods().resource(pod).evict());
        growUntil(() -> podsOn(node).isEmpty() && settled.getAsBoolean());
        client.nodes().withName(node).delete();
        nodes.remove(node);
        unneededSince.remove(node);
    }

    private boolean hasUnschedulablePod() {
        return client
                .pods()
                .inAnyNamespace()
                .withField("spec.nodeName", "")
                .list()
                .getItems()
                .stream()
                .anyMatch(FlinkCluster::isUnschedulable);
    }

    private List<Pod> podsOn(String node) {
        return plane.kubelet().podsOn(node);
    }

    private void taint(String node, Taint... taints) {
        String patch = Serialization.asJson(Map.of("spec", Map.of("taints", taints)));
        client.nodes().withName(node).patch(PatchContext.of(PatchType.JSON_MERGE), patch);
    }
}

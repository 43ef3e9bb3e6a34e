package dev.flinkpool.cli.savings;

import dev.flinkpool.cli.eviction.EvictionRules;
import dev.flinkpool.cli.eviction.Stage;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Quantity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Taint;

/** A node in the model of a scale-down, with the pods that it has at that point. */
final class Host {
    static final String CPU = "cpu";
    static final String MEMORY = "memory";

    private static final String CONTROL_PLANE = "node-role.kubernetes.io/control-plane";

    final String name;
    final Map<String, String> labels;

    /** Those that keep a pod away. */
    final List<Taint> taints;

    /** Why no autoscaler removes it, whatever is on it. */
    final List<String> pins;

    final Map<String, Long> allocatable;
    final List<Tenant> tenants = new ArrayList<>();

    private final Map<String, Long> free;
    private final boolean takesPods;

    Host(Node node) {
        name = node.getMetadata().getName();
        labels = node.getMetadata().getLabels();
        taints = new ArrayList<>(node.getSpec().getTaints());
        taints.removeIf(taint -> "PreferNoSchedule".equals(taint.getEffect()));
        pins = EvictionRules.pins(node);
        if (labels.containsKey(CONTROL_PLANE)) {
            pins.add("It runs the control plane.");
        }
        allocatable = amounts(node.getStatus().getAllocatable());
        free = new HashMap<>(allocatable);
        takesPods =
                !Boolean.TRUE.equals(node.getSpec().getUnschedulable())
                        && !node.isMarkedForDeletion()
                        && node.getStatus().getConditions().stream()
                                .anyMatch(
                                        c ->
                                                "Ready".equals(c.getType())
                                                        && "True".equals(c.getStatus()));
    }

    /** CPU in thousandths, and all else in whole units. */
    static Map<String, Long> amounts(Map<String, Quantity> quantities) {
        Map<String, Long> amounts = new HashMap<>();
        quantities.forEach(
                (name, quantity) ->
                        amounts.put(
                                name,
                                Quantity.getAmountInBytes(quantity)
                                        .movePointRight(name.equals(CPU) ? 3 : 0)
                                        .setScale(0, RoundingMode.CEILING)
                                        .longValue()));
        return amounts;
    }

    void add(Tenant tenant) {
        tenants.add(tenant);
        tenant.requests.forEach((resource, amount) -> free.merge(resource, -amount, Long::sum));
    }

    void remove(Tenant tenant) {
        tenants.remove(tenant);
        tenant.requests.forEach((resource, amount) -> free.merge(resource, amount, Long::sum));
    }

    boolean hasRoomFor(Tenant tenant) {
        for (Map.Entry<String, Long> request : tenant.requests.entrySet()) {
            if (request.getValue() > Math.max(0, free.getOrDefault(request.getKey(), 0L))) {
                return false;
            }
        }
        return takesPods;
    }

    /** When all of its pods may be evicted. */
    Stage stage() {
        Stage stage = pins.isEmpty() ? Stage.NOW : Stage.NEVER;
        for (Tenant tenant : tenants) {
            stage = stage.orLater(tenant.stage);
        }
        return stage;
    }

    /** The requested share of its CPU or of its memory, whichever is greater. */
    double utilization() {
        return Math.max(share(CPU), share(MEMORY));
    }

    private double share(String resource) {
        long all = allocatable.getOrDefault(resource, 0L);
        return all == 0 ? 1 : (all - free.getOrDefault(resource, 0L)) / (double) all;
    }
}

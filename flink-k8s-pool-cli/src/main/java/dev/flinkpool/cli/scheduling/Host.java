package dev.flinkpool.cli.scheduling;

import dev.flinkpool.cli.eviction.Autoscaler;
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

/** A node, with the pods that a model has put there. */
public final class Host {
    public static final String CPU = "cpu";
    public static final String MEMORY = "memory";

    private static final String CONTROL_PLANE = "node-role.kubernetes.io/control-plane";

    public final String name;
    public final Map<String, String> labels;

    /** Those that keep a pod away. */
    public final List<Taint> taints;

    /** Why no autoscaler removes it, whatever is on it. */
    public final List<String> pins;

    public final Map<String, Long> allocatable;
    public final List<Tenant> tenants = new ArrayList<>();

    private final Map<String, Long> free;
    public final boolean takesPods;
    public final Autoscaler autoscaler;

    public Host(Node node) {
        name = node.getMetadata().getName();
        labels = node.getMetadata().getLabels();
        taints = new ArrayList<>(node.getSpec().getTaints());
        taints.removeIf(taint -> "PreferNoSchedule".equals(taint.getEffect()));
        autoscaler = Autoscaler.of(node);
        pins = new ArrayList<>(EvictionRules.pins(node));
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
    public static Map<String, Long> amounts(Map<String, Quantity> quantities) {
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

    public void add(Tenant tenant) {
        tenants.add(tenant);
        tenant.requests.forEach((resource, amount) -> free.merge(resource, -amount, Long::sum));
    }

    public void remove(Tenant tenant) {
        tenants.remove(tenant);
        tenant.requests.forEach((resource, amount) -> free.merge(resource, amount, Long::sum));
    }

    public boolean hasRoomFor(Tenant tenant) {
        return takesPods && isLargeEnoughFor(tenant);
    }

    public boolean isLargeEnoughFor(Tenant tenant) {
        for (Map.Entry<String, Long> request : tenant.requests.entrySet()) {
            if (request.getValue() > Math.max(0, free.getOrDefault(request.getKey(), 0L))) {
                return false;
            }
        }
        return true;
    }

    /** When all of its pods may be evicted. */
    public Stage stage() {
        Stage stage = pins.isEmpty() ? Stage.NOW : Stage.NEVER;
        for (Tenant tenant : tenants) {
            stage = stage.orLater(tenant.stage);
        }
        return stage;
    }

    /** Karpenter has no threshold. */
    public boolean isTooFullToGo(double threshold) {
        return autoscaler != Autoscaler.KARPENTER && utilization() >= threshold;
    }

    /** The requested share of its CPU or of its memory, whichever is greater. */
    public double utilization() {
        return Math.max(share(CPU), share(MEMORY));
    }

    private double share(String resource) {
        long all = allocatable.getOrDefault(resource, 0L);
        return all == 0 ? 1 : (all - free.getOrDefault(resource, 0L)) / (double) all;
    }
}

package dev.flinkpool.cli.savings;

import dev.flinkpool.cli.eviction.Stage;
import dev.flinkpool.cli.scheduling.Host;
import dev.flinkpool.cli.scheduling.Tenant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Plays an autoscaler that removes one node after another. A node goes only if each of its pods
 * gets a place, and that place is then taken, so no room is counted twice.
 */
final class ScaleDown {
    private final double threshold;
    private final Map<Tenant, Host> places = new HashMap<>();
    private final Neighbours neighbours;

    /** The nodes that are left. Those most likely to stay come first, and are filled first. */
    private final List<Host> remaining;

    private ScaleDown(List<Host> hosts, double threshold) {
        this.threshold = threshold;
        hosts.forEach(host -> host.tenants.forEach(tenant -> places.put(tenant, host)));
        neighbours = new Neighbours(places.keySet());
        remaining = new ArrayList<>(hosts);
        Collections.reverse(remaining);
    }

    /**
     * Returns why each node that is left has to stay. Nodes are tried by stage, emptiest first.
     * Room only shrinks, so one try for each is enough.
     */
    static Map<Host, String> run(Collection<Host> hosts, double threshold) {
        List<Host> order = new ArrayList<>(hosts);
        order.sort(
                Comparator.comparing(
                                (Host host) ->
                                        host.isTooFullToGo(threshold) ? Stage.NEVER : host.stage())
                        .thenComparingDouble(Host::utilization));
        ScaleDown model = new ScaleDown(order, threshold);
        Map<Host, String> kept = new HashMap<>();
        order.forEach(host -> model.remove(host).ifPresent(why -> kept.put(host, why)));
        return kept;
    }

    /** Returns why not, if it fails. */
    private Optional<String> remove(Host host) {
        if (!host.pins.isEmpty()) {
            return Optional.of(host.pins.get(0));
        }
        if (host.isTooFullToGo(threshold)) {
            return Optional.of(
                    "It is too full, at "
                            + Math.round(host.utilization() * 100)
                            + "% with any pods from the nodes that go.");
        }
        List<Tenant> moving = new ArrayList<>();
        for (Tenant tenant : host.tenants) {
            if (tenant.stage == Stage.NEVER) {
                return Optional.of("Pod " + tenant.name + " may not be evicted.");
            } else if (!tenant.goesWithItsNode) {
                moving.add(tenant);
            }
        }
        // Small pods fill the gaps that large ones leave.
        moving.sort(Comparator.comparingLong(pod -> -pod.requests.getOrDefault(Host.CPU, 0L)));
        host.tenants.forEach(places::remove);
        for (Tenant tenant : moving) {
            if (!move(tenant, host)) {
                callBack(host);
                return Optional.of("Pod " + tenant.name + " fits on no other node.");
            }
        }
        remaining.remove(host);
        return Optional.empty();
    }

    private boolean move(Tenant tenant, Host from) {
        Predicate<Host> allowed =
                tenant.allowedOnLeaving(from).and(neighbours.allowed(tenant, places));
        for (Host to : remaining) {
            if (to != from && to.hasRoomFor(tenant) && allowed.test(to)) {
                to.add(tenant);
                places.put(tenant, to);
                return true;
            }
        }
        return false;
    }

    private void callBack(Host host) {
        for (Tenant tenant : host.tenants) {
            Host tried = places.put(tenant, host);
            if (tried != null) {
                tried.remove(tenant);
            }
        }
    }
}

package dev.flinkpool.engine;

import static java.util.stream.Collectors.toSet;

import dev.flinkpool.plan.PodView;
import java.util.HashSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Chooses the nodes that a starting pod keeps off. Karpenter launches no node for a pod that names
 * nodes, so a wish is dropped once it has left a pod with no room.
 */
final class Avoidance {
    private final Context context;
    private final boolean fixedHostPort;

    Avoidance(Context context, boolean fixedHostPort) {
        this.context = context;
        this.fixedHostPort = fixedHostPort;
    }

    /**
     * A cordon or a taint keeps nearly all pods away, so draining nodes are named only once that
     * has failed.
     */
    Set<String> nodesToAvoid(Worker worker) {
        Set<String> nodes = new HashSet<>(context.flink.blockedNodes());
        if (worker.startHistory.landedOnDrainingNode) {
            nodes.addAll(context.view.nodes().draining());
        }
        if (needsHostPort(worker) || !worker.startHistory.foundNoRoom) {
            nodes.addAll(wishedAway(worker));
        }
        return nodes;
    }

    /** Whether it is a standby whose leaver has had its node's port to itself. */
    boolean needsHostPort(Worker worker) {
        Worker leaver = worker.leaver();
        return fixedHostPort
                && leaver != null
                && !nodesTakenBesides(leaver).contains(leaver.pod().node());
    }

    private Set<String> wishedAway(Worker worker) {
        if (fixedHostPort) {
            return nodesTakenBesides(worker);
        }
        // Packing would draw a standby back to the node that its leaver was evicted from.
        PodView leaver = Optional.ofNullable(worker.leaver()).map(Worker::pod).orElse(null);
        return leaver != null
                        && leaver.isTerminating()
                        && leaver.node() != null
                        && !context.view.nodes().isDraining(leaver)
                ? Set.of(leaver.node())
                : Set.of();
    }

    private Set<String> nodesTakenBesides(Worker worker) {
        return Stream.concat(
                        Stream.ofNullable(context.view.ownNode()),
                        context
                                .roster
                                .select(other -> other.hasPod() && !other.equals(worker))
                                .stream()
                                .map(other -> other.pod().node())
                                .filter(Objects::nonNull))
                .collect(toSet());
    }
}

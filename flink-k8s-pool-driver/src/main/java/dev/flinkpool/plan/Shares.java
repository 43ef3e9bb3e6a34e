package dev.flinkpool.plan;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.config.NodePool;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Chooses a pool for one more worker. It only adds, so it never moves a worker. */
public final class Shares {
    private Shares() {}

    /**
     * Minimums first, then by weight, then in order; never past a maximum.
     *
     * @param counts the workers that each pool has now
     * @param excluded names of pools not to choose
     */
    public static Optional<NodePool> next(
            List<NodePool> pools, Map<String, Integer> counts, Set<String> excluded) {
        List<NodePool> open =
                pools.stream()
                        .filter(pool -> !excluded.contains(pool.name()))
                        .filter(pool -> aboveMin(pool, counts) + pool.min() < pool.max())
                        .collect(toList());
        Comparator<NodePool> furthestBehind =
                Comparator.comparingDouble(pool -> (aboveMin(pool, counts) + 0.5) / pool.weight());
        return open.stream()
                .filter(pool -> aboveMin(pool, counts) < 0)
                .findFirst()
                .or(() -> open.stream().filter(pool -> pool.weight() > 0).min(furthestBehind))
                .or(() -> open.stream().findFirst());
    }

    private static int aboveMin(NodePool pool, Map<String, Integer> counts) {
        return counts.getOrDefault(pool.name(), 0) - pool.min();
    }
}

package dev.flinkpool.benchmark;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Cluster Autoscaler's documented test: a node is less than half requested, and all its pods may be
 * evicted and fit elsewhere. Room that one node's pods will take is not offered to the next.
 */
final class UnneededNodes {
    record Load(double cpus, boolean evictable) {}

    private UnneededNodes() {}

    /** Empty nodes are tried first, and the others in the map's order. */
    static List<String> among(Map<String, List<Load>> nodes, int cpusPerNode) {
        List<String> candidates =
                nodes.keySet().stream()
                        .filter(node -> cpus(nodes.get(node)) < cpusPerNode / 2.0)
                        .filter(node -> nodes.get(node).stream().allMatch(Load::evictable))
                        .sorted(Comparator.comparing(node -> !nodes.get(node).isEmpty()))
                        .toList();
        List<String> unneeded = new ArrayList<>();
        Map<String, List<Load>> planned = nodes;
        for (String node : candidates) {
            Optional<Map<String, List<Load>>> after = without(node, planned, cpusPerNode);
            if (after.isPresent()) {
                planned = after.get();
                unneeded.add(node);
            }
        }
        return unneeded;
    }

    private static Optional<Map<String, List<Load>>> without(
            String node, Map<String, List<Load>> nodes, int cpusPerNode) {
        Map<String, List<Load>> rest = new LinkedHashMap<>();
        nodes.forEach((name, loads) -> rest.put(name, new ArrayList<>(loads)));
        for (Load load : rest.remove(node)) {
            Optional<List<Load>> host =
                    rest.values().stream()
                            .filter(loads -> cpus(loads) + load.cpus() <= cpusPerNode)
                            .findFirst();
            if (host.isEmpty()) {
                return Optional.empty();
            }
            host.get().add(load);
        }
        return Optional.of(rest);
    }

    private static double cpus(List<Load> loads) {
        return loads.stream().mapToDouble(Load::cpus).sum();
    }
}

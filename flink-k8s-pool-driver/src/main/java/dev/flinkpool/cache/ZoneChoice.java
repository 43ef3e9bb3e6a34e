package dev.flinkpool.cache;

import static dev.flinkpool.pod.NodeRules.ZONE_LABEL;
import static java.util.stream.Collectors.toList;

import dev.flinkpool.config.LabelRule;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Names the zone of a cluster that keeps to one. Equal facts give an equal answer. */
final class ZoneChoice {
    private ZoneChoice() {}

    /** Where most of the TaskManagers are, if their nodes can be read. */
    static Optional<String> ofTaskManagers(
            Collection<String> theirNodes, Map<String, Map<String, String>> nodeLabels) {
        Map<String, Double> votes = new TreeMap<>();
        theirNodes.stream()
                .map(node -> nodeLabels.getOrDefault(node, Map.of()).get(ZONE_LABEL))
                .filter(Objects::nonNull)
                .forEach(zone -> votes.merge(zone, 1.0, Double::sum));
        return winner(votes);
    }

    /** The allowed zone with the largest share of the caches. Each cache has one vote to split. */
    static Optional<String> ofCaches(
            Collection<Cache> caches,
            Collection<Map<String, String>> nodes,
            Predicate<String> allowed) {
        Map<String, Double> votes = new TreeMap<>();
        for (Cache cache : caches) {
            List<String> zones = zonesOf(cache, nodes);
            zones.stream()
                    .filter(allowed)
                    .forEach(zone -> votes.merge(zone, 1.0 / zones.size(), Double::sum));
        }
        return winner(votes);
    }

    /** Of several declared zones, the cache may really be in just one, so they tell nothing. */
    private static List<String> zonesOf(Cache cache, Collection<Map<String, String>> nodes) {
        List<String> observed = cache.observed(ZONE_LABEL, nodes);
        if (!observed.isEmpty()) {
            return observed;
        }
        return cache.declaredBounds(ZONE_LABEL).stream()
                .filter(rule -> rule.operator().equals("In") && rule.values().size() == 1)
                .map(LabelRule::values)
                .flatMap(List::stream)
                .collect(toList());
    }

    private static Optional<String> winner(Map<String, Double> votes) {
        return votes.entrySet().stream()
                .min(
                        Map.Entry.<String, Double>comparingByValue(Comparator.reverseOrder())
                                .thenComparing(Map.Entry.comparingByKey()))
                .map(Map.Entry::getKey);
    }
}

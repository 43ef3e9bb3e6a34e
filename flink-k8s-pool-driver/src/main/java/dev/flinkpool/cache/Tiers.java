package dev.flinkpool.cache;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.config.CacheProfile;
import dev.flinkpool.config.LabelRule;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Turns a cache into node rules. A declared place comes before the one that the nodes show. */
final class Tiers {
    private static final int OWN_ZONE_WEIGHT = 50;
    private static final int FAINTNESS = 20;

    private final CacheProfile profile;
    private final Collection<Map<String, String>> nodes;
    private final Consumer<String> log;

    Tiers(CacheProfile profile, Collection<Map<String, String>> nodes, Consumer<String> log) {
        this.profile = profile;
        this.nodes = nodes;
        this.log = log;
    }

    /** Each preference's weight and rules. */
    List<Map.Entry<Integer, List<LabelRule>>> preferred(Cache cache) {
        List<Map.Entry<Integer, List<LabelRule>>> preferences = new ArrayList<>();
        profile.preferred()
                .forEach(
                        (tier, weight) ->
                                alternatives(cache, tier)
                                        .forEach(
                                                rules ->
                                                        preferences.add(Map.entry(weight, rules))));
        return preferences;
    }

    /**
     * Makes the preferences count in full only inside the cluster's zone. The scheduler scales the
     * best score up, so their faint copies rank the other nodes once that zone is full.
     */
    static List<Map.Entry<Integer, List<LabelRule>>> within(
            LabelRule zone, List<Map.Entry<Integer, List<LabelRule>>> preferences) {
        List<Map.Entry<Integer, List<LabelRule>>> confined = new ArrayList<>();
        confined.add(Map.entry(OWN_ZONE_WEIGHT, List.of(zone)));
        for (Map.Entry<Integer, List<LabelRule>> preference : preferences) {
            List<LabelRule> rules = preference.getValue();
            if (!rules.stream().allMatch(rule -> rule.key().equals(zone.key()))) {
                List<LabelRule> inZone = new ArrayList<>(rules);
                inZone.add(zone);
                confined.add(Map.entry(preference.getKey(), inZone));
            }
            confined.add(Map.entry(Math.max(1, preference.getKey() / FAINTNESS), rules));
        }
        return confined;
    }

    /** The rules that a node must all meet. */
    List<LabelRule> required(Cache cache) {
        Set<LabelRule> rules = new LinkedHashSet<>();
        for (String tier : profile.required()) {
            rules.addAll(cache.builtIn(tier).orElseGet(() -> bounds(cache, tier)));
        }
        return List.copyOf(rules);
    }

    private List<List<LabelRule>> alternatives(Cache cache, String tier) {
        Optional<List<LabelRule>> builtIn = cache.builtIn(tier);
        if (builtIn.isPresent()) {
            return builtIn.filter(rules -> !rules.isEmpty()).stream().collect(toList());
        }
        List<LabelRule> declared = cache.declared(tier);
        return (declared.isEmpty() ? observed(cache, tier) : declared)
                .stream().map(rule -> List.of(rule)).collect(toList());
    }

    private List<LabelRule> bounds(Cache cache, String tier) {
        List<LabelRule> declared = cache.declaredBounds(tier);
        // A cache node is within every tier. Today's values would only go stale while a pod waits.
        if (!declared.isEmpty() || profile.required().contains(CacheProfile.NODE_TIER)) {
            return declared;
        }
        List<LabelRule> observed = observed(cache, tier);
        if (!observed.isEmpty()) {
            return observed;
        }
        log.accept(
                String.format(
                        "Dataset '%s' declares no %s and no cache node shows one, so a cache node"
                                + " itself is required. Declare it in the Dataset's nodeAffinity,"
                                + " or apply pool/rbac/nodes.yaml.",
                        cache.name(), tier));
        return cache.nodeRules();
    }

    private List<LabelRule> observed(Cache cache, String tier) {
        return Cache.anyOf(tier, cache.observed(tier, nodes));
    }
}

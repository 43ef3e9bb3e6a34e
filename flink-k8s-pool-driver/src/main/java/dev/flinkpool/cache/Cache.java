package dev.flinkpool.cache;

import static java.util.stream.Collectors.toList;

import com.google.auto.value.AutoValue;
import dev.flinkpool.config.CacheProfile;
import dev.flinkpool.config.LabelRule;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** One cache: how to tell its nodes, and where it is declared to be. */
@AutoValue
abstract class Cache {
    /** The dataset's name, or the option that selects the nodes. */
    abstract String name();

    /** A cache node meets all of these. */
    abstract List<LabelRule> nodeRules();

    /** A node that has the dataset mounted meets all of these. Empty if it is not Fluid's. */
    abstract List<LabelRule> fuseRules();

    /**
     * The cache is on nodes that meet all the rules of any one term. Empty if it may be anywhere.
     */
    abstract List<List<LabelRule>> declaredTerms();

    static Cache of(
            String name,
            List<LabelRule> nodeRules,
            List<LabelRule> fuseRules,
            List<List<LabelRule>> declaredTerms) {
        return new AutoValue_Cache(name, nodeRules, fuseRules, declaredTerms);
    }

    /** The rules of a tier that names single nodes. Empty for a topology key. */
    final Optional<List<LabelRule>> builtIn(String tier) {
        if (tier.equals(CacheProfile.NODE_TIER)) {
            return Optional.of(nodeRules());
        }
        return tier.equals(CacheProfile.FUSE_TIER) ? Optional.of(fuseRules()) : Optional.empty();
    }

    /** Every declared rule on this key, whichever term it is in. */
    final List<LabelRule> declared(String key) {
        return declaredTerms().stream()
                .flatMap(term -> rulesOn(key, term).stream())
                .distinct()
                .collect(toList());
    }

    /** Rules on this key that all hold wherever the cache may be. Empty if none can be stated. */
    final List<LabelRule> declaredBounds(String key) {
        List<List<LabelRule>> alternatives =
                declaredTerms().stream()
                        .map(term -> rulesOn(key, term))
                        .distinct()
                        .collect(toList());
        if (alternatives.size() == 1) {
            return alternatives.get(0);
        }
        Set<String> union = new TreeSet<>();
        for (List<LabelRule> rules : alternatives) {
            if (rules.size() != 1 || !rules.get(0).operator().equals("In")) {
                return List.of();
            }
            union.addAll(rules.get(0).values());
        }
        return anyOf(key, union);
    }

    /** This label's value on each cache node that has it. */
    final List<String> observed(String key, Collection<Map<String, String>> nodes) {
        return nodes.stream()
                .filter(labels -> LabelRule.allMatch(nodeRules(), labels))
                .map(labels -> labels.get(key))
                .filter(Objects::nonNull)
                .collect(toList());
    }

    /** The one rule that the label has one of these values, or no rule if there are none. */
    static List<LabelRule> anyOf(String key, Collection<String> values) {
        return LabelRule.ifValid(key, "In", List.copyOf(values)).stream().collect(toList());
    }

    private static List<LabelRule> rulesOn(String key, List<LabelRule> term) {
        return term.stream().filter(rule -> rule.key().equals(key)).collect(toList());
    }
}

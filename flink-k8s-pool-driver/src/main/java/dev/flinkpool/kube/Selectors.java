package dev.flinkpool.kube;

import dev.flinkpool.config.LabelRule;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.LabelSelector;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import org.jspecify.annotations.Nullable;

/** Label selectors, as the API server reads them. */
public final class Selectors {
    private Selectors() {}

    /** A missing selector matches no labels; an empty one matches all. */
    public static Predicate<Map<String, String>> of(@Nullable LabelSelector selector) {
        if (selector == null) {
            return labels -> false;
        }
        List<LabelRule> rules = new ArrayList<>();
        for (LabelSelectorRequirement rule : selector.getMatchExpressions()) {
            Optional<LabelRule> valid =
                    LabelRule.ifValid(rule.getKey(), rule.getOperator(), rule.getValues());
            if (valid.isEmpty()) {
                // Old objects may hold one, and Kubernetes lets it match nothing.
                return labels -> false;
            }
            rules.add(valid.get());
        }
        return labels ->
                labels.entrySet().containsAll(selector.getMatchLabels().entrySet())
                        && LabelRule.allMatch(rules, labels);
    }
}

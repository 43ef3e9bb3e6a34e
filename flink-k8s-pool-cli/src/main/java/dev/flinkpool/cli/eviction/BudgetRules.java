package dev.flinkpool.cli.eviction;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.flinkpool.kube.DisruptionBudgets;
import dev.flinkpool.kube.Selectors;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;

/** What PodDisruptionBudgets mean for a pod. */
public final class BudgetRules {
    private BudgetRules() {}

    public static List<PodDisruptionBudget> covering(
            Map<String, String> labels, List<PodDisruptionBudget> budgets) {
        return budgets.stream()
                .filter(budget -> Selectors.of(budget.getSpec().getSelector()).test(labels))
                .collect(toList());
    }

    /** Why an eviction of the pod would be refused now. */
    public static Optional<String> refusal(
            Map<String, String> labels, List<PodDisruptionBudget> budgets) {
        List<PodDisruptionBudget> covering = covering(labels, budgets);
        if (covering.size() > 1) {
            return Optional.of(overlap(covering));
        }
        return covering.stream()
                .filter(DisruptionBudgets::allowsNothing)
                .findFirst()
                .map(
                        budget ->
                                "The disruption budget "
                                        + name(budget)
                                        + " allows no eviction now.");
    }

    public static String overlap(List<PodDisruptionBudget> budgets) {
        return "The disruption budgets "
                + names(budgets)
                + " cover the same pod, so Kubernetes refuses to evict it. Keep one.";
    }

    public static String names(List<PodDisruptionBudget> budgets) {
        return budgets.stream().map(BudgetRules::name).collect(joining(" and "));
    }

    public static String name(PodDisruptionBudget budget) {
        return budget.getMetadata().getName();
    }
}

package dev.flinkpool.cli.check;

import dev.flinkpool.cli.eviction.BudgetRules;
import dev.flinkpool.kube.DisruptionBudgets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.IntOrString;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import org.jspecify.annotations.Nullable;

/** Whether a namespace's PodDisruptionBudgets let the TaskManagers be evicted. */
public final class Budgets {
    private static final String TOPIC = "budget";
    private static final String BLOCKS = "a disruption budget allows no eviction";

    private Budgets() {}

    /**
     * @param parksPods whether parked pods stay for long: they count as unavailable
     */
    static List<Finding> check(
            List<Map<String, String>> podLabels,
            List<PodDisruptionBudget> budgets,
            boolean parksPods) {
        Map<String, Finding> findings = new LinkedHashMap<>();
        for (Map<String, String> labels : podLabels) {
            List<PodDisruptionBudget> covering = BudgetRules.covering(labels, budgets);
            if (covering.size() > 1) {
                findings.put(
                        BudgetRules.names(covering),
                        Finding.warn(TOPIC, BudgetRules.overlap(covering)).costlyAs(BLOCKS));
            }
            covering.forEach(
                    budget -> findings.put(BudgetRules.name(budget), judge(budget, parksPods)));
        }
        return findings.isEmpty()
                ? List.of(Finding.ok(TOPIC, "No disruption budget covers the TaskManagers."))
                : List.copyOf(findings.values());
    }

    private static Finding judge(PodDisruptionBudget budget, boolean parksPods) {
        String most = amount(budget.getSpec().getMaxUnavailable());
        String least = amount(budget.getSpec().getMinAvailable());
        if (most.matches("0%?") || least.equals("100%")) {
            return Finding.warn(
                            TOPIC,
                            BudgetRules.name(budget)
                                    + " never allows an eviction, so no handover can start. Remove it;"
                                    + " kubernetes.pool.eviction.policy protects TaskManagers instead.")
                    .costlyAs(BLOCKS);
        }
        if (parksPods && DisruptionBudgets.countsParkedPods(budget)) {
            return Finding.warn(
                    TOPIC,
                    BudgetRules.name(budget)
                            + " counts parked pods as unavailable, and may then block drains. Use"
                            + " workload=replicaset with no reserve, or a whole-number minAvailable.");
        }
        if (least.matches("[1-9][0-9]*")) {
            return Finding.warn(
                    TOPIC,
                    BudgetRules.name(budget)
                            + " blocks drains while it covers no more than "
                            + least
                            + " running pods. Lower its minAvailable if the cluster can be that small.");
        }
        return Finding.ok(
                TOPIC, BudgetRules.name(budget) + " covers the TaskManagers and allows evictions.");
    }

    private static String amount(@Nullable IntOrString value) {
        return value == null ? "" : String.valueOf(value.getValue());
    }
}

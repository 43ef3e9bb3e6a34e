package dev.flinkpool.kube;

import java.util.Objects;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.IntOrString;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;

/** What a PodDisruptionBudget says. */
public final class DisruptionBudgets {
    private DisruptionBudgets() {}

    /** Such a budget goes by its workloads' replicas, and not only by the pods that are ready. */
    public static boolean countsParkedPods(PodDisruptionBudget budget) {
        IntOrString least = budget.getSpec().getMinAvailable();
        return budget.getSpec().getMaxUnavailable() != null
                || (least != null && least.getStrVal() != null);
    }

    public static boolean allowsNothing(PodDisruptionBudget budget) {
        return budget.getStatus() != null
                && Objects.equals(budget.getStatus().getDisruptionsAllowed(), 0);
    }
}

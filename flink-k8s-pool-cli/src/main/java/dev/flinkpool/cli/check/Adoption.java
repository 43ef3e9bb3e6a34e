package dev.flinkpool.cli.check;

import dev.flinkpool.config.LabelRule;
import dev.flinkpool.kube.Metadata;
import dev.flinkpool.kube.Pages;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.LabelSelector;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;

/** Finds the Deployments that would take one of the driver's ReplicaSets for their own. */
final class Adoption {
    private Adoption() {}

    static List<Finding> check(KubernetesClient client, List<HasMetadata> workloads) {
        return workloads.stream().anyMatch(ReplicaSet.class::isInstance)
                ? check(Pages.all(client.apps().deployments()), workloads)
                : List.of();
    }

    static List<Finding> check(List<Deployment> deployments, List<HasMetadata> replicaSets) {
        List<Finding> found = new ArrayList<>();
        for (Deployment deployment : deployments) {
            LabelSelector selector = deployment.getSpec().getSelector();
            if (replicaSets.stream().anyMatch(set -> selects(selector, Metadata.labels(set)))) {
                found.add(
                        Finding.fail(
                                "workload",
                                String.format(
                                        "Deployment '%s' selects %s, as the ReplicaSet is labelled, so it would adopt"
                                                + " it and scale it to zero. Change that label of the TaskManagers,"
                                                + " or set kubernetes.pool.workload: deployment.",
                                        deployment.getMetadata().getName(),
                                        selector.getMatchExpressions().isEmpty()
                                                ? selector.getMatchLabels()
                                                : "by matchExpressions")));
            }
        }
        return found;
    }

    private static boolean selects(LabelSelector selector, Map<String, String> labels) {
        for (LabelSelectorRequirement term : selector.getMatchExpressions()) {
            if (!LabelRule.of(term.getKey(), term.getOperator(), term.getValues())
                    .matches(labels)) {
                return false;
            }
        }
        return labels.entrySet().containsAll(selector.getMatchLabels().entrySet());
    }
}

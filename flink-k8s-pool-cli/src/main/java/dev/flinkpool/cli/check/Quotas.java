package dev.flinkpool.cli.check;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Quantity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ResourceQuota;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ResourceRequirements;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.jspecify.annotations.Nullable;

/** Whether a namespace's ResourceQuotas leave room for workloads, parked pods and a standby. */
final class Quotas {
    private static final String TOPIC = "quota";

    private Quotas() {}

    /**
     * @param running whether the cluster's own objects are already in the quotas' use
     */
    static List<Finding> check(
            List<ResourceQuota> quotas,
            List<HasMetadata> workloads,
            List<PodSpec> pods,
            int reserve,
            boolean running) {
        List<Finding> findings = new ArrayList<>();
        for (ResourceQuota quota : quotas) {
            int before = findings.size();
            for (String resource : new TreeSet<>(quota.getSpec().getHard().keySet())) {
                BigDecimal forPod =
                        pods.stream()
                                .map(pod -> use(pod, resource))
                                .reduce(BigDecimal.ZERO, BigDecimal::max);
                BigDecimal least =
                        running ? BigDecimal.ZERO : forPod.add(objects(workloads, resource));
                // A running cluster has its reserve already, and a standby comes out of it.
                int spare = running ? (reserve > 0 ? 0 : 1) : Math.max(reserve, 1);
                BigDecimal enough = least.add(forPod.multiply(BigDecimal.valueOf(spare)));
                judge(quota, resource, least, enough).ifPresent(findings::add);
            }
            if (findings.size() == before) {
                String name = quota.getMetadata().getName();
                findings.add(Finding.ok(TOPIC, name + " has room for a standby TaskManager."));
            }
        }
        return quotas.isEmpty() ? List.of(Finding.ok(TOPIC, "The namespace has none.")) : findings;
    }

    private static Optional<Finding> judge(
            ResourceQuota quota, String resource, BigDecimal least, BigDecimal enough) {
        Quantity hard = quota.getSpec().getHard().get(resource);
        Quantity used =
                quota.getStatus() == null ? null : quota.getStatus().getUsed().get(resource);
        BigDecimal free = amount(hard).subtract(amount(used)).max(BigDecimal.ZERO);
        if (free.compareTo(enough) >= 0) {
            return Optional.empty();
        }
        boolean fatal = free.compareTo(least) < 0;
        boolean scoped =
                !quota.getSpec().getScopes().isEmpty()
                        || quota.getSpec().getScopeSelector() != null;
        String message =
                String.format(
                        "%s has used %s of %s %s, which leaves no room for %s. Raise it%s.",
                        quota.getMetadata().getName(),
                        used == null ? "0" : used,
                        hard,
                        resource,
                        fatal
                                ? "the workloads and one TaskManager"
                                : "a standby or the reserve, so an eviction may end in plain failover",
                        scoped ? " if its scope covers TaskManagers" : "");
        return Optional.of(
                fatal && !scoped ? Finding.fail(TOPIC, message) : Finding.warn(TOPIC, message));
    }

    private static BigDecimal objects(List<HasMetadata> workloads, String resource) {
        // A Deployment makes a ReplicaSet.
        return BigDecimal.valueOf(
                workloads.stream()
                        .filter(
                                workload ->
                                        resource.equals("count/" + workload.getPlural() + ".apps")
                                                || (workload instanceof Deployment
                                                        && resource.equals(
                                                                "count/replicasets.apps")))
                        .count());
    }

    private static BigDecimal use(PodSpec pod, String resource) {
        if (resource.equals("pods") || resource.equals("count/pods")) {
            return BigDecimal.ONE;
        }
        BigDecimal lasting = BigDecimal.ZERO;
        BigDecimal starting = BigDecimal.ZERO;
        for (Container container : pod.getInitContainers()) {
            starting = starting.max(lasting.add(use(container, resource)));
            if ("Always".equals(container.getRestartPolicy())) {
                lasting = lasting.add(use(container, resource));
            }
        }
        for (Container container : pod.getContainers()) {
            lasting = lasting.add(use(container, resource));
        }
        return lasting.max(starting);
    }

    private static BigDecimal use(Container container, String resource) {
        ResourceRequirements resources = container.getResources();
        if (resources == null) {
            return BigDecimal.ZERO;
        }
        String name = resource.replaceFirst("^(requests|limits)\\.", "");
        Quantity limit = resources.getLimits().get(name);
        return amount(
                resource.startsWith("limits.")
                        ? limit
                        : resources.getRequests().getOrDefault(name, limit));
    }

    private static BigDecimal amount(@Nullable Quantity quantity) {
        return quantity == null ? BigDecimal.ZERO : Quantity.getAmountInBytes(quantity);
    }
}

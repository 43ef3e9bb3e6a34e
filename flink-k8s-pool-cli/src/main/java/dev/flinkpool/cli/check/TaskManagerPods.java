package dev.flinkpool.cli.check;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.cli.eviction.EvictionRules;
import dev.flinkpool.cli.input.Blueprint;
import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.kube.ExclusiveClaims;
import dev.flinkpool.kube.Pages;
import dev.flinkpool.pod.FixedHostPorts;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.utils.KubernetesUtils;

/** Asks the cluster what would become of the TaskManagers' pods. */
final class TaskManagerPods {
    private final KubernetesClient client;
    private final Blueprint blueprint;
    private final PoolSettings settings;
    private final List<HasMetadata> workloads;
    private final List<DryRun> runs;

    TaskManagerPods(KubernetesClient client, Blueprint blueprint, List<NodePool> pools) {
        this.client = client;
        this.blueprint = blueprint;
        this.settings = blueprint.settings().orElseThrow();
        this.workloads = blueprint.workloads(pools);
        this.runs =
                workloads.stream().map(workload -> new DryRun(client, workload)).collect(toList());
    }

    List<Finding> workloads() {
        return runs.stream().map(DryRun::ofWorkload).collect(toList());
    }

    /** Call before the other checks, which then see the pods as admission has changed them. */
    List<Finding> admission() {
        boolean running = isRunning();
        return runs.stream().map(run -> run.ofPod(settings, running)).collect(toList());
    }

    /** Call before {@link #placement}. */
    List<Finding> claims() {
        Map<String, Optional<PersistentVolumeClaim>> claims = new TreeMap<>();
        for (DryRun run : runs) {
            ExclusiveClaims.sharedBy(run.pod())
                    .forEach(
                            name ->
                                    claims.computeIfAbsent(
                                            name,
                                            first ->
                                                    Optional.ofNullable(
                                                            client.persistentVolumeClaims()
                                                                    .withName(name)
                                                                    .get())));
            ExclusiveClaims.note(run.pod(), name -> claims.getOrDefault(name, Optional.empty()));
        }
        return claims.entrySet().stream()
                .filter(claim -> claim.getValue().isEmpty())
                .map(
                        claim ->
                                Finding.fail(
                                        "pod",
                                        "The pod mounts the volume claim '"
                                                + claim.getKey()
                                                + "', which does not exist. Create it."))
                .collect(toList());
    }

    List<Finding> placement() {
        Map<String, Pod> pods = new LinkedHashMap<>();
        runs.forEach(run -> pods.put(run.pool(), run.pod()));
        Placement placement = new Placement(Pages.all(client.nodes()), pods);
        List<Finding> found = new ArrayList<>(placement.nodes());
        if (settings.handoverEnabled()) {
            found.addAll(
                    placement.standby(
                            count(), FixedHostPorts.ofTaskManager(blueprint.flinkConfig())));
        }
        return found;
    }

    List<Finding> quotas() {
        return Quotas.check(
                client.resourceQuotas().list().getItems(),
                workloads,
                runs.stream().map(run -> run.pod().getSpec()).collect(toList()),
                settings.reserve(),
                isRunning());
    }

    List<Finding> budgets() {
        return Budgets.check(
                runs.stream().map(run -> run.pod().getMetadata().getLabels()).collect(toList()),
                Pages.all(client.policy().v1().podDisruptionBudget()),
                settings.workload() == WorkloadKind.STATEFULSET || settings.reserve() > 0);
    }

    /** Those that run, or else those that the default parallelism needs. */
    private int count() {
        long running =
                Pages.all(client.pods().withLabels(KubernetesUtils.getTaskManagerSelectors(id())))
                        .stream()
                        .filter(EvictionRules::isResident)
                        .count();
        Configuration config = blueprint.flinkConfig();
        return (int)
                (running > 0
                        ? running
                        : Math.ceil(
                                config.get(CoreOptions.DEFAULT_PARALLELISM)
                                        / (double) config.get(TaskManagerOptions.NUM_TASK_SLOTS)));
    }

    private boolean isRunning() {
        return client.apps().deployments().withName(id()).get() != null;
    }

    private String id() {
        return blueprint.flinkConfig().get(KubernetesConfigOptions.CLUSTER_ID);
    }
}

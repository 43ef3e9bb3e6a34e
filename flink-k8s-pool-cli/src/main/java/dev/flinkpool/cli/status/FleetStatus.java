package dev.flinkpool.cli.status;

import dev.flinkpool.cli.eviction.Autoscaler;
import dev.flinkpool.cli.eviction.EvictionRules;
import dev.flinkpool.cli.eviction.Survey;
import dev.flinkpool.cli.report.Exit;
import dev.flinkpool.cli.report.Report;
import dev.flinkpool.cli.report.Table;
import dev.flinkpool.kube.StatusMap;
import dev.flinkpool.pod.Marks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.utils.Constants;

/** Every native Flink cluster in all namespaces, with its version and why it is protected. */
public final class FleetStatus implements Report {
    private final Table summary =
            new Table("namespace", "cluster", "version", "problems", "pods", "protected", "why");
    private final List<Map<String, Object>> clusters = new ArrayList<>();
    private final List<String> notes;
    private Exit exit = Exit.OK;

    public FleetStatus(KubernetesClient client) {
        Survey survey = new Survey(client);
        Map<String, Deployment> jobManagers = new TreeMap<>();
        survey.require(
                "deployments",
                client.apps().deployments(),
                NamespaceStatus.JOB_MANAGERS,
                jobManager -> jobManagers.put(Survey.key(jobManager), jobManager));
        Map<String, List<Pod>> pods = new HashMap<>();
        survey.require(
                Survey.PODS,
                client.pods(),
                Survey.NATIVE_FLINK,
                pod ->
                        pods.computeIfAbsent(Survey.clusterOf(pod), key -> new ArrayList<>())
                                .add(pod));
        Map<String, ConfigMap> statuses = survey.configMaps(Map.of(Marks.STATUS_LABEL, "true"));
        Map<String, ConfigMap> configs = survey.configMaps(Survey.NATIVE_FLINK);
        EvictionRules rules = survey.rules();
        notes = survey.notes();

        for (Deployment jobManager : jobManagers.values()) {
            String namespace = jobManager.getMetadata().getNamespace();
            String id = jobManager.getMetadata().getName();
            if (survey.saw(Survey.PODS, namespace)) {
                // A status that may not be read is not a missing one.
                ConfigMap status =
                        survey.saw(Survey.CONFIG_MAPS, namespace)
                                ? statuses.get(Survey.key(namespace, StatusMap.nameOf(id)))
                                : new ConfigMap();
                ConfigMap config =
                        configs.get(Survey.key(namespace, Constants.CONFIG_MAP_PREFIX + id));
                List<Pod> all = pods.getOrDefault(Survey.key(jobManager), List.of());

                add(new ClusterStatus(jobManager, status, config, all), all, rules);
            }
        }
    }

    private void add(ClusterStatus cluster, List<Pod> pods, EvictionRules rules) {
        Set<String> reasons = new TreeSet<>();
        int resident = 0;
        int held = 0;
        for (Pod pod : pods) {
            if (EvictionRules.isResident(pod)) {
                resident++;
                Optional<String> why = rules.blocker(pod, Autoscaler.EITHER);
                if (why.isPresent()) {
                    held++;
                    reasons.add(
                            (EvictionRules.isTaskManager(pod) ? "TaskManager: " : "JobManager: ")
                                    + why.get());
                }
            }
        }
        summary.add(
                cluster.namespace,
                cluster.id,
                cluster.version,
                cluster.problemCount(),
                resident,
                held,
                String.join(" ", reasons));
        Map<String, Object> json = new HashMap<>(cluster.json());
        json.putAll(Map.of("pods", resident, "protected", held, "protectedBecause", reasons));
        clusters.add(json);
        if (cluster.exit() != Exit.OK) {
            exit = Exit.PROBLEM;
        }
    }

    @Override
    public Exit exit() {
        return exit;
    }

    @Override
    public String text() {
        return (summary.isEmpty() ? "There is no Flink cluster.\n" : summary.text())
                + (exit == Exit.OK
                        ? ""
                        : "\nFor a cluster's problems, see: flink-pool status -n NAMESPACE CLUSTER\n")
                + Table.bullets("Not read", notes);
    }

    @Override
    public Map<String, Object> json() {
        return Map.of("clusters", clusters, "notes", notes);
    }
}

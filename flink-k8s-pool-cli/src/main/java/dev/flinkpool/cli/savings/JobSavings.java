package dev.flinkpool.cli.savings;

import dev.flinkpool.cli.eviction.Autoscaler;
import dev.flinkpool.cli.eviction.EvictionRules;
import dev.flinkpool.cli.eviction.Obstacle;
import dev.flinkpool.cli.eviction.Stage;
import dev.flinkpool.cli.eviction.Survey;
import dev.flinkpool.cli.input.JobManagerRest;
import dev.flinkpool.cli.report.Table;
import dev.flinkpool.cli.scheduling.Tenant;
import dev.flinkpool.kube.ActivityLog;
import dev.flinkpool.kube.StatusMap;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.utils.Constants;
import org.jspecify.annotations.Nullable;

/** One Flink cluster in the savings report: what it requests, and what keeps its pods in place. */
final class JobSavings {
    private static final String TURN_ON =
            "Turn the driver on: add its jar, and set kubernetes.pool.workload.";

    private final String namespace;
    private final String id;
    private final @Nullable ConfigMap flinkConfig;
    private final List<Map<String, Long>> requests = new ArrayList<>();
    private final List<Map<String, Long>> taskManagers = new ArrayList<>();
    private final Set<String> nodes = new HashSet<>();

    /** One for each kind and component. Those that the driver lifts sort first. */
    private final Map<String, Map<String, String>> obstacles = new TreeMap<>();

    /** Not needed where the driver is on, since the pods then carry its verdict. */
    private @Nullable JobProspects prospects;

    private Optional<FreeSlots> slots = Optional.empty();

    /**
     * @param configs Flink's ConfigMaps, by {@link Survey#key}
     */
    JobSavings(Pod anyPod, Map<String, ConfigMap> configs) {
        namespace = anyPod.getMetadata().getNamespace();
        id = anyPod.getMetadata().getLabels().getOrDefault(Constants.LABEL_APP_KEY, "");
        flinkConfig = configs.get(Survey.key(namespace, Constants.CONFIG_MAP_PREFIX + id));
    }

    /** Returns the stage from which the pod may be evicted, and stays so. */
    Stage add(Pod pod, Tenant tenant, EvictionRules rules, Autoscaler autoscaler) {
        if (EvictionRules.isTaskManager(pod)) {
            taskManagers.add(tenant.requests);
        }
        requests.add(tenant.requests);
        nodes.add(pod.getSpec().getNodeName());
        Map<Obstacle, String> today = rules.obstacles(pod, autoscaler);
        Map<Obstacle, String> later = today;
        if (!JobProspects.hasDriver(pod)) {
            if (prospects == null) {
                prospects = new JobProspects(flinkConfig);
            }
            later = prospects.obstaclesWithDriver(pod, rules, autoscaler);
        }
        Stage stage = Stage.NOW;
        for (Obstacle obstacle : Obstacle.values()) {
            String why = later.getOrDefault(obstacle, today.get(obstacle));
            if (why != null) {
                boolean remains = later.containsKey(obstacle);
                Stage lifts = remains ? obstacle.lifts() : Stage.WITH_DRIVER;
                stage = stage.orLater(lifts);
                String component = EvictionRules.isTaskManager(pod) ? "TaskManager" : "JobManager";
                obstacles.putIfAbsent(
                        remains + component + obstacle,
                        Map.of(
                                "obstacle",
                                obstacle.id(),
                                "component",
                                component,
                                "lifts",
                                lifts.id(),
                                "reason",
                                today.containsKey(obstacle) ? why : "With the driver on: " + why,
                                "fix",
                                remains ? obstacle.fix : TURN_ON));
            }
        }
        return stage;
    }

    /**
     * The driver publishes them. A stock cluster's JobManager is asked.
     *
     * @param statuses the driver's ConfigMaps, by {@link Survey#key}
     */
    void countSlots(Map<String, ConfigMap> statuses, KubernetesClient client) {
        ConfigMap status = statuses.get(Survey.key(namespace, StatusMap.nameOf(id)));
        if (status != null) {
            count(
                    NumberUtils.toInt(status.getData().get(ActivityLog.SLOTS_IN_USE)),
                    NumberUtils.toInt(status.getData().get(ActivityLog.SLOTS)));
        } else if (prospects != null && prospects.ifSlotsAreShared.isPresent()) {
            JsonNode overview =
                    new JobManagerRest(client, namespace, id, prospects.ifSlotsAreShared.get())
                            .apply("overview");
            int all = overview.path("slots-total").asInt();
            count(all - overview.path("slots-available").asInt(), all);
        }
    }

    private void count(int inUse, int all) {
        slots = all > 0 ? Optional.of(new FreeSlots(inUse, all, taskManagers)) : Optional.empty();
    }

    String text() {
        StringBuilder text =
                new StringBuilder(
                        String.format(
                                "\n%s (pods: %s, nodes: %s, CPUs: %s, GiB: %s)\n",
                                Survey.key(namespace, id),
                                requests.size(),
                                nodes.size(),
                                Savings.cpus(requests),
                                Savings.gibibytes(requests)));
        for (Map<String, String> obstacle : obstacles.values()) {
            text.append("- ")
                    .append(
                            Table.oneLine(
                                    obstacle.get("component") + ": " + obstacle.get("reason")))
                    .append("\n  Fix: ")
                    .append(obstacle.get("fix"))
                    .append('\n');
        }
        return text
                + (obstacles.isEmpty() ? "Nothing stands in the way.\n" : "")
                + slots.map(FreeSlots::text).orElse("");
    }

    Map<String, Object> json() {
        return Map.of(
                "namespace",
                namespace,
                "id",
                id,
                "pods",
                requests.size(),
                "nodes",
                nodes.size(),
                "cpus",
                Savings.cpus(requests),
                "memoryGib",
                Savings.gibibytes(requests),
                "obstacles",
                obstacles.values(),
                "slots",
                slots.map(FreeSlots::json).orElse(Map.of()));
    }
}

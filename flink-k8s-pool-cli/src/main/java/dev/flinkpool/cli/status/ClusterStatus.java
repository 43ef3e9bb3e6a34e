package dev.flinkpool.cli.status;

import dev.flinkpool.cli.input.StoredInput;
import dev.flinkpool.cli.report.CommandException;
import dev.flinkpool.cli.report.Exit;
import dev.flinkpool.cli.report.Report;
import dev.flinkpool.cli.report.Table;
import dev.flinkpool.compat.JarVersion;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.kube.ActivityLog;
import dev.flinkpool.kube.StatusMap;
import dev.flinkpool.kube.StoredMove;
import dev.flinkpool.plan.ProtectionCause;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.pod.Marks;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.core.JsonProcessingException;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ContainerState;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ContainerStatus;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ObjectMeta;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodStatus;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.DeploymentStatus;
import org.apache.flink.kubernetes.utils.Constants;
import org.jspecify.annotations.Nullable;

/**
 * One cluster's pods, jobs and moves, and the answer to "why is this TaskManager missing?". It
 * needs only Kubernetes objects, so it works while the JobManager is down.
 */
public final class ClusterStatus implements Report {
    private static final ObjectMapper JSON = new ObjectMapper();

    final String id;
    final String namespace;

    /** Of the driver's jar. Empty if no driver has published a status. */
    final String version;

    private final Table pools =
            new Table("pool", "wanted", "running", "pending", "standby", "leaving");
    private final Table taskManagers =
            new Table("taskmanager", "pool", "node", "phase", "eviction");
    private final Table jobManagers = new Table("jobmanager", "node", "phase", "leads");
    private final Table jobs = new Table("job", "state");
    private final Map<String, String> published;
    private final List<String> problems = new ArrayList<>();
    private final List<String> fetches = new ArrayList<>();
    private int parked;
    private Moves moves = new Moves(List.of());
    private boolean isMoving;

    /**
     * @param status what the driver has published, if it has
     * @param flinkConfig Flink's own ConfigMap
     */
    public ClusterStatus(
            Deployment jobManager,
            @Nullable ConfigMap status,
            @Nullable ConfigMap flinkConfig,
            List<Pod> allPods) {
        this.id = jobManager.getMetadata().getName();
        this.namespace = jobManager.getMetadata().getNamespace();
        this.version =
                status == null
                        ? ""
                        : status.getData().getOrDefault(StatusMap.VERSION, JarVersion.UNKNOWN);
        published = status == null ? Map.of() : status.getData();
        Map<Boolean, List<Pod>> byIsJobManager =
                allPods.stream()
                        .sorted(Comparator.comparing(pod -> pod.getMetadata().getName()))
                        .collect(Collectors.partitioningBy(ClusterStatus::isJobManager));
        List<Pod> pods = byIsJobManager.getOrDefault(false, List.of());
        byIsJobManager.getOrDefault(true, List.of()).forEach(this::addJobManager);
        readMoves();
        ActivityLog.jobsIn(published).forEach((job, flinks) -> jobs.add(job, flinks));
        isMoving = moves.anyIsOnTime() || pods.stream().anyMatch(Pod::isMarkedForDeletion);
        // A held leader no longer counts as ready.
        boolean isHeld =
                moves.anyIsOnTime()
                        && allPods.stream()
                                .anyMatch(
                                        pod ->
                                                isJobManager(pod)
                                                        && "Running"
                                                                .equals(
                                                                        pod.getStatus()
                                                                                .getPhase()));
        DeploymentStatus state = jobManager.getStatus();
        if (!isHeld
                && (state == null
                        || Objects.requireNonNullElse(state.getReadyReplicas(), 0) == 0)) {
            problems.add(
                    "No JobManager is running, so no TaskManager is started and the pools' counts may"
                            + " be old. See: kubectl describe -n "
                            + namespace
                            + " pods -l app="
                            + id
                            + ",component=jobmanager");
        }
        pods.forEach(this::addPod);
        if (status != null) {
            addPools(status.getData());
        } else {
            problems.add(whyNoStatus(flinkConfig, pods));
        }
    }

    private static boolean isJobManager(Pod pod) {
        return Constants.LABEL_COMPONENT_JOB_MANAGER.equals(
                pod.getMetadata().getLabels().get(Constants.LABEL_COMPONENT_KEY));
    }

    private static String phaseOf(Pod pod) {
        return pod.isMarkedForDeletion()
                ? "Terminating"
                : Objects.requireNonNullElse(pod.getStatus().getPhase(), "Pending");
    }

    private void addJobManager(Pod pod) {
        String name = pod.getMetadata().getName();
        jobManagers.add(
                name,
                Objects.requireNonNullElse(pod.getSpec().getNodeName(), ""),
                phaseOf(pod),
                published.containsKey(ActivityLog.LEADER)
                        ? name.equals(published.get(ActivityLog.LEADER)) ? "yes" : "no"
                        : "");
    }

    private void readMoves() {
        try {
            moves = new Moves(StoredMove.allIn(published));
        } catch (JsonProcessingException e) {
            addDamage(e);
        }
    }

    private void addDamage(JsonProcessingException cause) {
        problems.add(
                "The ConfigMap "
                        + StatusMap.nameOf(id)
                        + " is damaged: "
                        + cause.getOriginalMessage());
    }

    private void addPools(Map<String, String> status) {
        try {
            for (JsonNode pool : JSON.readTree(status.getOrDefault(StatusMap.POOLS, "[]"))) {
                addPool(pool);
            }
        } catch (JsonProcessingException e) {
            addDamage(e);
        }
        String unplaced = status.getOrDefault(StatusMap.UNPLACED, "0");
        if (!unplaced.equals("0")) {
            problems.add(
                    Reason.POOLS_FULL
                            + ": "
                            + unplaced
                            + " wanted, with no pool that has room. Raise a"
                            + " kubernetes.pool.node-pool.<name>.max or add a pool.");
        }
        status.getOrDefault(StatusMap.LEFT_ALONE, "")
                .lines()
                .forEach(why -> problems.add(Reason.UNKNOWN_FORMAT + ": " + why));
        String settings = status.getOrDefault(StatusMap.SETTINGS, "");
        if (settings.startsWith(StatusMap.REFUSED)) {
            problems.add("The last good pool settings are in use. " + settings);
        }
    }

    private void addPool(JsonNode pool) {
        String name = pool.path("name").asText();
        int pending = pool.path("pending").asInt();
        pools.add(
                name,
                pool.path("wanted").asInt(),
                pool.path("running").asInt(),
                pending,
                pool.path("standby").asInt(),
                pool.path("leaving").asInt());
        pool.path("fetches").forEach(fetch -> fetches.add(fetch.asText()));
        String reason = pool.path("reason").asText();
        if (!reason.isEmpty()) {
            problems.add(
                    reason.contains("'" + name + "'") ? reason : reason + " (pool '" + name + "')");
        } else if (pending > 0 && !isMoving) {
            problems.add(
                    "Pool '"
                            + name
                            + "' has "
                            + pending
                            + " still starting, with no fault so far.");
        }
    }

    private void addPod(Pod pod) {
        if (pod.getSpec().getSchedulingGates().stream()
                .anyMatch(gate -> Marks.GATE.equals(gate.getName()))) {
            parked++;
            return;
        }
        ObjectMeta metadata = pod.getMetadata();
        // The protection begins with the move.
        boolean awaitsMove =
                isMoving
                        && ProtectionCause.MOVED_RECENTLY
                                .label()
                                .equals(
                                        metadata.getAnnotations()
                                                .get(Marks.EVICTION_CAUSE_ANNOTATION));
        taskManagers.add(
                metadata.getName(),
                metadata.getLabels().getOrDefault(Marks.POOL_LABEL, ""),
                Objects.requireNonNullElse(pod.getSpec().getNodeName(), ""),
                phaseOf(pod),
                awaitsMove
                        ? "Protected: a move is under way"
                        : metadata.getAnnotations()
                                .getOrDefault(Marks.EVICTION_REASON_ANNOTATION, ""));
        if (!pod.isMarkedForDeletion()) {
            obstacle(pod)
                    .ifPresent(
                            why ->
                                    problems.add(
                                            "Pod " + metadata.getName() + " is waiting. " + why));
        }
    }

    /** In the scheduler's or the kubelet's own words. */
    private static Optional<String> obstacle(Pod pod) {
        PodStatus status = pod.getStatus();
        Stream<String> unplaced =
                status.getConditions().stream()
                        .filter(
                                c ->
                                        "PodScheduled".equals(c.getType())
                                                && "False".equals(c.getStatus()))
                        .map(condition -> condition.getReason() + ": " + condition.getMessage());
        Stream<String> stuck =
                Stream.concat(
                                status.getInitContainerStatuses().stream(),
                                status.getContainerStatuses().stream())
                        .map(ContainerStatus::getState)
                        .filter(Objects::nonNull)
                        .map(ContainerState::getWaiting)
                        .filter(waiting -> waiting != null && waiting.getMessage() != null)
                        .map(waiting -> waiting.getReason() + ": " + waiting.getMessage());
        return Stream.concat(unplaced, stuck).findFirst();
    }

    private String whyNoStatus(@Nullable ConfigMap flinkConfig, List<Pod> pods) {
        if (flinkConfig != null && !asksForDriver(flinkConfig)) {
            return "The cluster runs Flink's own driver. Set kubernetes.pool.workload and redeploy.";
        }
        if (pods.stream()
                .anyMatch(
                        pod -> !pod.getMetadata().getLabels().containsKey(Marks.WORKLOAD_LABEL))) {
            return "Flink's own driver made these pods. If kubernetes.pool.workload is set, then"
                    + " flink-k8s-pool.jar is missing from the JobManager's lib/ folder.";
        }
        return "The driver has published no status. It is still starting, has failed to, or its jar"
                + " is not in lib/. See: kubectl logs -n "
                + namespace
                + " deployment/"
                + id;
    }

    private static boolean asksForDriver(ConfigMap flinkConfig) {
        try {
            return StoredInput.configurationIn(flinkConfig)
                    .map(stored -> PoolSettings.workloadOf(stored) != WorkloadKind.NONE)
                    .orElse(true);
        } catch (CommandException | IllegalConfigurationException unreadable) {
            // The JobManager's log has the fault, and that is where the answer points.
            return true;
        }
    }

    /** What a watch prints, each by what tells it from the others. */
    Map<String, String> news() {
        Map<String, String> news = new LinkedHashMap<>(moves.news());
        Stream.of(
                        fetches.stream().map(fetch -> fetch + "."),
                        problems.stream().map(problem -> "Problem: " + problem),
                        ActivityLog.jobsIn(published).entrySet().stream()
                                .map(job -> "Job " + job.getKey() + " is " + job.getValue() + "."),
                        Stream.of("No TaskManager is missing.").filter(any -> problems.isEmpty()))
                .flatMap(lines -> lines)
                .map(Table::oneLine)
                .forEach(line -> news.put(line, line));
        return news;
    }

    private Map<String, Integer> slots() {
        return published.containsKey(ActivityLog.SLOTS)
                ? Map.of(
                        "all",
                        NumberUtils.toInt(published.get(ActivityLog.SLOTS)),
                        "inUse",
                        NumberUtils.toInt(published.get(ActivityLog.SLOTS_IN_USE)))
                : Map.of();
    }

    int problemCount() {
        return problems.size();
    }

    @Override
    public Exit exit() {
        return problems.isEmpty() ? Exit.OK : Exit.PROBLEM;
    }

    @Override
    public String text() {
        StringBuilder text =
                new StringBuilder("Cluster " + id + " in namespace " + namespace + "\n");
        if (!version.isEmpty()) {
            text.append("Driver version: ").append(Table.oneLine(version)).append('\n');
        }
        Stream.of(jobManagers, jobs, pools, taskManagers)
                .filter(table -> !table.isEmpty())
                .forEach(table -> text.append('\n').append(table.text()));
        if (parked > 0) {
            text.append("Parked pods, which hold no node: ").append(parked).append('\n');
        }
        if (!slots().isEmpty()) {
            text.append(
                    String.format(
                            "Slots in use: %s of %s\n", slots().get("inUse"), slots().get("all")));
        }
        fetches.forEach(fetch -> text.append(Table.oneLine(fetch)).append(".\n"));
        text.append(moves.text());
        text.append(problems.isEmpty() ? "\nNo TaskManager is missing.\n" : "\nProblems:\n");
        problems.forEach(problem -> text.append("- ").append(Table.oneLine(problem)).append('\n'));
        return text.toString();
    }

    @Override
    public Map<String, Object> json() {
        Map<String, Object> json =
                new HashMap<>(
                        Map.of(
                                "jobManagers",
                                jobManagers.json(),
                                "jobs",
                                jobs.json(),
                                "slots",
                                slots(),
                                "underWay",
                                moves.underWayJson(),
                                "moves",
                                moves.endedJson()));
        json.putAll(
                Map.of(
                        "id",
                        id,
                        "namespace",
                        namespace,
                        "version",
                        version,
                        "pools",
                        pools.json(),
                        "taskManagers",
                        taskManagers.json(),
                        "parked",
                        parked,
                        "fetches",
                        fetches,
                        "problems",
                        problems));
        return json;
    }
}

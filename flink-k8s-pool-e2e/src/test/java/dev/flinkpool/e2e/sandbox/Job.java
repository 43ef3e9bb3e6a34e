package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.demo.CountingTask;
import dev.flinkpool.demo.DemoJob;
import dev.flinkpool.e2e.Disk;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.ObjectNode;

/** One run of the demo job. */
public final class Job {
    private static final int COUNTING_VERTEX = 1;

    private final FlinkCluster cluster;
    private final String id;
    private final FlinkRest rest;
    private final String path;
    private final Path folder;
    private final Journal.Reader journal;

    Job(FlinkCluster cluster, String id, Path folder) {
        this(cluster, id, folder, cluster.rest());
    }

    private Job(FlinkCluster cluster, String id, Path folder, FlinkRest rest) {
        this.cluster = cluster;
        this.id = id;
        this.rest = rest;
        this.path = "jobs/" + id;
        this.folder = folder;
        this.journal = new Journal.Reader(folder.resolve(CountingTask.JOURNAL_FOLDER));
    }

    /** The same job, for calls to a JobManager that is held. */
    Job atOldestJobManager() {
        return new Job(cluster, id, folder, cluster.restOfOldestJobManager());
    }

    public Journal journal() {
        return journal.read();
    }

    /** Waits until all tasks run and {@link #awaitNewRecords new records} are processed. */
    public void awaitProgress() {
        await("the tasks of " + folder + " to run")
                .failFast(() -> journal().assertNoCountIsWrong())
                .until(this::isRunning);
        awaitNewRecords();
    }

    /** Waits until every key's state has been used on a new record, and checks the journal. */
    public void awaitNewRecords() {
        Instant start = Instant.now();
        await("new records for every key in " + folder)
                .failFast(() -> journal().assertNoCountIsWrong())
                .until(() -> journal().keysAdvancedSince(start) == DemoJob.KEYS);
        journal().assertExactlyOnce();
    }

    public String state() {
        return rest.get(path + "/status").get("status").asText();
    }

    public JsonNode details() {
        return rest.get(path);
    }

    public boolean isRunning() {
        return details().get("vertices").findValuesAsText("status").stream()
                .allMatch("RUNNING"::equals);
    }

    /** The pod names of the TaskManagers that run the job, sorted. */
    public List<String> taskManagers() {
        return rest
                .get(path + "/vertices/" + vertex(COUNTING_VERTEX))
                .findValuesAsText("taskmanager-id")
                .stream()
                .distinct()
                .sorted()
                .toList();
    }

    /**
     * How often either scheduler has taken the running job down. It is read from the log, since
     * Flink's metrics stand still for seconds after a TaskManager is lost.
     */
    public int restarts() {
        return stops().size();
    }

    /** When that happened. */
    List<Instant> stops() {
        Pattern stop =
                Pattern.compile(id + "\\) switched from state RUNNING to (RESTARTING|CANCELLING)");
        return cluster.jobManagerLog().lines().filter(stop.asPredicate()).map(Job::timeOf).toList();
    }

    /** The sandbox's pods log in UTC. */
    static Instant timeOf(String logLine) {
        return Instant.parse(logLine.substring(0, 23).replace(' ', 'T').replace(',', '.') + "Z");
    }

    /** Flink's {@code numRestarts}, read once its metrics show this many planned restarts. */
    public int failuresAfterPlannedRestarts(int planned) {
        String ours = "jobmanager/metrics?get=k8sPool.plannedRestarts";
        await(planned + " planned restarts in the metrics")
                .until(() -> rest.get(ours).at("/0/value").asInt(-1), count -> count == planned);
        return rest.get(path + "/metrics?get=numRestarts").at("/0/value").asInt(-1);
    }

    /** The stack traces that the web interface and the operator are shown. */
    public List<String> exceptionHistory() {
        return rest.get(path + "/exceptions")
                .get("exceptionHistory")
                .findValuesAsText("stacktrace");
    }

    /** Takes a checkpoint and waits for it. */
    public void checkpoint() {
        String request =
                rest.send("POST", path + "/checkpoints", Map.of()).get("request-id").asText();
        JsonNode result =
                await("a checkpoint")
                        .until(
                                () -> rest.get(path + "/checkpoints/" + request).path("operation"),
                                operation -> operation.isObject());
        if (!result.hasNonNull("checkpointId")) {
            throw new IllegalStateException("The checkpoint failed: " + result);
        }
    }

    /** Returns the id of the request. */
    String requestSavepoint() {
        return rest.send("POST", path + "/savepoints", Map.of("target-directory", savepoints()))
                .get("request-id")
                .asText();
    }

    /** Returns the id of the request. */
    String requestStop(boolean drain) {
        return rest.send(
                        "POST",
                        path + "/stop",
                        Map.of("targetDirectory", savepoints(), "drain", drain))
                .get("request-id")
                .asText();
    }

    /** Returns its location. */
    String awaitSavepoint(String request) {
        // Only the JobManager that was asked knows of it, so there is no use in waiting through
        // errors.
        JsonNode result =
                await("a savepoint")
                        .ignoreNoExceptions()
                        .until(
                                () -> rest.get(path + "/savepoints/" + request).path("operation"),
                                JsonNode::isObject);
        assertThat(result.hasNonNull("location")).as("a savepoint in %s", result).isTrue();
        return result.get("location").asText();
    }

    /**
     * How the job has ended, each time that it has. Read from the log, which outlasts the cluster.
     */
    List<String> endings() {
        return Pattern.compile(
                        "Dispatcher .* - Job "
                                + id
                                + " reached terminal state (FINISHED|CANCELED|FAILED)")
                .matcher(cluster.jobManagerLog())
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    /** How many restart attempts the job has used under this JobManager. */
    int attemptsUsed() {
        return rest.get(path + "/exceptions").at("/exceptionHistory/entries").size();
    }

    private String savepoints() {
        return "file:///data/" + cluster.name() + "/savepoints";
    }

    public JsonNode checkpoints() {
        return rest.get(path + "/checkpoints");
    }

    /** Changes the parallelism in place. Needs the adaptive scheduler. */
    public void rescale(int parallelism) {
        Map<String, Object> requirements = new HashMap<>();
        requirements.put(vertex(0), exactly(1));
        requirements.put(vertex(COUNTING_VERTEX), exactly(parallelism));
        rest.send("PUT", path + "/resource-requirements", requirements);
    }

    /**
     * As the operator's autoscaler asks: the lower bound only ever falls, so that missing slots
     * cannot fail the job.
     */
    public void autoscale(int parallelism) {
        ObjectNode requirements = (ObjectNode) rest.get(path + "/resource-requirements");
        ObjectNode bounds =
                (ObjectNode) requirements.get(vertex(COUNTING_VERTEX)).get("parallelism");
        bounds.put("upperBound", parallelism)
                .put("lowerBound", Math.min(parallelism, bounds.get("lowerBound").asInt()));
        rest.send("PUT", path + "/resource-requirements", requirements);
    }

    public boolean runsAt(int parallelism) {
        return details().at("/vertices/" + COUNTING_VERTEX + "/parallelism").asInt() == parallelism
                && isRunning();
    }

    public void cancel() {
        rest.send("PATCH", path, Map.of());
    }

    /** Turns one of {@link CountingTask}'s faults on. */
    public void startFault(String file) {
        Disk.write(folder.resolve(file), "");
    }

    void startFault(String file, int seconds) {
        Disk.write(folder.resolve(file), String.valueOf(seconds));
    }

    boolean hasFault(String file) {
        return Files.exists(folder.resolve(file));
    }

    public void endFault(String file) {
        Disk.delete(folder.resolve(file));
    }

    private String vertex(int index) {
        return details().get("vertices").get(index).get("id").asText();
    }

    private static Map<String, Object> exactly(int parallelism) {
        return Map.of("parallelism", Map.of("lowerBound", parallelism, "upperBound", parallelism));
    }
}

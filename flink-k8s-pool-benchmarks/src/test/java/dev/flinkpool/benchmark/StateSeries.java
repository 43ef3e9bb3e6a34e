package dev.flinkpool.benchmark;

import dev.flinkpool.demo.DemoJob;
import dev.flinkpool.e2e.Patience;
import dev.flinkpool.e2e.sandbox.Episode;
import dev.flinkpool.e2e.sandbox.FlinkCluster;
import dev.flinkpool.e2e.sandbox.FlinkPoolCommand;
import dev.flinkpool.e2e.sandbox.Job;
import dev.flinkpool.e2e.sandbox.Journal;
import dev.flinkpool.e2e.sandbox.Sandbox;
import dev.flinkpool.e2e.sandbox.Storage;
import dev.flinkpool.e2e.sandbox.Submission;
import dev.flinkpool.plan.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.IntSupplier;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.Serialization;

/** One job that keeps rewriting its state, drained again and again. */
final class StateSeries {
    static final int RATE = 2000;

    /** Polls take the CPU from what is measured. */
    private static final Duration POLL = Duration.ofSeconds(3);

    private static final Duration PATIENCE = Duration.ofMinutes(20);

    /** What one drain cost. Bytes are those of the metered storage. */
    record Cost(Duration pause, Duration drain, long stateBytes, long bytesAfterCutover) {}

    private final Sandbox sandbox = Sandbox.shared();
    private final FlinkCluster cluster;
    private final Job job;
    private final boolean movesTheJobManager;

    StateSeries(Submission submission, Scenario scenario) {
        movesTheJobManager = scenario.movesTheJobManager();
        cluster =
                sandbox.submit(
                        scenario.applyTo(submission)
                                .jobArguments("--rate=" + RATE)
                                .set("execution.checkpointing.interval", "10s")
                                .set("execution.checkpointing.timeout", "20min"));
        job = cluster.awaitJobId();
    }

    Cost drain(int number) {
        awaitCalm();
        awaitACheckpoint();
        long stateBytes = job.checkpoints().at("/latest/completed/state_size").asLong();
        sandbox.nodes().reset();
        String jobManagers = cluster.jobManagerPod().getSpec().getNodeName();
        List<String> targets =
                movesTheJobManager
                        ? List.of(jobManagers)
                        : cluster.nodesOf(job).stream()
                                .filter(node -> !node.equals(jobManagers))
                                .toList();
        Episode episode = new Episode(cluster, job);

        Duration took = sandbox.nodes().drain(targets.get(number % targets.size()));
        IntSupplier restarts = movesTheJobManager ? episode::restores : episode::restarts;
        await("the restart", () -> restarts.getAsInt() > 0);
        Instant stopped = movesTheJobManager ? Instant.now() : episode.lastStop().plusSeconds(1);
        await("every key", () -> job.journal().keysAdvancedSince(stopped) == DemoJob.KEYS);

        Journal journal = job.journal();
        journal.assertExactlyOnce();
        if (restarts.getAsInt() != 1) {
            throw new AssertionError("One drain has cost " + restarts.getAsInt() + " restarts.");
        }
        List.of(Reason.STATE_NOT_FETCHED, Reason.STATE_RESTORED)
                .forEach(reason -> episode.reports(reason).forEach(System.out::println));
        return new Cost(
                journal.longestPauseOfAKeySince(episode.start()),
                took,
                stateBytes,
                // Nothing is fetched ahead for a JobManager.
                Storage.bytesReadSince(
                        movesTheJobManager ? episode.start() : episode.lastStop(), cluster));
    }

    /**
     * Its {@code drain} is the time from the request until the job has stopped for the last time.
     * Flink waits for a checkpoint by itself.
     */
    Cost rescale(int parallelism) {
        awaitCalm();
        await("a checkpoint", () -> job.checkpoints().at("/latest/completed").isObject());
        long stateBytes = job.checkpoints().at("/latest/completed/state_size").asLong();
        Episode episode = new Episode(cluster, job);
        job.autoscale(parallelism);
        await("the new parallelism", () -> job.runsAt(parallelism));
        Instant stopped = episode.lastStop();
        await(
                "every key",
                () -> job.journal().keysAdvancedSince(stopped.plusSeconds(1)) == DemoJob.KEYS);
        Journal journal = job.journal();
        journal.assertExactlyOnce();
        List.of(Reason.STATE_NOT_FETCHED, Reason.RESCALE_COMPLETED, Reason.STATE_RESTORED)
                .forEach(reason -> episode.reports(reason).forEach(System.out::println));
        return new Cost(
                journal.longestPauseOfAKeySince(episode.start()),
                Duration.between(episode.start(), stopped),
                stateBytes,
                Storage.bytesReadSince(stopped, cluster));
    }

    /** The pause that `check` expects of the next drain. Prints how long the command takes. */
    double estimatedPause() {
        awaitCalm();
        awaitACheckpoint();
        timed("status");
        return Serialization.unmarshal(timed("check"), JsonNode.class)
                .at("/estimates/0")
                .required("pauseSeconds")
                .asDouble();
    }

    private String timed(String command) {
        Instant start = Instant.now();
        String json =
                new FlinkPoolCommand(Submission.FLINK_2, cluster.name())
                        .run(command, cluster.name(), "-o", "json")
                        .orThrow();
        System.out.print(
                Figures.format(
                        "%s took %.2f s%n",
                        command, Figures.seconds(Duration.between(start, Instant.now()))));
        return json;
    }

    String jobManagerLog() {
        return cluster.jobManagerLog();
    }

    /** The job has worked off its backlog. */
    private void awaitCalm() {
        await(
                "the job to catch up",
                () -> {
                    Instant lately = Instant.now().minus(POLL);
                    Journal journal = job.journal();
                    long records = journal.since(lately).size();
                    return journal.keysAdvancedSince(lately) == DemoJob.KEYS
                            && Math.abs(records / (double) (RATE * POLL.toSeconds()) - 1) < 0.1;
                });
    }

    private void awaitACheckpoint() {
        long now = System.currentTimeMillis();
        await(
                "a checkpoint",
                () -> job.checkpoints().at("/latest/completed/trigger_timestamp").asLong() > now);
    }

    private static void await(String what, Callable<Boolean> condition) {
        Patience.await(what).atMost(PATIENCE).pollDelay(POLL).pollInterval(POLL).until(condition);
    }
}

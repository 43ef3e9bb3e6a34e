package dev.flinkpool.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.Disk;
import dev.flinkpool.e2e.Patience;
import dev.flinkpool.e2e.sandbox.Episode;
import dev.flinkpool.e2e.sandbox.FlinkCluster;
import dev.flinkpool.e2e.sandbox.Job;
import dev.flinkpool.e2e.sandbox.Project;
import dev.flinkpool.e2e.sandbox.Sandbox;
import dev.flinkpool.e2e.sandbox.Submission;
import dev.flinkpool.plan.Reason;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** One job on Kafka, with HA and two TaskManagers of two slots, drained again and again. */
final class SqlSeries {
    static final String DATA_STREAM = "datastream";

    private static final Duration POLL = Duration.ofSeconds(2);

    private static final Path BUILT = Project.ROOT.resolve("flink-k8s-pool-benchmarks/target");

    /** With less, the lag counts as gone. */
    private static final long CALM_MILLIS = 1000;

    /** What the readers saw of one drain, in seconds. */
    record Cost(double pause, double committedPause, double lagging) {}

    private record Reading(long at, long value) {}

    private final Sandbox sandbox = Sandbox.shared();
    private final CompletableFuture<Command.Result> traffic;
    private final Path folder;
    private final FlinkCluster cluster;
    private final Job job;

    SqlSeries(Submission submission, String query, int rate) {
        String name = submission.name();
        folder = Disk.createSharedFolder(sandbox.data().resolve(name));
        traffic =
                KafkaBroker.java(
                        KafkaTraffic.class.getName(), folder.toString(), String.valueOf(rate));
        await("the topics", () -> Files.exists(folder.resolve(KafkaTraffic.JOURNAL)));
        Command.run(
                "install",
                "-m",
                "644",
                BUILT + "/flink-sql-connector-kafka.jar",
                folder + "/kafka.jar");
        Command.run("cp", "-r", BUILT + "/test-classes", folder + "/classes");
        Command.run("chmod", "-R", "a+rX", folder + "/classes");
        cluster =
                sandbox.submit(
                        Scenario.JOBMANAGER
                                .applyTo(running(query, submission))
                                .jobManagerPod(
                                        pod ->
                                                pod.editSpec()
                                                        .withTerminationGracePeriodSeconds(120L)
                                                        .endSpec())
                                .set(
                                        "pipeline.classpaths",
                                        "file:///data/%1$s/kafka.jar;file:///data/%1$s/classes/"
                                                .formatted(name))
                                .set("taskmanager.numberOfTaskSlots", 2)
                                .set("parallelism.default", 4)
                                .set("execution.checkpointing.interval", "10s"));
        job = cluster.awaitJobId();
        await("the job to run", job::isRunning);
        Disk.write(folder.resolve(KafkaTraffic.BIDDING), "");
    }

    Cost drain(int number, boolean jobManager) {
        sandbox.nodes().reset();
        awaitCalmAndACommit();
        String jobManagers = cluster.jobManagerPod().getSpec().getNodeName();
        List<String> targets = jobManager ? List.of(jobManagers) : cluster.nodesOf(job);
        Episode episode = new Episode(cluster, job);
        long start = episode.start().toEpochMilli();

        sandbox.nodes().drain(targets.get(number % targets.size()));
        // Stock Flink starts a pod, deletes it and starts another. With no node to spare, the
        // scheduler may put that off for five minutes.
        sandbox.nodes().reset();
        await("the restart", () -> episode.restores() > 0 && job.isRunning());
        awaitCalmAndACommit();

        episode.reports(Reason.HANDOVER_COMPLETED).forEach(System.out::println);
        Reading longest = longest(KafkaTraffic.UNCOMMITTED, start);
        long calm =
                readings(KafkaTraffic.UNCOMMITTED + ".lag", longest.at)
                        .filter(lag -> lag.value < CALM_MILLIS)
                        .findFirst()
                        .orElseThrow()
                        .at;
        return new Cost(
                longest.value / 1e3,
                longest(KafkaTraffic.COMMITTED, start).value / 1e3,
                (calm - longest.at + longest.value) / 1e3);
    }

    /**
     * Fails unless the committed output counts each bid exactly once. Returns how many there were.
     */
    long finish() {
        long stop = System.currentTimeMillis();
        Disk.delete(folder.resolve(KafkaTraffic.BIDDING));
        await("the last bid", () -> readings("sent", stop).findAny().isPresent());
        await(
                "every bid to be committed",
                () -> latest(KafkaTraffic.COMMITTED + ".bids") >= latest("sent"));
        long sent = latest("sent");
        assertThat(latest(KafkaTraffic.COMMITTED + ".bids")).as("committed bids").isEqualTo(sent);
        assertThat(latest(KafkaTraffic.COMMITTED + ".irregular"))
                .as("gaps and duplicates")
                .isZero();
        Disk.delete(folder.resolve(KafkaTraffic.JOURNAL));
        traffic.join().orThrow();
        return sent;
    }

    String jobManagerLog() {
        return cluster.jobManagerLog();
    }

    private void awaitCalmAndACommit() {
        await(
                "the lag to go",
                () ->
                        readings(
                                                KafkaTraffic.UNCOMMITTED + ".lag",
                                                System.currentTimeMillis() - POLL.toMillis())
                                        .mapToLong(Reading::value)
                                        .max()
                                        .orElse(CALM_MILLIS)
                                < CALM_MILLIS);
        long calm = System.currentTimeMillis();
        await(
                "a commit",
                () ->
                        readings(KafkaTraffic.COMMITTED + ".lag", calm)
                                .anyMatch(lag -> lag.at - lag.value > calm - CALM_MILLIS));
    }

    private Reading longest(String isolation, long since) {
        return readings(isolation + ".pause", since)
                .max(Comparator.comparing(Reading::value))
                .orElseThrow();
    }

    private long latest(String measure) {
        return readings(measure, 0).reduce((earlier, later) -> later).orElseThrow().value;
    }

    private Stream<Reading> readings(String measure, long since) {
        String text = Disk.read(folder.resolve(KafkaTraffic.JOURNAL));
        return text.substring(0, text.lastIndexOf('\n') + 1)
                .lines()
                .filter(line -> line.contains(" " + measure + " "))
                .map(line -> line.split(" "))
                .map(words -> new Reading(Long.parseLong(words[0]), Long.parseLong(words[2])))
                .filter(reading -> reading.at >= since);
    }

    private void await(String what, Callable<Boolean> condition) {
        Patience.await(what)
                .atMost(Patience.forDrain())
                .pollInterval(POLL)
                .failFast(() -> traffic.isDone() && traffic.join().orThrow() != null)
                .until(condition);
    }

    private static Submission running(String query, Submission submission) {
        return query.equals(DATA_STREAM)
                ? submission
                        .set("$internal.application.main", OutbidJob.class.getName())
                        .set("state.backend.type", "rocksdb")
                        .jobArguments(submission.name(), KafkaBroker.ADDRESS)
                : submission.sql(
                        (script("tables") + "\n" + script(query))
                                .replace("{name}", submission.name())
                                .replace("{broker}", KafkaBroker.ADDRESS));
    }

    private static String script(String name) {
        return Disk.read(
                Project.ROOT.resolve(
                        "flink-k8s-pool-benchmarks/src/test/resources/sql/" + name + ".sql"));
    }
}

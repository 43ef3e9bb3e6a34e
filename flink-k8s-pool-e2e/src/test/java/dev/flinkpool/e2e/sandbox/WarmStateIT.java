package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.demo.DemoJob;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.Reason;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Standbys that fetch state. Each test has its own cluster. */
@OnSandbox
class WarmStateIT {
    private static final int STATE_MB = 48;

    private FlinkCluster cluster;

    @AfterEach
    void freeTheMachine() {
        Sandbox.shared().discardClusters();
    }

    @Test
    void twoStandbysFetchForTheirOwnLeaversAndTheThirdTaskManagerKeepsItsState() {
        Job job =
                start(
                        threeTaskManagers("warm", STATE_MB)
                                .set("kubernetes.pool.handover.fetch-rate", "3mb"));
        List<String> pods = job.taskManagers();
        Episode episode = new Episode(cluster, job);

        cluster.kubectl("delete", "pod", "--wait=false", pods.get(0), pods.get(1));
        await("progress in the status")
                .until(
                        this::status,
                        text -> text.contains("The standby for " + pods.get(0) + " has fetched"));
        episode.awaitRestore();

        assertWarm(episode);
        assertThat(episode.reports(Reason.FETCHING_STATE)).hasSizeGreaterThanOrEqualTo(2);
        await("the metrics").until(() -> metric("bytesFetchedAhead") > (STATE_MB << 20) / 2);
        assertThat(metric("bytesFetchedAfterCutover")).isZero();
        job.checkpoint();
        for (String pod : job.taskManagers()) {
            await("the agent's folder on " + pod + " to be empty")
                    .until(
                            () -> cluster.exec(pod, "find /tmp/tm_*/tmp/flink-k8s-pool-* -type f"),
                            String::isEmpty);
        }
    }

    @Tag("matrix")
    @ParameterizedTest
    @CsvSource({"1.20.1, default, false", "1.20.1, adaptive, true", "2.1.0, adaptive, false"})
    void otherFlinksMoveWarm(String version, String scheduler, boolean mergingFiles) {
        Job job =
                start(
                        threeTaskManagers(
                                        "warm-" + scheduler + "-" + version.replace('.', '-'),
                                        STATE_MB)
                                .flink(version)
                                .set("jobmanager.scheduler", scheduler)
                                .set("execution.checkpointing.file-merging.enabled", mergingFiles)
                                // Flink cannot restore merged files inside a chain: FLINK-38327.
                                .set("pipeline.operator-chaining.enabled", !mergingFiles));
        for (int leavers : List.of(2, 1)) {
            Episode episode = new Episode(cluster, job);
            job.taskManagers()
                    .subList(0, leavers)
                    .forEach(pod -> cluster.kubectl("delete", "pod", "--wait=false", pod));
            episode.awaitRestore();
            assertWarm(episode);
        }
    }

    @Tag("matrix")
    @ParameterizedTest
    @CsvSource({
        "1.20.1, rocksdb, default, false",
        "2.2.0, rocksdb, adaptive, true",
        "1.20.1, hashmap, adaptive, false",
        "2.2.0, hashmap, default, true"
    })
    void flinksDefaultCheckpointsMoveWarm(
            String version, String backend, String scheduler, boolean mergingFiles) {
        Job job =
                start(
                        threeTaskManagers(backend + "-" + scheduler, STATE_MB)
                                .flink(version)
                                .set("state.backend.type", backend)
                                .set("execution.checkpointing.incremental", false)
                                .set("jobmanager.scheduler", scheduler)
                                .set("execution.checkpointing.file-merging.enabled", mergingFiles)
                                .set("pipeline.operator-chaining.enabled", !mergingFiles));
        Episode episode = new Episode(cluster, job);

        cluster.evict(job.taskManagers().get(0));
        episode.awaitRestore();

        assertWarm(episode);
        assertThat(Storage.bytesReadSince(episode.start(), cluster))
                .as("one share, fetched once")
                .isLessThan((STATE_MB << 20) * 3 / 4);
    }

    @Tag("matrix")
    @ParameterizedTest
    @CsvSource({"1.20.1, rocksdb", "2.2.0, hashmap"})
    void theAdaptiveSchedulersTasksFindTheirStateUnderTheNextLeader(
            String version, String backend) {
        Job job =
                start(
                        threeTaskManagers("next-leader-" + backend, STATE_MB)
                                .flink(version)
                                .highlyAvailableAsShipped()
                                .set("state.backend.type", backend)
                                .set("jobmanager.scheduler", "adaptive"));
        Episode episode = new Episode(cluster, job);

        cluster.evictJobManager();
        await("the outcome").until(() -> !episode.reports(Reason.HANDOVER_COMPLETED).isEmpty());
        job.awaitProgress();

        assertThat(episode.restores()).isOne();
        assertThat(Storage.bytesReadSince(episode.start(), cluster)).isLessThan(1 << 20);
    }

    @Tag("matrix")
    @Test
    void twoJobsOfASessionShareAStandbyThoughAnotherTaskManagerHasRoom() {
        Submission session =
                Disks.withRocksDb(Submission.session("warm-session"), 0)
                        .workload("replicaset")
                        .set("taskmanager.numberOfTaskSlots", 3);
        cluster = Sandbox.shared().submit(Storage.metered(session, "50 mb"));
        Job first = startInSession("first");
        Job second = startInSession("second");
        String shared = first.taskManagers().get(0);
        assertThat(second.taskManagers()).contains(shared).hasSize(2);
        Episode episode = new Episode(cluster, second);

        cluster.kubectl("delete", "pod", shared);
        await("both restores").until(() -> episode.reports(Reason.STATE_RESTORED).size() == 2);
        first.awaitProgress();
        second.awaitProgress();

        assertWarm(episode);
        cluster.awaitTaskManagers(2);
    }

    @Tag("matrix")
    @Test
    void stateThatTakesTooLongProtectsItsJobAndDoesNotDelayAnEviction() {
        Job job =
                start(
                        threeTaskManagers("warm-slow", 180)
                                .set("kubernetes.pool.handover.fetch-rate", "1mb")
                                .set("kubernetes.pool.handover.timeout", "40s"));
        Autoscalers.awaitProtected(() -> cluster.podsOf(job), JobState.LARGE_STATE.explanation());
        Episode episode = new Episode(cluster, job);

        cluster.kubectl("delete", "pod", "--timeout=60s", job.taskManagers().get(0));
        episode.awaitRestore();

        assertThat(episode.restarts()).isOne();
        assertThat(episode.reports(Reason.STATE_RESTORED).get(0))
                .doesNotContain("downloaded 0.0 MiB");
        job.journal().assertExactlyOnce();
    }

    private Job startInSession(String name) {
        Job job =
                cluster.startJob(
                        DemoJob.class,
                        name,
                        Map.of("parallelism.default", "2"),
                        "--ballast-mb",
                        "20");
        job.awaitProgress();
        job.checkpoint();
        return job;
    }

    /** With two slots each, and two stateful operators. */
    private static Submission threeTaskManagers(String name, int stateMb) {
        return Storage.metered(Disks.withRocksDb(Submission.application(name), stateMb), "50 mb")
                .workload("replicaset")
                .jobArguments("--second-ballast-mb", "12")
                .set("taskmanager.numberOfTaskSlots", 2)
                .set("parallelism.default", 6);
    }

    private Job start(Submission submission) {
        cluster = Sandbox.shared().submit(submission);
        Job job = cluster.awaitJob();
        await("all TaskManagers").until(() -> job.taskManagers().size() == 3);
        job.awaitProgress();
        job.checkpoint();
        return job;
    }

    private void assertWarm(Episode episode) {
        assertThat(episode.reports(Reason.HANDOVER_COMPLETED)).hasSize(1);
        assertThat(episode.restarts()).isOne();
        assertThat(episode.reports(Reason.STATE_RESTORED))
                .isNotEmpty()
                .allMatch(line -> line.endsWith("downloaded 0.0 MiB after the cutover."));
        assertThat(Storage.bytesReadSince(episode.start(), cluster)).isGreaterThan(10 << 20);
        // The tasks' small files, which the JobManager does not keep in the checkpoint itself.
        assertThat(Storage.bytesReadSince(episode.lastStop(), cluster)).isLessThan(100 << 10);
    }

    private String status() {
        return new FlinkPoolCommand(Submission.FLINK_2, cluster.name())
                .run("status", cluster.name())
                .out();
    }

    private long metric(String name) {
        return cluster.rest()
                .get("jobmanager/metrics?get=k8sPool." + name)
                .at("/0/value")
                .asLong(-1);
    }
}

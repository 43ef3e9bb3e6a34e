package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static dev.flinkpool.e2e.Patience.letPass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.demo.CountingTask;
import dev.flinkpool.plan.Reason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Evictions under jobs that have one restart attempt at most. Each test has its own cluster. */
@OnSandbox
@Tag("matrix")
class PlannedRestartIT {
    private static final Duration DELAY = Duration.ofSeconds(20);

    /** How much two like pauses differ on a machine that also runs the cluster. */
    private static final Duration NOISE = Duration.ofMillis(500);

    private FlinkCluster cluster;
    private Job job;

    @AfterEach
    void freeTheMachine() {
        Sandbox.shared().discardClusters();
    }

    @Test
    void twentyEvictionsLeaveTheOneAttemptForACrash() {
        start(Disks.withRocksDb(withOneAttempt("twenty"), 5).highlyAvailable());
        List<Duration> pauses = new ArrayList<>();

        for (int i = 0; i < 20; i++) {
            Episode episode = evict(i % 2);
            OneJobScenario.assertHandedOver(episode);
            pauses.add(episode.outage());
        }

        System.out.println("Pauses: " + pauses);
        assertNoFailureShowsAfter(20);
        assertThat(pauses.get(19)).isLessThan(Collections.max(pauses.subList(0, 3)).plus(NOISE));

        Episode crash = new Episode(cluster, job);
        cluster.kill(job.taskManagers().get(0));
        await("the restart").until(() -> crash.restarts() > 0);
        job.awaitProgress();
        assertThat(crash.outage()).isGreaterThan(DELAY);
        assertThat(job.failuresAfterPlannedRestarts(20)).isOne();

        cluster.kill(job.taskManagers().get(0));
        await("the job to fail")
                .until(() -> cluster.jobManagerLog().contains("Recovery is suppressed by Fixed"));
    }

    @ParameterizedTest
    @CsvSource({
        "1.20.1, default, none",
        "2.1.0, default, fixed-delay",
        "2.1.0, adaptive, failure-rate"
    })
    void otherFlinksSurviveTwoEvictions(String version, String scheduler, String strategy) {
        start(
                withOneAttempt(scheduler + "-" + version.replace('.', '-'))
                        .flink(version)
                        .set("jobmanager.scheduler", scheduler)
                        .set("restart-strategy.type", strategy));
        Autoscalers.awaitFree(cluster::admittedPods, "can be handed over");

        OneJobScenario.assertHandedOver(evict(0));
        OneJobScenario.assertHandedOver(evict(1));

        assertNoFailureShowsAfter(2);
    }

    @Test
    void anAdaptiveJobWaitsForATaskManagerThatMovesWithItsVolume() {
        start(
                new Disks("adaptive")
                        .add(2, Nodes.ALL)
                        .useIn(withOneAttempt("adaptive-volumes"), 5)
                        .set("jobmanager.scheduler", "adaptive")
                        .set("jobmanager.adaptive-scheduler.resource-stabilization-timeout", "1s"));
        Episode episode = new Episode(cluster, job);

        cluster.kubectl("delete", "pod", job.taskManagers().get(0));
        CheckpointReads reads = new CheckpointReads(cluster);
        job.awaitProgress();

        OneJobScenario.assertHandedOver(episode);
        assertThat(job.taskManagers()).hasSize(2);
        assertThat(reads.fetched()).isZero();
        assertNoFailureShowsAfter(1);
    }

    @Test
    void aBackPressuredJobWhoseCheckpointsExpireRestartsOnce() {
        start(
                withOneAttempt("pressure")
                        .jobArguments("--rate", "2000")
                        .set("execution.checkpointing.interval", "10min")
                        .set("execution.checkpointing.timeout", "10s"));
        job.startFault(CountingTask.SLOW_FILE);
        letPass(Duration.ofSeconds(3));
        Episode episode = new Episode(cluster, job);

        cluster.kubectl("delete", "pod", job.taskManagers().get(0));
        job.endFault(CountingTask.SLOW_FILE);
        job.awaitProgress();

        assertThat(episode.reports(Reason.HANDOVER_NO_CHECKPOINT))
                .singleElement()
                .asString()
                .contains("expired");
        assertThat(episode.restarts()).isOne();
        assertNoFailureShowsAfter(1);
    }

    private static Submission withOneAttempt(String name) {
        return Submission.application(name).workload("replicaset").restartingAfter(DELAY, 1);
    }

    private void start(Submission submission) {
        cluster = Sandbox.shared().submit(submission);
        job = cluster.awaitJob();
        job.checkpoint();
    }

    private Episode evict(int index) {
        Episode episode = new Episode(cluster, job);
        cluster.kubectl("delete", "pod", job.taskManagers().get(index));
        job.awaitProgress();
        return episode;
    }

    private void assertNoFailureShowsAfter(int moves) {
        assertThat(job.failuresAfterPlannedRestarts(moves)).isZero();
        assertThat(job.exceptionHistory()).isEmpty();
    }
}

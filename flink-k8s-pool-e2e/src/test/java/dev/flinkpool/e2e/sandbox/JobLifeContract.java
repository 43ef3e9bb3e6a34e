package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static dev.flinkpool.e2e.Patience.letPass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.demo.CountingTask;
import dev.flinkpool.demo.MeteredStorage;
import dev.flinkpool.e2e.Disk;
import dev.flinkpool.plan.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodBuilder;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * What a user does to a job, or what befalls it, during a move. Most of these end their cluster.
 */
@OnSandbox
abstract class JobLifeContract {
    /** A standby is ready well within this. */
    private static final int PAST_THE_STANDBY = 20;

    private Submission submission;
    private FlinkCluster cluster;
    private Job job;

    abstract String version();

    @AfterEach
    void freeTheMachine() {
        Sandbox.shared().discardClusters();
    }

    @Test
    void aJobThatIsStoppedWhileItsJobManagersSuccessorStartsGoesOnFromItsSavepoint() {
        start(application("stop").highlyAvailable());
        cluster.delayJobManagers(8);
        cluster.evictJobManager();
        String successor = cluster.awaitSuccessor();

        Job held = job.atOldestJobManager();
        String savepoint = held.awaitSavepoint(held.requestStop(false));

        assertEndedForGood("FINISHED");
        assertThat(cluster.logOf(successor)).doesNotContain("KubernetesLeaderElector");
        cluster.delayJobManagers(0);
        Instant redeployed = Instant.now();
        submission
                .set("execution.state-recovery.path", savepoint)
                .deploy(Sandbox.shared(), cluster);
        job.awaitProgress();
        job.journal().assertGoesOnAt(redeployed);
    }

    @Test
    @Tag("matrix")
    void aJobStaysStoppedThoughItsClientNeverFetchesTheResult() {
        start(application("unfetched").highlyAvailable());
        cluster.delayJobManagers(3);
        cluster.kubectl(
                "delete", "pod", "--wait=false", "--grace-period=30", "-l", "component=jobmanager");
        cluster.awaitSuccessor();

        job.atOldestJobManager().requestStop(false);

        assertEndedForGood("FINISHED");
    }

    @Test
    @Tag("matrix")
    void aLeaverIsHeldThroughAStopWhoseSavepointIsSlow() {
        start(application("slow-stop").set("jobmanager.scheduler", "adaptive"));
        cluster.evict(job.taskManagers().get(0));
        letPass(Duration.ofSeconds(2));
        job.startFault(CountingTask.STALL_CHECKPOINTS_FILE);

        String stop = job.requestStop(false);
        letPass(Duration.ofSeconds(PAST_THE_STANDBY));
        job.endFault(CountingTask.STALL_CHECKPOINTS_FILE);

        assertThat(cluster.reports("HandoverCutOver")).isEmpty();
        job.awaitSavepoint(stop);
        assertEndedForGood("FINISHED");
    }

    @Test
    @Tag("matrix")
    void aLeaverIsHeldThroughAStopWhoseTasksCloseSlowly() {
        start(application("slow-close"));
        job.startFault(CountingTask.SLOW_CLOSE_FILE, PAST_THE_STANDBY);
        cluster.evict(job.taskManagers().get(0));
        letPass(Duration.ofSeconds(2));

        job.awaitSavepoint(job.requestStop(false));

        assertEndedForGood("FINISHED");
    }

    @Test
    @Tag("matrix")
    void aCrashDuringTheFetchWastesNothingThatWasFetched() {
        start(
                Storage.metered(Disks.withRocksDb(application("crash"), 96), "4 mb")
                        .restartingAfter(Duration.ofSeconds(3), 1));
        long stateBytes = job.checkpoints().at("/latest/completed/state_size").asLong();
        List<String> taskManagers = job.taskManagers();
        Runnable crash = cluster.killer(taskManagers.get(1));
        Episode episode = new Episode(cluster, job);
        cluster.evict(taskManagers.get(0));
        await("the fetch").until(() -> Storage.bytesReadSince(episode.start(), cluster) > 0);

        crash.run();

        await("the cutover").until(() -> !episode.reports(Reason.HANDOVER_CUT_OVER).isEmpty());
        job.awaitProgress();
        assertThat(episode.reports(Reason.HANDOVER_COMPLETED)).hasSize(1);
        // The crash has both halves restored, and the standby fetches one.
        assertThat(Storage.bytesReadSince(episode.start(), cluster))
                .isLessThan(stateBytes * 16 / 10);
    }

    @Test
    @Tag("matrix")
    void theOldTaskHasClosedBeforeTheNewOneOpens() {
        start(
                application("one-consumer")
                        .highlyAvailable()
                        .restartingAfter(Duration.ofSeconds(1), 2)
                        .taskManagerPod(JobLifeContract::withSlowHook));
        job.startFault(CountingTask.SLOW_CLOSE_FILE, 4);

        moveATaskManager();
        Episode leaders = new Episode(cluster, job);
        cluster.evictJobManager();
        awaitOutcome(leaders);

        Episode stuck = new Episode(cluster, job);
        cluster.exec(
                job.taskManagers().get(0),
                "echo 3600 >" + CountingTask.OWN_FOLDER + "/" + CountingTask.SLOW_CLOSE_FILE);
        job.endFault(CountingTask.SLOW_CLOSE_FILE);
        moveATaskManager();
        // Stock Flink needs longer to start a TaskManager and restart the job.
        assertThat(stuck.outage()).isBetween(Duration.ofSeconds(4), Duration.ofSeconds(9));
    }

    @Test
    @Tag("matrix")
    void aJobManagerThatLosesItsProxyGoesBeforeItCostsAnAttempt() {
        start(
                Storage.metered(application("proxy"), "50 mb")
                        .highlyAvailable()
                        .restartingAfter(Duration.ofSeconds(1), 3)
                        .set("execution.checkpointing.interval", "2s")
                        .jobManagerPod(JobLifeContract::withProxy));
        cluster.delayJobManagers(PAST_THE_STANDBY);

        String old = cluster.evictJobManager();

        await("the old JobManager to go").until(() -> cluster.pod(old) == null);
        assertThat(job.endings()).isEmpty();
        job.awaitProgress();
        assertThat(job.attemptsUsed()).isZero();
    }

    private Submission application(String name) {
        return Submission.application(name + "-" + version().replace('.', '-'))
                .flink(version())
                .workload("replicaset")
                .jar(Submission.Jar.FROM_CONFIG_MAP);
    }

    private void start(Submission application) {
        submission = application;
        cluster = Sandbox.shared().submit(application);
        Disk.write(cluster.folder().resolve(CountingTask.ONE_CONSUMER_FILE), "");
        job = cluster.awaitJob();
        job.checkpoint();
    }

    private void moveATaskManager() {
        Episode episode = new Episode(cluster, job);
        cluster.evict(job.taskManagers().get(0));
        awaitOutcome(episode);
    }

    private void awaitOutcome(Episode episode) {
        await("the handover's outcome")
                .failFast(() -> assertThat(job.endings()).isEmpty())
                .until(
                        () ->
                                episode.newLogLines()
                                        .anyMatch(line -> line.contains("[HandoverCompleted]")));
        job.awaitProgress();
        assertThat(job.exceptionHistory()).isEmpty();
    }

    private void assertEndedForGood(String status) {
        await("the job's end").until(() -> !job.endings().isEmpty());
        Instant end = Instant.now();
        cluster.awaitNothingLeft();
        assertThat(job.endings()).containsExactly(status);
        assertThat(job.journal().since(end)).isEmpty();
    }

    /** As a mesh's proxy does, it ends 5 s after SIGTERM. */
    private static PodBuilder withProxy(PodBuilder pod) {
        return pod.editSpec()
                .addNewContainer()
                .withName("proxy")
                .withImage("sandbox.local/pause:latest")
                .withImagePullPolicy("Never")
                .withCommand(
                        "sh",
                        "-c",
                        "trap 'sleep 5; : >\"$0\"; exit' TERM; sleep 3600 & wait",
                        MeteredStorage.CUT_OFF_FILE)
                .endContainer()
                .endSpec();
    }

    /** SIGTERM would end the process, and its tasks with it. */
    private static PodBuilder withSlowHook(PodBuilder pod) {
        return pod.editSpec()
                .editFirstContainer()
                .withNewLifecycle()
                .withNewPreStop()
                .withNewExec()
                .withCommand("sleep", "12")
                .endExec()
                .endPreStop()
                .endLifecycle()
                .endContainer()
                .endSpec();
    }
}

package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.demo.StagedJob;
import dev.flinkpool.e2e.Disk;
import dev.flinkpool.plan.Reason;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** A session without HA. Each job has a TaskManager to itself, and one job is never disturbed. */
@OnSandbox
class SessionIT {
    private static final String INTERVAL = "execution.checkpointing.interval";
    private static final Map<String, String> CHECKPOINTING = Map.of(INTERVAL, "1000h");
    private static final Duration DELAY = Duration.ofSeconds(15);

    private FlinkCluster cluster;
    private Job bystander;
    private String bystanderPod;
    private Job other;
    private int jobsStarted;

    @BeforeAll
    void submit() {
        cluster =
                Sandbox.shared()
                        .submit(
                                Submission.session("session")
                                        .workload("statefulset")
                                        .roles("statefulset", "nodes")
                                        .unset(INTERVAL)
                                        .set("parallelism.default", 1)
                                        .set("kubernetes.pool.affinity.mode", "spread")
                                        .set("resourcemanager.taskmanager-timeout", "12s"));
        bystander = start(CHECKPOINTING);
        Map<String, String> oneAttempt = new HashMap<>(CHECKPOINTING);
        oneAttempt.put("restart-strategy.type", "fixed-delay");
        oneAttempt.put("restart-strategy.fixed-delay.attempts", "1");
        oneAttempt.put("restart-strategy.fixed-delay.delay", DELAY.toSeconds() + "s");
        other = start(oneAttempt);
        for (Job job : List.of(bystander, other)) {
            job.awaitProgress();
            job.checkpoint();
        }
        bystanderPod = cluster.podsOf(bystander).get(0).getMetadata().getUid();
    }

    @Test
    @Order(1)
    void aJobManagerWithoutHighAvailabilityProtectsItself() {
        Autoscalers.awaitProtected(() -> List.of(cluster.jobManagerPod()), "");
    }

    @Test
    @Order(2)
    void aDrainTouchesOnlyTheAffectedJobThoughTheOthersNodeIsCordoned() {
        Nodes nodes = Sandbox.shared().nodes();
        Episode episode = new Episode(cluster, other);
        nodes.cordon(cluster.nodesOf(bystander).get(0));

        nodes.drain(cluster.nodesOf(other).get(0));

        other.awaitProgress();
        OneJobScenario.assertHandedOver(episode);
        assertBystanderIsUntouched();
        Autoscalers.awaitProtected(() -> cluster.podsOf(other), "moved recently");
        Autoscalers.awaitFree(() -> cluster.podsOf(bystander), "can be handed over");
    }

    @Test
    @Order(3)
    void protectionDoesNotBlockADrain() {
        Autoscalers.awaitProtected(() -> cluster.podsOf(other), "moved recently");
        Episode episode = new Episode(cluster, other);

        Sandbox.shared().nodes().drain(cluster.nodesOf(other).get(0));

        other.awaitProgress();
        OneJobScenario.assertHandedOver(episode);
    }

    @Test
    @Order(4)
    void theTwoMovesHaveLeftTheJobsOnlyAttemptForACrash() {
        assertThat(other.failuresAfterPlannedRestarts(2)).isZero();
        assertThat(other.exceptionHistory()).isEmpty();
        Episode episode = new Episode(cluster, other);

        cluster.kill(other.taskManagers().get(0));

        await("the restart").until(() -> episode.restarts() > 0);
        other.awaitProgress();
        assertThat(episode.outage()).isGreaterThan(DELAY);
        assertThat(other.exceptionHistory()).hasSize(1);
    }

    @Test
    @Order(5)
    void cancellingAJobRemovesOnlyItsTaskManager() {
        other.cancel();

        cluster.awaitTaskManagers(1);
        assertBystanderIsUntouched();
    }

    @Test
    @Order(6)
    void protectsAJobWithCheckpointingOff() {
        Job job = start(Map.of());
        try {
            cluster.awaitTaskManagers(2);
            Autoscalers.awaitProtected(this::otherPods, "checkpointing off");
        } finally {
            job.cancel();
        }

        Autoscalers.awaitFree(this::otherPods, "idle");
    }

    @Test
    @Order(7)
    void aBatchJobsTaskManagerIsHeldWhileItIsNeededAndTakesNoNewTask() {
        Job batch = cluster.startJob(StagedJob.class, "staged", Map.of());
        Path folder = cluster.folder().resolve("staged");
        String leaver = awaitStage(folder, "first").get(0);
        Autoscalers.awaitProtected(this::otherPods, "batch job");
        Episode episode = new Episode(cluster, batch);

        CompletableFuture<Duration> drain =
                Sandbox.shared().nodes().startDrain(cluster.nodeOf(leaver));
        OneJobScenario.awaitReport(episode, Reason.HANDOVER_WAITING, "new tasks go to its standby");
        Disk.write(folder.resolve("first.done"), "");

        assertThat(awaitStage(folder, "second")).doesNotContain(leaver);
        assertThat(drain).as("held for its shuffle data").isNotDone();
        Disk.write(folder.resolve("second.done"), "");

        drain.join();
        await("the job to finish").until(batch::state, "FINISHED"::equals);
        assertThat(awaitStage(folder, "first")).hasSize(1);
        assertThat(awaitStage(folder, "second")).hasSize(1);
        assertThat(episode.reports(Reason.IDLE_WORKER_LEFT)).hasSize(1);
        Autoscalers.awaitFree(this::otherPods, "idle");
    }

    @Test
    @Order(8)
    void anIdleTaskManagerLeavesAtOnceWithNoStandby() {
        String node = otherPods().get(0).getSpec().getNodeName();
        Episode episode = new Episode(cluster, bystander);

        try (PodWatch watch = new PodWatch(cluster)) {
            Duration drain = Sandbox.shared().nodes().drain(node);

            assertThat(drain).isLessThan(Duration.ofSeconds(10));
            assertThat(episode.reports(Reason.IDLE_WORKER_LEFT)).hasSize(1);
            assertThat(episode.reports(Reason.HANDOVER_STARTED)).isEmpty();
            assertBystanderIsUntouched();
            cluster.awaitTaskManagers(1);
            assertThat(watch.everAdmitted()).hasSize(2);
        }
    }

    @Test
    @Order(9)
    void deletionLeavesNothing() {
        cluster.delete();

        await("the session's objects to go").until(cluster::objects, List::isEmpty);
    }

    private Job start(Map<String, String> options) {
        return cluster.startJob("job-" + ++jobsStarted, options);
    }

    /** The pods that have run this stage. */
    private static List<String> awaitStage(Path folder, String stage) {
        Path started = folder.resolve(stage + ".started");
        await("the " + stage + " stage")
                .until(() -> Files.exists(started) && Files.size(started) > 0);
        return Disk.read(started).lines().toList();
    }

    private List<Pod> otherPods() {
        return cluster.admittedPods().stream()
                .filter(pod -> !pod.getMetadata().getUid().equals(bystanderPod))
                .toList();
    }

    private void assertBystanderIsUntouched() {
        bystander.awaitProgress();
        assertThat(bystander.restarts()).isZero();
        assertThat(FlinkCluster.uids(cluster.podsOf(bystander))).containsExactly(bystanderPod);
    }
}

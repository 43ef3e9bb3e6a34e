package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static dev.flinkpool.e2e.Patience.letPass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.demo.CountingTask;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.pod.Marks;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Evictions at bad moments, with the default scheduler and two TaskManagers packed on one node. */
class HardDrainsIT extends OneJobScenario {
    /**
     * The kubelet gives any process 2 s after the grace period, and kubectl polls once a second.
     */
    private static final Duration KUBELET_SLACK = Duration.ofSeconds(5);

    @BeforeAll
    void submit() {
        start(
                Submission.application("hard")
                        .workload("replicaset")
                        .set("execution.checkpointing.timeout", "8s"));
        job.checkpoint();
    }

    @Test
    @Order(1)
    void drainsUnderThePlatformsOwnDisruptionBudget() {
        assertThat(cluster.nodesOf(job)).hasSize(1);
        String node = cluster.nodeOf(aTaskManager());
        cluster.kubectl(
                "create",
                "pdb",
                "platform",
                "--selector=component=taskmanager",
                "--max-unavailable=1");
        await("the budget to allow one eviction")
                .until(
                        () ->
                                cluster.kubectl(
                                                "get",
                                                "pdb",
                                                "platform",
                                                "-o",
                                                "jsonpath={.status.disruptionsAllowed}")
                                        .equals("1"));
        Episode episode = episode();

        Duration drain = nodes().drain(node);

        cluster.kubectl("delete", "pdb", "platform");
        awaitRecovery(2);
        assertThat(drain).isLessThan(PROMPTLY.multipliedBy(2));
        assertThat(episode.reports(Reason.HANDOVER_COMPLETED)).isNotEmpty();
        assertThat(cluster.nodesOf(job)).doesNotContain(node);
    }

    @Test
    @Order(2)
    @Tag("matrix")
    void keepsWorkingWhileReplacementsWaitNinetySecondsForANode() {
        assertThat(cluster.nodesOf(job)).hasSize(1);
        Episode episode = episode();
        nodes().leaveNoRoom();

        CompletableFuture<Duration> drain = nodes().startDrain(cluster.nodeOf(aTaskManager()));
        letPass(Duration.ofSeconds(90));

        job.awaitProgress();
        assertThat(drain).isNotDone();
        assertThat(episode.restarts()).isZero();
        assertThat(episode.outage()).isLessThan(Duration.ofSeconds(5));
        assertThat(episode.reports(Reason.UNSCHEDULABLE)).isNotEmpty();
        long lastCheckpoint = job.checkpoints().at("/latest/completed/trigger_timestamp").asLong();
        assertThat(Instant.ofEpochMilli(lastCheckpoint))
                .as("at first notice")
                .isAfter(episode.start());

        nodes().makeRoom();

        drain.join();
        awaitRecovery(2);
        assertHandedOver(episode);
    }

    @Test
    @Order(3)
    void handsOverWithinAGraceOfThirtySeconds() {
        Episode episode = deleteATaskManager(30, () -> {});

        assertHandedOver(episode);
    }

    @Test
    @Order(4)
    void failsOverPlainlyWithNoGrace() {
        Episode episode = deleteATaskManager(0, () -> {});

        assertThat(episode.reports(Reason.HANDOVER_COMPLETED)).isEmpty();
        assertThat(episode.restarts()).isPositive();
    }

    @Test
    @Order(5)
    @Tag("matrix")
    void checkpointsThatExpireDuringTheGraceCostNoRestartOfTheirOwn() {
        job.startFault(CountingTask.STALL_CHECKPOINTS_FILE);

        Episode episode =
                deleteATaskManager(20, () -> job.endFault(CountingTask.STALL_CHECKPOINTS_FILE));

        assertThat(episode.reports(Reason.HANDOVER_NO_CHECKPOINT))
                .singleElement()
                .asString()
                .contains("expired");
        assertThat(episode.restarts()).isOne();
        assertThat(episode.reports(Reason.PLANNED_RESTART)).hasSize(1);
    }

    @Test
    @Order(6)
    void fallsBackWhenThereIsNoRoomForAStandby() {
        nodes().leaveNoRoom();

        // The first standby keeps off its leaver's node, and is made again without that rule.
        Episode episode = deleteATaskManager(8, 2, nodes()::makeRoom);

        assertThat(episode.reports(Reason.HANDOVER_NO_STANDBY)).hasSize(1);
    }

    @Test
    @Order(7)
    @Tag("matrix")
    void drainsWhileEveryTaskManagerCrashes() {
        List<String> first = admittedUids();
        Episode episode = episode();
        job.startFault(CountingTask.CRASH_FILE);
        awaitReport(episode, Reason.WORKER_DIED, "");
        String node =
                await("a replacement on a node")
                        .until(
                                () ->
                                        cluster.admittedPods().stream()
                                                .filter(
                                                        pod ->
                                                                !first.contains(
                                                                        pod.getMetadata().getUid()))
                                                .findFirst()
                                                .orElseThrow()
                                                .getSpec()
                                                .getNodeName(),
                                name -> name != null);

        Duration drain = nodes().drain(node);

        await("replacements to crash too")
                .until(() -> episode.reports(Reason.WORKER_DIED).size() > first.size());
        job.endFault(CountingTask.CRASH_FILE);
        awaitRecovery(2);
        assertThat(drain).isLessThan(PROMPTLY);
    }

    @Test
    @Order(8)
    @Tag("matrix")
    void drainsWhileTheJobManagerIsDown() {
        String node = cluster.nodeOf(aTaskManager());
        cluster.stopJobManager();

        Duration drain = nodes().drain(node);

        cluster.startJobManager();
        awaitRecovery(2);
        assertThat(drain).isLessThan(PROMPTLY);
        assertThat(cluster.nodesOf(job)).doesNotContain(node);
    }

    @Test
    @Order(9)
    void aFailoverBeforeTheStandbyStartsLeavesNoStandbyAndNoHeldPod() {
        String leaver = aTaskManager();
        Episode episode = episode();
        nodes().leaveNoRoom();
        cluster.kubectl("delete", "pod", leaver, "--wait=false");
        awaitReport(episode, Reason.HANDOVER_WAITING, "until the standbys");

        cluster.stopJobManager();
        nodes().makeRoom();
        cluster.startJobManager();

        awaitRecovery(2);
        assertThat(cluster.pod(leaver)).isNull();
    }

    @Test
    @Order(20)
    void handsOverTaskManagersThatTheAgentCouldNotReach() {
        cluster.kubectl("create", "quota", "no-maps", "--hard=count/configmaps=0");
        await("the quota to apply")
                .until(
                        () ->
                                cluster.kubectl(
                                                "get",
                                                "quota",
                                                "no-maps",
                                                "-o",
                                                "jsonpath={.status.used}")
                                        .contains("configmaps"));
        cluster.kubectl("delete", "configmap", "--selector=" + Marks.AGENT_LABEL);
        // A kubelet keeps the map while one of its pods mounts it.
        cluster.nodesOf(job).forEach(nodes()::cordon);
        List<String> before = job.taskManagers();
        deleteATaskManager(60, () -> {});
        String without =
                job.taskManagers().stream()
                        .filter(name -> !before.contains(name))
                        .findFirst()
                        .orElseThrow();
        assertThat(cluster.kubectl("logs", without)).doesNotContain("flink-k8s-pool agent");
        assertThat(cluster.kubectl("logs", before.get(1))).contains("flink-k8s-pool agent");
        Episode episode = episode();

        cluster.kubectl("delete", "pod", without);

        awaitRecovery(2);
        assertHandedOver(episode);
    }

    /** Checks that the pod is gone by its deadline, and that exactly one other takes its place. */
    private Episode deleteATaskManager(int graceSeconds, Runnable onceGone) {
        return deleteATaskManager(graceSeconds, 1, onceGone);
    }

    private Episode deleteATaskManager(int graceSeconds, int newPods, Runnable onceGone) {
        List<String> before = job.taskManagers();
        Episode episode = episode();
        try (PodWatch watch = new PodWatch(cluster)) {
            Instant start = Instant.now();
            cluster.kubectl(
                    "delete",
                    "pod",
                    before.get(0),
                    "--grace-period=" + graceSeconds,
                    "--force=" + (graceSeconds == 0));
            Duration held = Duration.between(start, Instant.now());
            onceGone.run();

            await("the old TaskManager to leave")
                    .until(() -> !job.taskManagers().contains(before.get(0)));
            awaitRecovery(2);
            assertThat(held).isLessThan(KUBELET_SLACK.plusSeconds(graceSeconds));
            assertThat(watch.everAdmitted()).hasSize(before.size() + newPods);
        }
        return episode;
    }
}

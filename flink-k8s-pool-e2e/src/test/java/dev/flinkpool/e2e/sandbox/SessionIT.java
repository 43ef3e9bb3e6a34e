package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.plan.Reason;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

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

    static Stream<Arguments> protectsAJobThatWouldLoseWork() {
        return Stream.of(
                Arguments.of("checkpointing off", Map.of()),
                Arguments.of("batch job", Map.of("execution.runtime-mode", "BATCH")));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    @Order(6)
    void protectsAJobThatWouldLoseWork(String reason, Map<String, String> options) {
        Job job = start(options);
        try {
            cluster.awaitTaskManagers(2);
            Autoscalers.awaitProtected(this::otherPods, reason);
        } finally {
            job.cancel();
        }

        Autoscalers.awaitFree(this::otherPods, "idle");
    }

    @Test
    @Order(7)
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
    @Order(8)
    void deletionLeavesNothing() {
        cluster.delete();

        await("the session's objects to go").until(cluster::objects, List::isEmpty);
    }

    private Job start(Map<String, String> options) {
        return cluster.startJob("job-" + ++jobsStarted, options);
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

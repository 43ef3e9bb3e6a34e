package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.demo.CountingTask;
import dev.flinkpool.demo.DemoJob;
import dev.flinkpool.plan.Reason;
import java.time.Duration;
import java.util.List;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A JobManager's handover when things go wrong, with the adaptive scheduler. */
@Tag("matrix")
class JobManagerFaultsIT extends OneJobScenario {
    private static final String NO_ROOM_FOR_TASK_MANAGERS = "sandbox/full";

    enum Phase {
        STARTING,
        CHECKPOINTING,
        CUTTING_OVER
    }

    @BeforeAll
    void submit() {
        start(
                Submission.application("leader-faults")
                        .workload("deployment")
                        .jar(Submission.Jar.FROM_CONFIG_MAP)
                        .set("jobmanager.scheduler", "adaptive")
                        .set(
                                "kubernetes.jobmanager.tolerations",
                                "operator:Exists,key:" + NO_ROOM_FOR_TASK_MANAGERS)
                        .set("kubernetes.pool.eviction.min-interval", "10min"));
        job.checkpoint();
    }

    @Test
    @Order(1)
    void aHeldTaskManagerAndItsStandbyCarryOverToTheNextLeader() {
        String leaver = aTaskManager();
        Episode episode = episode();
        Nodes.ALL.forEach(node -> nodes().taint(node, NO_ROOM_FOR_TASK_MANAGERS, "NoSchedule"));
        cluster.kubectl("delete", "pod", "--wait=false", leaver);
        awaitReport(episode, Reason.UNSCHEDULABLE, "taint");
        List<String> withTheStandby = admittedUids();

        cluster.kubectl("delete", "pod", "--grace-period=25", jobManager());
        awaitReport(episode, Reason.HANDOVER_COMPLETED, "Handed over the JobManager after");
        job.awaitProgress();
        assertThat(job.taskManagers()).contains(leaver);

        nodes().makeRoom();

        awaitReport(episode, Reason.HANDOVER_COMPLETED, "Handed over " + leaver);
        awaitRecovery(2);
        assertThat(admittedUids()).isSubsetOf(withTheStandby);
        assertThat(episode.replayed()).isLessThan(2 * DemoJob.DEFAULT_RATE);
    }

    @Test
    @Order(2)
    void withNoRoomForASuccessorItTakesACheckpointAndGoesInTime() {
        Episode episode = episode();
        nodes().leaveNoRoom();

        cluster.kubectl("delete", "pod", "--grace-period=12", jobManager());

        nodes().makeRoom();
        awaitRecovery(2);
        await("the next leader's report")
                .untilAsserted(
                        () ->
                                assertThat(cluster.logOf(jobManager()))
                                        .containsPattern(
                                                "HandoverNoStandby.*no other JobManager started in time"));
        await("its metric")
                .until(
                        () ->
                                cluster.rest()
                                                .get(
                                                        "jobmanager/metrics?get=k8sPool.outcome.noStandby.handovers")
                                                .at("/0/value")
                                                .asInt()
                                        == 1);
        FlinkPoolCommand command = new FlinkPoolCommand(Submission.FLINK_2, cluster.name());
        await("its status")
                .untilAsserted(
                        () ->
                                assertThat(command.run("status").out())
                                        .containsPattern(
                                                "(?s)noStandby +[0-9.]+ s .*JobManager.* completed .* completed "));
        assertThat(episode.replayed()).isLessThan(2 * DemoJob.DEFAULT_RATE);
    }

    @Order(3)
    @ParameterizedTest
    @CsvSource({
        "STARTING, old",
        "STARTING, new",
        "CHECKPOINTING, old",
        "CHECKPOINTING, new",
        "CUTTING_OVER, old",
        "CUTTING_OVER, new"
    })
    void killingEitherJobManagerEndsInAFailover(Phase phase, String victim) {
        String old = jobManager();
        Episode episode = episode();
        if (phase == Phase.CHECKPOINTING) {
            job.startFault(CountingTask.STALL_CHECKPOINTS_FILE);
        }
        cluster.kubectl("delete", "pod", "--wait=false", old);
        String next = cluster.awaitSuccessor();
        Runnable kill = cluster.killer(victim.equals("old") ? old : next);
        switch (phase) {
            case STARTING -> awaitReport(episode, Reason.HANDOVER_WAITING, "another JobManager");
            case CHECKPOINTING -> awaitReport(episode, Reason.HANDOVER_WAITING, "a checkpoint");
            default ->
                    await("the cutover")
                            .pollInterval(Duration.ofMillis(10))
                            .until(
                                    () ->
                                            cluster.logOf(old)
                                                    .contains("Cutting over the JobManager"));
        }

        kill.run();

        if (phase == Phase.CHECKPOINTING) {
            job.endFault(CountingTask.STALL_CHECKPOINTS_FILE);
        }
        await("one JobManager")
                .until(() -> FlinkCluster.names(cluster.jobManagerPods()).equals(List.of(next)));
        awaitRecovery(2);
        await("the next leader's report")
                .untilAsserted(
                        () ->
                                assertThat(cluster.logOf(next))
                                        .containsPattern(
                                                "\\[(Handover(Completed|No[A-Za-z]+)|HoldEndedEarly)].*the JobManager"));
        job.checkpoint();
    }

    @Test
    @Order(4)
    void aStandbyJobManagerIsFreeAndTakesOverWhereNoOtherCanStart() {
        String leader = jobManager();
        cluster.kubectl("delete", "pod", aTaskManager());
        awaitRecovery(2);
        cluster.kubectl("scale", "deployment", cluster.name(), "--replicas=2");
        Pod standby = await("a second pod").until(() -> othersThan(leader).get(0), pod -> true);
        String next = standby.getMetadata().getName();
        await("its warm-up").until(() -> cluster.logOf(next).contains("ready to lead"));
        Autoscalers.awaitFree(() -> List.of(cluster.pod(next)), "not the leading JobManager");
        Autoscalers.awaitProtected(() -> List.of(cluster.pod(leader)), "moved recently");
        Episode episode = episode();
        nodes().leaveNoRoom();

        cluster.kubectl("delete", "pod", leader);

        awaitReport(episode, Reason.HANDOVER_COMPLETED, "Handed over the JobManager");
        awaitRecovery(2);
        assertThat(cluster.logOf(next)).contains("Handed over the JobManager");
        Autoscalers.awaitProtected(() -> List.of(cluster.pod(next)), "moved recently");
    }

    private String jobManager() {
        return cluster.jobManagerPod().getMetadata().getName();
    }

    private List<Pod> othersThan(String leader) {
        return cluster.jobManagerPods().stream()
                .filter(pod -> !pod.getMetadata().getName().equals(leader))
                .toList();
    }
}

package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static dev.flinkpool.e2e.Patience.letPass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.demo.DemoJob;
import dev.flinkpool.plan.Reason;
import java.time.Duration;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A successor takes over, though something stands in its way. */
@Tag("matrix")
class SuccessorsIT extends OneJobScenario {
    @BeforeAll
    void submit() {
        start(
                Submission.application("successors")
                        .workload("replicaset")
                        .jar(Submission.Jar.FROM_CONFIG_MAP)
                        .set("slotmanager.number-of-slots.max", 2));
        job.checkpoint();
    }

    @Test
    @Order(1)
    void aStandbyTakesOverAtTheLimitOfSlots() {
        Episode episode = episode();

        try (PodWatch watch = new PodWatch(cluster)) {
            cluster.kubectl("delete", "pod", aTaskManager());
            awaitRecovery(2);

            assertThat(watch.everAdmitted()).hasSize(3);
        }
        assertHandedOver(episode);
    }

    @Test
    @Order(2)
    void theLeaderWaitsThroughCallsThatTheApiServerRefuses() {
        String granted = cluster.kubectl("get", "rolebindings", "-o", "yaml");
        Episode episode = episode();
        String old = cluster.evictJobManager();
        awaitReport(episode, Reason.HANDOVER_WAITING, "another JobManager");

        cluster.kubectl("delete", "rolebindings", "--all");
        letPass(Duration.ofSeconds(1));
        Sandbox.shared().apply(cluster.name(), granted);

        assertTookOver(episode, old);
    }

    @Test
    @Order(3)
    void theLeaderWaitsForASlowSuccessorWhoseMainIsNoPartOfThePause() {
        cluster.delayJobManagers(25);
        job.startFault(DemoJob.SLOW_MAIN_FILE, 30);
        Episode episode = episode();

        try {
            assertTookOver(episode, cluster.evictJobManager());
        } finally {
            cluster.delayJobManagers(0);
            job.endFault(DemoJob.SLOW_MAIN_FILE);
        }
    }

    @Test
    @Order(4)
    void theLeaderDoesNotResignToAStandbyThatLeavesToo() {
        String leader = cluster.jobManagerPod().getMetadata().getName();
        cluster.kubectl("scale", "deployment", cluster.name(), "--replicas=2");
        String standby =
                await("a second pod")
                        .until(
                                () ->
                                        FlinkCluster.names(cluster.jobManagerPods()).stream()
                                                .filter(pod -> !pod.equals(leader))
                                                .findAny()
                                                .orElseThrow(),
                                pod -> cluster.logOf(pod).contains("ready to lead"));
        Episode episode = episode();

        cluster.evict(standby, leader);

        assertTookOver(episode, leader);
    }

    private void assertTookOver(Episode episode, String old) {
        await("the old JobManager to go").until(() -> cluster.pod(old) == null);
        awaitRecovery(2);
        await("the outcome")
                .atMost(Duration.ofSeconds(10))
                .failFast(() -> assertThat(episode.outage()).isLessThan(Duration.ofSeconds(8)))
                .until(() -> !episode.reports(Reason.HANDOVER_COMPLETED).isEmpty());
    }
}

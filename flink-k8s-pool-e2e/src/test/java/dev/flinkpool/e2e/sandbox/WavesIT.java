package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static dev.flinkpool.e2e.Patience.letPass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.demo.DemoJob;
import dev.flinkpool.plan.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Three TaskManagers on three nodes, with the default scheduler and the right to read nodes. */
class WavesIT extends OneJobScenario {
    private static final Duration MIN_INTERVAL = Duration.ofSeconds(45);
    private static final List<String> WORKER_NODES = List.of("node-2", "node-3", "node-4");

    @BeforeAll
    void submit() {
        start(
                Submission.application("waves")
                        .workload("replicaset")
                        .roles("replicaset", "nodes")
                        .set("parallelism.default", 3)
                        .set("kubernetes.pool.affinity.mode", "spread")
                        .set(
                                "kubernetes.pool.eviction.min-interval",
                                MIN_INTERVAL.toSeconds() + "s"));
        job.checkpoint();
        assertThat(cluster.nodesOf(job)).isEqualTo(WORKER_NODES);
    }

    @Test
    @Order(1)
    void aCordonOrASoftTaintAloneMovesNothing() {
        List<String> before = admittedUids();
        Episode episode = episode();

        nodes().cordon("node-2");
        nodes().taint("node-3", Autoscalers.CANDIDATE_TAINT, "PreferNoSchedule");
        letPass(Duration.ofSeconds(5));

        assertThat(episode.restarts()).isZero();
        assertThat(episode.reports(Reason.HANDOVER_STARTED)).isEmpty();
        assertThat(admittedUids()).isEqualTo(before);
    }

    @Test
    @Order(2)
    void threeCordonedNodesDrainedInTurnCostOneRestart() {
        Autoscalers.awaitFree(cluster::admittedPods, "can be handed over");
        Episode episode = episode();

        WORKER_NODES.forEach(nodes()::cordon);
        WORKER_NODES.forEach(nodes()::drain);

        awaitRecovery(3);
        assertHandedOver(episode);
        assertThat(cluster.nodesOf(job)).containsExactly(Nodes.JOB_MANAGER_NODE);
    }

    @Test
    @Order(3)
    @Tag("matrix")
    void anEagerAutoscalerWaitsOutTheIntervalEvenAcrossAFailover() {
        Instant moved = lastRestart();
        Autoscalers.awaitProtected(cluster::admittedPods, "moved recently");

        cluster.replaceJobManager();
        await("an autoscaler to get its way")
                .until(() -> cluster.admittedPods().stream().anyMatch(WavesIT::mayBeEvicted));
        Duration waited = Duration.between(moved, Instant.now());

        // The pod records the move to the second, and the restart comes just after it.
        assertThat(waited).isGreaterThan(MIN_INTERVAL.minusSeconds(3));
        awaitRecovery(3);
        Autoscalers.awaitFree(cluster::admittedPods, "can be handed over");
    }

    @Test
    @Order(4)
    @Tag("matrix")
    void aSpotNoticeWithNoRoomGetsItsLastCheckpointJustInTime() {
        String node = cluster.nodeOf(aTaskManager());
        Episode episode = episode();
        nodes().leaveNoRoom();

        nodes().label(node, "cloud.google.com/gke-spot", "true");
        nodes().taint(node, "cloud.google.com/impending-node-termination", "NoSchedule");

        Supplier<List<Pod>> doomed =
                () ->
                        cluster.admittedPods().stream()
                                .filter(pod -> node.equals(pod.getSpec().getNodeName()))
                                .toList();
        Autoscalers.awaitFree(doomed, "its machine is about to end");
        Autoscalers.awaitFree(cluster::jobManagerPods, "its machine is about to end");
        await("the TaskManagers to leave").until(doomed::get, List::isEmpty);
        Duration stayed = Duration.between(episode.start(), Instant.now());
        nodes().makeRoom();
        awaitRecovery(3);
        System.out.printf(
                "A 30 s notice: gone after %d ms, %d records replayed.%n",
                stayed.toMillis(), episode.replayed());
        assertThat(stayed).isBetween(Duration.ofSeconds(20), Duration.ofSeconds(30));
        assertThat(episode.replayed()).isLessThan(5 * DemoJob.DEFAULT_RATE);
        assertThat(episode.reports(Reason.HANDOVER_NO_STANDBY)).hasSize(1);
    }

    private Instant lastRestart() {
        return Instant.ofEpochMilli(job.details().at("/timestamps/RESTARTING").asLong());
    }

    private static boolean mayBeEvicted(Pod pod) {
        return Autoscalers.clusterAutoscalerMayEvict(pod) || Autoscalers.karpenterMayEvict(pod);
    }
}

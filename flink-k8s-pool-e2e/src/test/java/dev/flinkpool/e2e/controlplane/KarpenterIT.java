package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.e2e.sandbox.Autoscalers;
import dev.flinkpool.plan.JobState;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.EventBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.Resource;

/**
 * Karpenter's steps in its own order, on spot and on-demand nodes, for jobs with and without
 * checkpoints.
 */
@ControlPlaneTest
class KarpenterIT {
    private enum Disruption {
        EXPIRY,
        DRIFT,
        CONSOLIDATION,
        INTERRUPTION
    }

    private record Cell(
            Disruption disruption, String capacity, JobState job, String worker, String node) {
        /** The other interruptions, such as maintenance, have no deadline. */
        boolean machineEnds() {
            return disruption == Disruption.INTERRUPTION && capacity.equals("spot");
        }
    }

    @EachKind(Kind.REPLICASET)
    void autoProtectsOnlyWhatWouldLoseWork(FlinkCluster cluster) throws Exception {
        play(cluster, "auto", Set.of(JobState.NO_CHECKPOINTING));
    }

    @EachKind(Kind.STATEFULSET)
    void blockProtectsEverything(FlinkCluster cluster) throws Exception {
        play(cluster, "block", Set.of(JobState.NO_CHECKPOINTING, JobState.MOVABLE));
    }

    @EachKind(Kind.DEPLOYMENT)
    void allowProtectsNothing(FlinkCluster cluster) throws Exception {
        play(cluster, "allow", Set.of());
    }

    @EachKind(Kind.REPLICASET)
    void noneProtectsNothing(FlinkCluster cluster) throws Exception {
        play(cluster, "none", Set.of());
    }

    private static void play(FlinkCluster cluster, String policy, Set<JobState> guarded)
            throws Exception {
        cluster.allowReadingNodes();
        List<Cell> cells = new ArrayList<>();
        try (BusyCluster busy =
                new BusyCluster(cluster.set("kubernetes.pool.eviction.policy", policy))) {
            IntStream.range(0, 16).forEach(i -> cluster.addNode("n" + i, 1));
            Iterator<String> workers = busy.flink.acquire(16).iterator();
            for (Disruption disruption : Disruption.values()) {
                for (String capacity : List.of("spot", "on-demand")) {
                    for (JobState job : List.of(JobState.MOVABLE, JobState.NO_CHECKPOINTING)) {
                        String worker = workers.next();
                        busy.job.enter(worker, job);
                        cells.add(
                                new Cell(
                                        disruption, capacity, job, worker, cluster.nodeOf(worker)));
                    }
                }
            }
            for (Cell cell : cells) {
                eventually()
                        .until(
                                () ->
                                        Autoscalers.karpenterMayEvict(cluster.pod(cell.worker))
                                                != guarded.contains(cell.job));
                disrupt(cluster, cell);
            }
            for (Cell cell : cells) {
                check(cluster, busy, cell, guarded.contains(cell.job));
            }
            assertThat(busy.flink.deaths()).isEmpty();
            // It launches a node only for a pod that names none.
            assertThat(cluster.pods())
                    .allSatisfy(
                            pod ->
                                    assertThat(pod.getSpec().getAffinity().getNodeAffinity())
                                            .isNull());
        } finally {
            cells.forEach(
                    cell ->
                            cluster.client()
                                    .nodes()
                                    .withName(cell.node)
                                    .patch(
                                            BusyCluster.MERGE,
                                            "{\"metadata\": {\"finalizers\": null}}"));
        }
    }

    private static void check(FlinkCluster cluster, BusyCluster busy, Cell cell, boolean guarded)
            throws IOException {
        if (guarded && !cell.machineEnds()) {
            eventually()
                    .untilAsserted(
                            () ->
                                    assertThat(Autoscalers.reason(cluster.pod(cell.worker)))
                                            .as("%s", cell)
                                            .matches(
                                                    "Protected: .+\\. Its node is being deleted, and waits .*"));
            assertThat(Autoscalers.karpenterMayEvict(cluster.pod(cell.worker))).isFalse();
            assertThat(cluster.log().lines("Holding " + cell.worker + " ")).isEmpty();
            return;
        }
        eventually().until(() -> Autoscalers.karpenterMayEvict(cluster.pod(cell.worker)));
        if (cell.machineEnds()) {
            assertThat(busy.awaitHold(cell.worker))
                    .as("%s", cell)
                    .isBetween(Duration.ofSeconds(90), Duration.ofSeconds(120));
        } else {
            assertThat(cluster.log().lines("Holding " + cell.worker + " "))
                    .as("%s", cell)
                    .isEmpty();
            busy.evict(cell.worker);
            assertThat(busy.awaitHold(cell.worker))
                    .as("%s", cell)
                    .isGreaterThan(Duration.ofSeconds(280));
        }
    }

    private static void disrupt(FlinkCluster cluster, Cell cell) {
        Resource<Node> node = cluster.client().nodes().withName(cell.node);
        String uid =
                FlinkCluster.uid(
                        node.patch(
                                BusyCluster.MERGE,
                                """
                {"metadata": {"finalizers": ["karpenter.sh/termination"], "labels": {"karpenter.sh/capacity-type": "%s"}},
                 "spec": {"providerID": "aws:///zone/%s"}}
                """
                                        .formatted(cell.capacity, cell.node)));
        if (cell.machineEnds()) {
            cluster.client()
                    .v1()
                    .events()
                    .inNamespace("default")
                    .resource(
                            new EventBuilder()
                                    .withNewMetadata()
                                    .withName(cell.node)
                                    .endMetadata()
                                    .withNewInvolvedObject()
                                    .withKind("Node")
                                    .withName(cell.node)
                                    .withUid(uid)
                                    .endInvolvedObject()
                                    .withReason("SpotInterrupted")
                                    .withFirstTimestamp(
                                            Instant.now()
                                                    .truncatedTo(ChronoUnit.SECONDS)
                                                    .toString())
                                    .build())
                    .create();
        }
        if (cell.disruption == Disruption.DRIFT || cell.disruption == Disruption.CONSOLIDATION) {
            cluster.taint(cell.node, "karpenter.sh/disrupted");
            node.delete();
        } else {
            node.delete();
            cluster.taint(cell.node, "karpenter.sh/disrupted");
        }
    }
}

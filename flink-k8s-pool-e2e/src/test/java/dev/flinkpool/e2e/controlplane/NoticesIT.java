package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static dev.flinkpool.e2e.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.e2e.sandbox.Autoscalers;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeBuilder;

/** Machines that end with a notice, and with none. */
@ControlPlaneTest
class NoticesIT {
    @EachKind(Kind.REPLICASET)
    void aksConditionAndTheUsersTaintGiveADeadline(FlinkCluster cluster) throws Exception {
        List.of("a", "b").forEach(name -> cluster.addNode(name, 1));
        cluster.allowReadingNodes();
        try (BusyCluster busy =
                new BusyCluster(
                        cluster.set(
                                "kubernetes.pool.handover.notices", "example.com/ending: 90 s"))) {
            List<String> workers = busy.run(2);

            cluster.taint(cluster.nodeOf(workers.get(0)), "example.com/ending");
            assertThat(busy.awaitHold(workers.get(0)))
                    .isBetween(Duration.ofSeconds(80), Duration.ofSeconds(90));

            cluster.client()
                    .nodes()
                    .withName(cluster.nodeOf(workers.get(1)))
                    .editStatus(
                            node ->
                                    new NodeBuilder(node)
                                            .editStatus()
                                            .addNewCondition()
                                            .withType("PreemptionScheduled")
                                            .withStatus("True")
                                            .withMessage("Preempt Scheduled: soon.")
                                            .endCondition()
                                            .endStatus()
                                            .build());
            assertThat(busy.awaitHold(workers.get(1)))
                    .isBetween(Duration.ofSeconds(20), Duration.ofSeconds(30));
        }
    }

    @EachKind(Kind.REPLICASET)
    void aHoldOnASpotNodeWithNoNoticeKeepsCheckpointing(FlinkCluster cluster) throws Exception {
        cluster.addNode("spot", 1, Map.of("eks.amazonaws.com/capacityType", "SPOT"));
        cluster.allowReadingNodes();
        try (BusyCluster busy = new BusyCluster(cluster)) {
            busy.evict(busy.run(1).get(0));

            eventually().until(() -> busy.job.checkpoints() >= 3);
            assertThat(busy.flink.deaths()).isEmpty();
        }
    }

    @EachKind(Kind.DEPLOYMENT)
    void theOperatorsAutoscalerGetsItsWindowWithNoSetting(FlinkCluster cluster) throws Exception {
        cluster.addNode("a", 2);
        cluster.jobManager()
                .patch(
                        BusyCluster.MERGE,
                        """
        {"metadata": {"ownerReferences": [{"apiVersion": "flink.apache.org/v1beta1", "kind": "FlinkDeployment", "name": "orders", "uid": "1"}]}}
        """);
        cluster.create(
                """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: autoscaler-orders}
        data: {collectedMetrics: x}
        """);
        try (BusyCluster busy =
                new BusyCluster(cluster.set("kubernetes.pool.eviction.policy", "auto"))) {
            List<String> workers = busy.run(2);

            busy.evict(workers.get(0));

            String reason =
                    throughout(Duration.ofSeconds(2))
                            .until(
                                    () -> Autoscalers.reason(cluster.pod(workers.get(1))),
                                    text -> text.contains("moved recently"));
            assertThat(Instant.parse(reason.replaceAll(".* ", "")))
                    .isAfter(Instant.now().plus(Duration.ofMinutes(20)));
        }
    }
}

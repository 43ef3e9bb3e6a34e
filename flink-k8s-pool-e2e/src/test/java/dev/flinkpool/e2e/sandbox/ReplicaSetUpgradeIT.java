package dev.flinkpool.e2e.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.plan.Reason;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** One TaskManager of two slots in each of two pools. */
class ReplicaSetUpgradeIT extends UpgradeContract {
    @Override
    Submission submission() {
        return Submission.application("upgrade-pools")
                .flink(Submission.FLINK_1)
                .workload("replicaset")
                .set("parallelism.default", 4)
                .set("taskmanager.numberOfTaskSlots", 2)
                .set("kubernetes.pool.node-pools", "first,second")
                .set("kubernetes.pool.node-pool.first.max", 1)
                .set("kubernetes.pool.node-pool.first.node-selector", "kubernetes.io/os=linux")
                .set("kubernetes.pool.node-pool.first.tolerations", "key:spot,operator:Exists")
                .set("kubernetes.pool.node-pool.second.node-selector", "!gpu")
                .set(
                        "kubernetes.pool.node-pool.second.patches",
                        "[{op: add, path: /metadata/labels/site, value: edge}]");
    }

    @Test
    @Order(2)
    void theNextEvictionIsHandedOverToAPodOfTodaysTemplate() {
        assertThat(releasedWorkloads).hasSize(2);
        Pod staying = cluster.podsOf(job).get(1);
        String node = cluster.nodeOf(aTaskManager());
        Episode episode = episode();

        nodes().drain(node);

        awaitRecovery(2);
        awaitReport(episode, Reason.HANDOVER_COMPLETED, "");
        assertHandedOver(episode);
        assertThat(cluster.nodesOf(job)).doesNotContain(node);
        assertThat(admittedUids()).contains(staying.getMetadata().getUid());
        assertThat(cluster.podsOf(job))
                .filteredOn(pod -> !releasedWorkloads.contains(workloadOf(pod)))
                .hasSize(1);
    }
}

package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.controlplane.FlinkCluster.MAIN_CONTAINER;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;

/** What counts as a worker's death, and what becomes of its pod. */
@ControlPlaneTest
class DeathsIT {
    @EachKind
    void aRestartOfTheMainContainerIsOneDeathWithItsReason(FlinkCluster cluster) throws Exception {
        JobManager flink = cluster.startJobManager();
        List<String> workers = flink.acquire(2);

        cluster.kubelet().restart(cluster.pod(workers.get(0)), MAIN_CONTAINER, 137, "OOMKilled");

        cluster.awaitAdmitted(workers.subList(1, 2));
        assertThat(flink.awaitOnlyDeath(workers.get(0))).contains("137", "OOMKilled");
    }

    @EachKind
    void aPodThatTheKubeletFailsIsReportedAndRemoved(FlinkCluster cluster) throws Exception {
        JobManager flink = cluster.startJobManager();
        List<String> workers = flink.acquire(2);
        Pod failed = cluster.pod(workers.get(0));

        cluster.kubelet().fail(failed, "Evicted", "The node was low on resource: memory.");

        cluster.awaitGone(failed);
        cluster.awaitAdmitted(workers.subList(1, 2));
        assertThat(flink.awaitOnlyDeath(workers.get(0))).contains("Evicted", "low on resource");
    }

    @EachKind(Kind.REPLICASET)
    void aCrashingSidecarIsNotTheWorkersDeath(FlinkCluster cluster) throws Exception {
        cluster.addNode("only", 4, Map.of("pool", "main"));
        cluster.set("kubernetes.pool.node-pools", "main")
                .set("kubernetes.pool.node-pool-label", "pool")
                .set(
                        "kubernetes.pool.node-pool.main.patches",
                        "[{op: add, path: /spec/template/spec/containers/0,"
                                + " value: {name: agent, image: agent}}]");
        JobManager flink = cluster.startJobManager();
        List<String> workers = flink.acquire(2);
        assertThat(cluster.pod(workers.get(0)).getSpec().getContainers()).hasSize(2);

        cluster.kubelet().restart(cluster.pod(workers.get(0)), "agent", 1, "Error");
        // Events come in order, so this death shows that the sidecar's restart was seen.
        cluster.kubelet().restart(cluster.pod(workers.get(1)), MAIN_CONTAINER, 1, "Error");

        cluster.awaitAdmitted(workers.subList(0, 1));
        flink.awaitOnlyDeath(workers.get(1));
    }

    /** Flink releases a worker when its heartbeat times out, whether it hangs or its node died. */
    @EachKind
    void aSilentWorkerIsNotHeldAndIsReplacedUnderAnotherName(FlinkCluster cluster)
            throws Exception {
        String dead = cluster.addNode("dead", 1);
        cluster.useOwnNodes();
        JobManager flink =
                cluster.set("kubernetes.pool.handover.enabled", "true").startJobManager();
        String silent = flink.acquire(1).get(0);
        Pod stuck = cluster.pod(silent);
        cluster.addNode("alive", 4);
        cluster.kubelet().powerOff(dead);

        flink.release(silent);
        List<String> replacement = flink.acquire(1);

        assertThat(replacement).doesNotContain(silent);
        cluster.awaitAdmitted(replacement);
        assertThat(stuck.getSpec().getTerminationGracePeriodSeconds()).isGreaterThan(100);
        assertThat(cluster.pod(silent).getMetadata().getDeletionGracePeriodSeconds())
                .isBetween(1L, 30L);

        cluster.kubelet().powerOn(dead);
        cluster.awaitGone(stuck);
        cluster.awaitAdmitted(replacement);
        assertThat(flink.deaths()).noneMatch(JobManager.Death::held);
    }
}

package dev.flinkpool.e2e.pools;

import static dev.flinkpool.e2e.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.e2e.controlplane.ControlPlaneTest;
import dev.flinkpool.e2e.controlplane.EachKind;
import dev.flinkpool.e2e.controlplane.FakeKubelet;
import dev.flinkpool.e2e.controlplane.FlinkCluster;
import dev.flinkpool.e2e.controlplane.JobManager;
import dev.flinkpool.e2e.controlplane.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** Where new TaskManagers go, with the real scheduler deciding who has room. */
@ControlPlaneTest
class SharingIT {
    private static final String CAPACITY_TYPE = "karpenter.sh/capacity-type";

    @EachKind
    void demandSpillsOverWhenSpotRunsOutAndReturnsWithoutMovingAnyone(FlinkCluster cluster)
            throws Exception {
        cluster.useOwnNodes();
        String onDemand = cluster.addNode("on-demand", 10, Map.of(CAPACITY_TYPE, "on-demand"));
        String spot = cluster.addNode("spot-1", 1, Map.of(CAPACITY_TYPE, "spot"));
        Pools pools = Pools.configure(cluster, Manifests.example("spot-and-on-demand"));
        JobManager jobManager =
                cluster.set("kubernetes.pool.spill-over-timeout", "8 s").startJobManager();

        List<String> workers = new ArrayList<>(jobManager.acquire(4));

        assertThat(workers)
                .map(cluster::nodeOf)
                .containsExactlyInAnyOrder(onDemand, onDemand, onDemand, spot);
        cluster.awaitAdmitted(workers);
        pools.awaitPool("spot", "\"wanted\":1", "SpillOver", "Insufficient cpu");

        String moreSpot = cluster.addNode("spot-2", 10, Map.of(CAPACITY_TYPE, "spot"));
        pools.awaitPool("spot", "\"reason\":\"\"");
        workers.addAll(jobManager.acquire(1));

        assertThat(cluster.nodeOf(workers.get(4))).isEqualTo(moreSpot);
        cluster.awaitAdmitted(workers);
        assertThat(jobManager.deaths()).isEmpty();
    }

    @EachKind(Kind.REPLICASET)
    void aMissingImageIsExplainedAndDemandMovesOn(FlinkCluster cluster) throws Exception {
        Pools.configure(
                cluster,
                """
                node-pools: [typo, sound]
                tweak.anywhere: {pool-selector: {}, node-selector: {}}
                node-pool.typo.images.flink-main-container: %s
                """
                        .formatted(FakeKubelet.MISSING_IMAGE));
        JobManager jobManager =
                cluster.set("kubernetes.pool.spill-over-timeout", "8 s").startJobManager();

        List<CompletableFuture<String>> requests = jobManager.requestMany(1);

        cluster.log()
                .awaitLine(
                        "[ImageUnavailable]",
                        "pool 'typo'",
                        FakeKubelet.MISSING_IMAGE,
                        "ImagePullBackOff");
        List<String> workers = JobManager.granted(requests);
        assertThat(Pools.poolOf(cluster.pod(workers.get(0)))).isEqualTo("sound");
        cluster.awaitAdmitted(workers);
    }

    @EachKind(Kind.REPLICASET)
    void demandAboveAllMaximaWaitsWithAReasonUntilOneIsRaised(FlinkCluster cluster)
            throws Exception {
        String limits =
                "node-pools: [a, b]\ntweak.all: {pool-selector: {}, node-selector: {}, max: 1}\n";
        Pools pools = Pools.configure(cluster, limits);
        List<CompletableFuture<String>> requests = cluster.startJobManager().requestMany(3);

        cluster.log().awaitLine("[PoolsFull]", "max");
        eventually().until(() -> requests.stream().filter(Future::isDone).count() == 2);
        pools.awaitStatus("unplaced", "1");
        assertThat(pools.status().get("unplacedReason")).startsWith("PoolsFull");
        assertThat(cluster.admittedPods()).hasSize(2);

        assertThat(pools.edit(limits + "node-pool.b.max: 2")).isEqualTo("Accepted");

        assertThat(JobManager.granted(requests))
                .map(cluster::pod)
                .map(Pools::poolOf)
                .containsExactlyInAnyOrder("a", "b", "b");
        pools.awaitStatus("unplaced", "0");
    }
}

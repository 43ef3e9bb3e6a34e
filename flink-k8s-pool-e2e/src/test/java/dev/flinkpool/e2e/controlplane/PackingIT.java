package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.List;
import java.util.Map;

/**
 * Where packing would do harm. The first node is so large that the scheduler has no other reason to
 * leave it.
 */
@ControlPlaneTest
class PackingIT {
    @EachKind(Kind.REPLICASET)
    void aScaleInKnowsWhichNodesAreMarkedPreferredOrNearlyEmpty(FlinkCluster cluster)
            throws Exception {
        cluster.allowReadingNodes();
        String liked = cluster.addNode("liked", 2, Map.of("cache", "near"));
        String marked = cluster.addNode("marked", 1);
        BusyCluster.patchPods(
                cluster,
                "affinity",
                "{nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 7, preference: {matchExpressions: [{key: cache, operator: Exists}]}}]}}");
        try (BusyCluster busy = new BusyCluster(cluster)) {
            busy.run(3);

            cluster.taint(marked, "DeletionCandidateOfClusterAutoscaler");

            eventually()
                    .untilAsserted(
                            () ->
                                    assertThat(busy.job.standings().values())
                                            .extracting(
                                                    "node", "draining", "affinity", "neighbours")
                                            .containsExactlyInAnyOrder(
                                                    tuple(liked, false, 7, 1),
                                                    tuple(liked, false, 7, 1),
                                                    tuple(marked, true, 0, 0)));
        }
    }

    @EachKind
    void aStandbyLeavesTheNodeThatItsLeaverWasEvictedFrom(FlinkCluster cluster) throws Exception {
        cluster.addNode("a", 100);
        try (BusyCluster busy = new BusyCluster(cluster)) {
            List<String> workers = busy.run(2);
            String other = cluster.addNode("b", 2);

            busy.evict(workers.get(0));

            assertThat(busy.awaitStandby(workers).getSpec().getNodeName()).isEqualTo(other);
        }
    }

    @EachKind(Kind.REPLICASET)
    void withNoOtherRoomItGoesBackAndAsksForNoNode(FlinkCluster cluster) throws Exception {
        String node = cluster.addNode("a", 100);
        try (BusyCluster busy = new BusyCluster(cluster)) {
            List<String> workers = busy.run(2);

            busy.evict(workers.get(0));

            assertThat(busy.awaitStandby(workers).getSpec().getNodeName()).isEqualTo(node);
            assertThat(cluster.log().lines("[Unschedulable]")).isEmpty();
        }
    }

    @EachKind
    void aRedundantTaskManagerPrefersAnotherNode(FlinkCluster cluster) throws Exception {
        assertSpread(cluster.set("slotmanager.redundant-taskmanager-num", "1"));
    }

    @EachKind(Kind.REPLICASET)
    void podsOnTheHostsNetworkAreNotDrawnTogether(FlinkCluster cluster) throws Exception {
        BusyCluster.patchPods(cluster, "hostNetwork", "true", "containers/0/ports", "[]");

        assertSpread(cluster);
    }

    private static void assertSpread(FlinkCluster cluster) throws Exception {
        cluster.addNode("a", 100);
        cluster.addNode("b", 50);
        try (BusyCluster busy = new BusyCluster(cluster)) {
            List<String> workers = List.of(busy.run(1).get(0), busy.run(1).get(0));

            assertThat(workers).map(cluster::nodeOf).doesNotHaveDuplicates();
            // Karpenter would start a node for each pod that has such a preference.
            assertThat(cluster.pod(workers.get(0)).getSpec().getAffinity()).isNull();
        }
    }
}

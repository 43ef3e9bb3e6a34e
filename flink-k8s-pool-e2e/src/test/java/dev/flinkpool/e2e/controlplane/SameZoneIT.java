package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Toleration;

/** The other zones always have the emptier nodes, so the scheduler alone would go there. */
@ControlPlaneTest
class SameZoneIT {
    private static final String SAME_ZONE = "kubernetes.pool.affinity.same-zone";

    @EachKind
    void thePreferredZoneSurvivesAFailoverToAnotherZone(FlinkCluster cluster, ControlPlane plane)
            throws Exception {
        CacheSite site = new CacheSite(cluster);
        cluster.set(SAME_ZONE, "preferred");
        site.addNode("first", "a1", 1);
        JobManager flink = cluster.startJobManager();
        List<String> workers = flink.acquire(1);
        String other = site.addNode("other", "a2", 64);
        try (FlinkCluster neighbour = site.host(new FlinkCluster(plane, Kind.REPLICASET))) {
            neighbour.startJobManager().acquire(4);
            String second = site.addNode("second", "a1", 2);

            flink.stop();
            moveJobManager(cluster, other);
            assertThat(flink.start()).isEqualTo(workers);

            assertThat(site.place(flink, 2)).containsOnly(second);
            assertThat(site.place(flink, 1)).as("once the zone is full").containsOnly(other);
        }
    }

    @EachKind(Kind.REPLICASET)
    void aRequiredZoneIsThatOfTheFirstPodAndIsNeverLeft(FlinkCluster cluster) throws Exception {
        CacheSite site = new CacheSite(cluster);
        cluster.set(SAME_ZONE, "required").set("kubernetes.pool.affinity.mode", "spread");
        site.addNode("first", "a1", 1);
        JobManager flink = cluster.startJobManager();
        flink.acquire(1);
        site.addNode("other", "a2", 64);

        List<CompletableFuture<String>> waiting = flink.requestMany(1);

        cluster.log().awaitLine("[Unschedulable]", "pod affinity");
        assertThat(waiting).noneMatch(Future::isDone);
        String second = site.addNode("second", "a1", 1);
        assertThat(cluster.nodeOf(JobManager.granted(waiting).get(0))).isEqualTo(second);
    }

    @EachKind(Kind.REPLICASET)
    void aRequiredZoneIsTheCachesEvenWhileThatHasNoRoom(FlinkCluster cluster) throws Exception {
        CacheSite site = new CacheSite(cluster).listDataset().grant("nodes");
        cluster.set(SAME_ZONE, "required");
        site.addCacheNode("small-1", "a1", 1);
        site.addCacheNode("small-2", "a1", 1);
        site.addCacheNode("lone", "a2", 64);

        List<CompletableFuture<String>> waiting = cluster.startJobManager().requestMany(2, 2);

        cluster.log().awaitLine("[Unschedulable]", "Insufficient cpu");
        String added = site.addNode("added", "a1", 4);
        assertThat(JobManager.granted(waiting)).map(cluster::nodeOf).containsOnly(added);
    }

    @EachKind(Kind.REPLICASET)
    void aPreferredZoneOutweighsACacheThatMovedUntilItIsFull(FlinkCluster cluster)
            throws Exception {
        CacheSite site = new CacheSite(cluster).listDataset().grant("nodes");
        cluster.set(SAME_ZONE, "preferred");
        String old = site.addCacheNode("old", "a1", 1);
        String beside = site.addNode("beside", "a1", 1);
        String next = site.addNode("next", "b1", 32);
        site.addNode("far", "c1", 64);
        JobManager flink = cluster.startJobManager();
        assertThat(site.place(flink, 1)).containsOnly(old);

        site.cache(old, false);
        site.cache(next, true);
        flink.stop();
        flink.start();

        assertThat(site.place(flink, 1)).containsOnly(beside);
        assertThat(site.place(flink, 1)).containsOnly(next);
    }

    private static void moveJobManager(FlinkCluster cluster, String node) {
        cluster.jobManager()
                .edit(
                        deployment -> {
                            var pod = deployment.getSpec().getTemplate().getSpec();
                            pod.setNodeName(node);
                            pod.setTolerations(
                                    List.of(new Toleration(null, "cluster", "Exists", null, null)));
                            return deployment;
                        });
        eventually()
                .untilAsserted(
                        () ->
                                assertThat(
                                                cluster.client()
                                                        .pods()
                                                        .withLabel("component", "jobmanager")
                                                        .list()
                                                        .getItems())
                                        .map(CacheSite::nodeOf)
                                        .containsExactly(node));
    }
}

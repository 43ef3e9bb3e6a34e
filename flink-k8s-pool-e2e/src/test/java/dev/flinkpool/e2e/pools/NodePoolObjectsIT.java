package dev.flinkpool.e2e.pools;

import static dev.flinkpool.e2e.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpool.e2e.Disk;
import dev.flinkpool.e2e.controlplane.ApiRequest;
import dev.flinkpool.e2e.controlplane.ControlPlaneTest;
import dev.flinkpool.e2e.controlplane.EachKind;
import dev.flinkpool.e2e.controlplane.FlinkCluster;
import dev.flinkpool.e2e.controlplane.JobManager;
import dev.flinkpool.e2e.controlplane.Kind;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeBuilder;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The CRD is the whole control plane's, so the tests that need it missing come first. */
@ControlPlaneTest
@Execution(ExecutionMode.SAME_THREAD)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class NodePoolObjectsIT {
    private static final String RULE =
            "{apiGroups: [\"apps.openyurt.io\"], resources: [nodepools], verbs: [list, watch]}";
    private static final String NO_CRD = "need the CRD nodepools.apps.openyurt.io";

    @Order(1)
    @EachKind(Kind.REPLICASET)
    void aMissingRightOrCrdStopsTheStart(FlinkCluster cluster) throws Exception {
        JobManager jobManager =
                cluster.set("kubernetes.pool.node-pool-selector", "site")
                        .newJobManager(JobManager.POOL_DRIVER);

        assertThatThrownBy(jobManager::start).hasStackTraceContaining(RULE);
        jobManager.stop();
        grantRight(cluster);

        assertThatThrownBy(jobManager::start).hasStackTraceContaining(NO_CRD);
        assertThat(jobManager.proxy().requests(ApiRequest::isWrite)).isEmpty();
    }

    @Order(2)
    @EachKind(Kind.REPLICASET)
    void aSelectorThatIsAddedLiveIsRefusedUntilTheCrdArrives(FlinkCluster cluster)
            throws Exception {
        grantRight(cluster);
        Pools pools = Pools.configure(cluster, "node-pools: [named]");
        cluster.startJobManager();

        assertThat(pools.edit("node-pools: [named]\nnode-pool-selector: late"))
                .contains("Refused", NO_CRD);

        addNodePool(cluster, "found", "{late: 'yes'}", "[]");
        eventually()
                .untilAsserted(() -> assertThat(pools.names()).containsExactly("named", "found"));
    }

    @Order(3)
    @EachKind(Kind.REPLICASET)
    void poolsFollowTheObjectsEvenWhileAnEditIsRefused(FlinkCluster cluster) throws Exception {
        grantRight(cluster);
        addNodePool(cluster, "other", "{type: office}", "[]");
        Pools pools = Pools.configure(cluster, "node-pool-selector: type=shop");
        JobManager jobManager = cluster.startJobManager();
        List<CompletableFuture<String>> requests = jobManager.requestMany(1);
        cluster.log().awaitLine("[PoolsFull]", "no node pool is listed or selected");
        assertThat(pools.edit("node-pool-selector: type in shop")).startsWith("Refused");

        String node = cluster.addNode("north", 4, Map.of(Manifests.NODE_POOL_LABEL, "north"));
        addNodePool(cluster, "north", "{type: shop}", "[]");
        List<String> workers = new ArrayList<>(JobManager.granted(requests));
        assertThat(cluster.nodeOf(workers.get(0))).isEqualTo(node);

        cluster.client()
                .nodes()
                .withName(node)
                .edit(
                        seen ->
                                new NodeBuilder(seen)
                                        .editSpec()
                                        .addNewTaint()
                                        .withKey("shop")
                                        .withValue("north")
                                        .withEffect("NoSchedule")
                                        .endTaint()
                                        .endSpec()
                                        .build());
        requests = jobManager.requestMany(1);
        pools.awaitPool("north", "Unschedulable");
        addNodePool(
                cluster,
                "north",
                "{type: shop}",
                "[{key: shop, value: north, effect: NoSchedule}]");
        workers.addAll(JobManager.granted(requests));

        cluster.awaitAdmitted(workers);
        assertThat(pools.names()).containsExactly("north");
    }

    @Order(4)
    @EachKind(Kind.REPLICASET)
    void anObjectThatTheSettingsDoNotFitIsRefusedByTheNextLeaderToo(FlinkCluster cluster)
            throws Exception {
        grantRight(cluster);
        addNodePool(cluster, "plain", "{lab: 'yes'}", "[]");
        Pools pools =
                Pools.configure(
                        cluster,
                        "node-pool-selector: lab\ntweak.gpu: {pool-selector: gpu, images: {absent: cuda}}");
        JobManager jobManager = cluster.startJobManager();

        addNodePool(cluster, "fast", "{lab: 'yes', gpu: 'yes'}", "[]");

        eventually()
                .untilAsserted(
                        () ->
                                assertThat(pools.status().get("settings"))
                                        .contains("Refused: Pool 'fast'"));
        jobManager.stop();
        jobManager.start();
        jobManager.requestMany(1);
        pools.awaitPool("plain", "\"wanted\":1");
        assertThat(pools.names()).containsExactly("plain");
    }

    private static void addNodePool(
            FlinkCluster cluster, String name, String labels, String taints) {
        cluster.client().resource(Manifests.NODE_POOL_CRD).serverSideApply();
        String nodePool = Manifests.nodePool(name, labels, taints);
        eventually()
                .ignoreExceptions()
                .until(() -> cluster.client().resource(nodePool).serverSideApply() != null);
    }

    private static void grantRight(FlinkCluster cluster) {
        String rbac =
                Disk.read(Path.of("../flink-dist-overlay/src/overlay/pool/rbac/nodepools.yaml"));
        cluster.create(
                rbac.replace("flink-pool-nodepools", "nodepools-" + cluster.namespace())
                        .replace("namespace: default", "namespace: " + cluster.namespace()));
    }
}

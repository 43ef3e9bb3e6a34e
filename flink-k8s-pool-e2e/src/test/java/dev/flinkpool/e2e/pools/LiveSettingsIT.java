package dev.flinkpool.e2e.pools;

import static dev.flinkpool.e2e.Patience.eventually;
import static dev.flinkpool.e2e.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.flinkpool.e2e.controlplane.ApiRequest;
import dev.flinkpool.e2e.controlplane.ControlPlaneTest;
import dev.flinkpool.e2e.controlplane.EachKind;
import dev.flinkpool.e2e.controlplane.FlinkCluster;
import dev.flinkpool.e2e.controlplane.JobManager;
import dev.flinkpool.e2e.controlplane.Kind;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMapBuilder;

/** The ConfigMap of settings and the status. A Deployment's driver has the operator's Role. */
@ControlPlaneTest
class LiveSettingsIT {
    private static final String ANY_NODE =
            "tweak.anywhere: {pool-selector: {}, node-selector: {}}\n";
    private static final Duration A_FEW_WRITE_INTERVALS = Duration.ofSeconds(3);

    @EachKind(Kind.DEPLOYMENT)
    void aBadEditIsRefusedAndTheLastGoodSettingsOutlastAFailover(FlinkCluster cluster)
            throws Exception {
        Pools pools = Pools.configure(cluster, ANY_NODE + "node-pools: [first]");
        JobManager jobManager = cluster.startJobManager();
        assertThat(pools.edit(ANY_NODE + "node-pools: [second]")).isEqualTo("Accepted");

        String verdict =
                pools.edit(ANY_NODE + "node-pools: [third]\nnode-pool.third: {min: 8, max: 4}");

        assertThat(verdict).startsWith("Refused: Pool 'third' has min 8 but max 4");
        cluster.log().awaitLine("[SettingsRefused]", "min 8 but max 4");
        assertThat(poolOfNextWorker(cluster, jobManager)).isEqualTo("second");

        jobManager.stop();
        assertThat(jobManager.start()).hasSize(1);

        assertThat(poolOfNextWorker(cluster, jobManager)).isEqualTo("second");
        pools.awaitPool("second", "\"running\":2");
        assertThat(pools.status()).containsEntry("settings", verdict);
        assertThat(pools.edit(ANY_NODE + "node-pools: [third, second]")).isEqualTo("Accepted");
        assertThat(poolOfNextWorker(cluster, jobManager)).isEqualTo("third");
    }

    @EachKind(Kind.REPLICASET)
    void deepNestingIsRefusedByThisJobManagerAndTheNext(FlinkCluster cluster) throws Exception {
        Pools pools = Pools.configure(cluster, ANY_NODE + "node-pools: [first]");
        JobManager jobManager = cluster.startJobManager();

        assertThat(pools.edit(ANY_NODE + "node-pools: " + "[".repeat(3000)))
                .startsWith("Refused: ")
                .contains("pools.yaml", "the limit is 50 levels");
        jobManager.stop();
        jobManager.start();

        assertThat(poolOfNextWorker(cluster, jobManager)).isEqualTo("first");
        assertThat(pools.edit(ANY_NODE + "node-pools: '" + "[".repeat(3000) + "'"))
                .startsWith("Refused: kubernetes.pool.node-pools is")
                .contains("the limit is 50 levels");
        assertThat(pools.edit(ANY_NODE + "node-pools: [second]")).isEqualTo("Accepted");
        assertThat(poolOfNextWorker(cluster, jobManager)).isEqualTo("second");
    }

    @EachKind
    void aPatchThatOnlyTheApiServerCanFaultIsRefused(FlinkCluster cluster) throws Exception {
        String patch =
                ANY_NODE
                        + "node-pools: [a]\nnode-pool.a.patches: [{op: add, path: /spec/template/spec/%s, value: %s}]";
        Pools pools = Pools.configure(cluster, patch.formatted("dnsPolicy", "Default"));
        JobManager jobManager = cluster.startJobManager();

        assertThat(pools.edit(patch.formatted("dnsPolicy", "Sometimes")))
                .contains(
                        "Refused", "pool 'a'", "kubernetes.pool.node-pool.a.patches", "Sometimes");
        assertThat(pools.edit(patch.formatted("dnsPolcy", "Default")))
                .contains("Refused", "unknown field", "dnsPolcy");

        assertThat(cluster.workloads()).isEmpty();
        assertThat(cluster.pod(jobManager.acquire(1).get(0)).getSpec().getDnsPolicy())
                .isEqualTo("Default");
    }

    @EachKind(Kind.REPLICASET)
    void anUnreadableOrDeletedConfigMapRemovesNoPool(FlinkCluster cluster) throws Exception {
        Pools pools = Pools.configure(cluster, ANY_NODE + "node-pools: [kept]");
        JobManager jobManager = cluster.startJobManager();
        String utf16 =
                Base64.getEncoder()
                        .encodeToString("node-pools: [a]".getBytes(StandardCharsets.UTF_16));

        pools.settings()
                .edit(
                        map ->
                                new ConfigMapBuilder(map)
                                        .withData(Map.of())
                                        .withBinaryData(Map.of("pools.yaml", utf16))
                                        .build());
        cluster.log().awaitLine("[SettingsRefused]", "UTF-8");
        pools.settings().delete();
        cluster.log().awaitLine("[SettingsRefused]", "no such ConfigMap");

        assertThat(poolOfNextWorker(cluster, jobManager)).isEqualTo("kept");
    }

    @EachKind(Kind.REPLICASET)
    void aFirstJobManagerStopsOnBadSettingsBeforeItWritesAnything(FlinkCluster cluster)
            throws Exception {
        JobManager jobManager =
                cluster.set("kubernetes.pool.config-map", "pools")
                        .newJobManager(JobManager.POOL_DRIVER);
        assertThatThrownBy(jobManager::start)
                .hasStackTraceContaining("kubernetes.pool.config-map is 'pools'");
        jobManager.stop();

        Pools.configure(
                cluster,
                "node-pools: [a]\nnode-pool.a.patches: [{op: remove, path: /spec/template/spec/hostname}]");

        assertThatThrownBy(jobManager::start)
                .hasStackTraceContaining("Pool 'a' cannot remove /spec/template/spec/hostname");
        assertThat(jobManager.proxy().requests(ApiRequest::isWrite)).isEmpty();
    }

    @EachKind(Kind.DEPLOYMENT)
    void theStatusIsWrittenOnlyWhenItChangesAndGoesWithTheCluster(FlinkCluster cluster)
            throws Exception {
        Pools pools = Pools.configure(cluster, ANY_NODE + "node-pools: [a, b]\nnode-pool.a.max: 1");
        JobManager jobManager = cluster.startJobManager();
        jobManager.acquire(3);
        pools.awaitPool("a", "\"wanted\":1,\"running\":1,\"pending\":0");
        pools.awaitPool("b", "\"wanted\":2,\"running\":2,\"pending\":0");
        assertThat(pools.status())
                .contains(
                        entry("totalWorkloads", "2"),
                        entry("readyWorkloads", "2"),
                        entry("updatedWorkloads", "2"));

        int calls = configMapCalls(jobManager);
        throughout(A_FEW_WRITE_INTERVALS).until(() -> configMapCalls(jobManager) == calls);

        pools.statusMap().delete();
        jobManager.acquire(1);
        pools.awaitPool("b", "\"running\":3");

        jobManager.stop();
        cluster.jobManager().delete();
        eventually().until(() -> pools.statusMap().get() == null);
    }

    @EachKind(Kind.REPLICASET)
    void aDeposedLeaderLeavesTheStatusToItsSuccessor(FlinkCluster cluster) throws Exception {
        Pools pools = Pools.configure(cluster, ANY_NODE + "node-pools: [a]");
        JobManager deposed = cluster.startJobManager();
        pools.awaitPool("a", "\"wanted\":0");
        String firstVersion = pools.statusMap().get().getMetadata().getResourceVersion();
        JobManager successor = cluster.startJobManager();
        eventually()
                .until(
                        () ->
                                !pools.statusMap()
                                        .get()
                                        .getMetadata()
                                        .getResourceVersion()
                                        .equals(firstVersion));
        successor.acquire(1);
        pools.awaitPool("a", "\"running\":1");

        pools.edit(ANY_NODE + "node-pools: [a, b]");

        // It may try once, with the version that it knew. The conflict tells it of its successor.
        throughout(A_FEW_WRITE_INTERVALS.multipliedBy(2))
                .until(
                        () ->
                                deposed.proxy().requests(call -> call.method().equals("PUT")).size()
                                        == 1);
        pools.awaitPool("a", "\"running\":1");
    }

    @EachKind(Kind.REPLICASET)
    void aUsersConfigMapWithTheStatusNameIsLeftAlone(FlinkCluster cluster) throws Exception {
        cluster.create(
                "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: orders-pool-status}\ndata: {mine: kept}");

        cluster.startJobManager();

        cluster.log().awaitLine("orders-pool-status is not the driver's");
        assertThat(Pools.of(cluster).status()).isEqualTo(Map.of("mine", "kept"));
    }

    private static String poolOfNextWorker(FlinkCluster cluster, JobManager jobManager) {
        return Pools.poolOf(cluster.pod(jobManager.acquire(1).get(0)));
    }

    private static int configMapCalls(JobManager jobManager) {
        return jobManager.proxy().requests(call -> call.resource().equals("configmaps")).size();
    }
}

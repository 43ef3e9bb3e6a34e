package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static dev.flinkpool.e2e.controlplane.CacheSite.ZONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.VolumeMount;

/** Where the real scheduler puts the pods that follow a cache. */
@ControlPlaneTest
class CacheIT {
    private static final String DATASET_KIND =
            """
            apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            metadata: {name: datasets.data.fluid.io}
            spec:
              group: data.fluid.io
              scope: Namespaced
              names: {kind: Dataset, plural: datasets}
              versions:
                - name: v1alpha1
                  served: true
                  storage: true
                  schema:
                    openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
            """;
    private static final String DATASET =
            """
            {"apiVersion": "data.fluid.io/v1alpha1", "kind": "Dataset", "metadata": {"name": "logs"},
             "spec": {"nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [
               {"key": "topology.kubernetes.io/zone", "operator": "In", "values": ["a1"]}]}]}}}}
            """;
    private static final String CLAIM_AND_PROFILE =
            """
            apiVersion: v1
            kind: PersistentVolume
            metadata: {name: %1$s}
            spec: {capacity: {storage: 1Gi}, accessModes: [ReadOnlyMany], hostPath: {path: /logs}}
            ---
            apiVersion: v1
            kind: PersistentVolumeClaim
            metadata:
              name: logs
              labels: {%2$s: "true"}
              annotations: {pv.kubernetes.io/bind-completed: "yes"}
            spec: {volumeName: %1$s, accessModes: [ReadOnlyMany], resources: {requests: {storage: 1Gi}}}
            ---
            apiVersion: v1
            kind: ConfigMap
            metadata: {name: webhook-plugins}
            data:
              pluginsProfile: |
                plugins:
                  serverful: {withDataset: [NodeAffinityWithCache, MountPropagationInjector]}
                pluginConfig:
                  - name: NodeAffinityWithCache
                    args: |
                      preferred:
                        - {name: fluid.io/node, weight: 90}
                        - {name: topology.kubernetes.io/zone, weight: 30}
            """;
    private static final String MOUNT =
            """
            - op: add
              path: /spec/template/spec/volumes/-
              value: {name: logs, persistentVolumeClaim: {claimName: logs}}
            - op: add
              path: /spec/template/spec/containers/0/volumeMounts/-
              value: {name: logs, mountPath: /logs}
            """;

    @EachKind
    void podsFillTheCacheNodeThenItsZoneThenItsRegionThoughOthersPackElsewhere(
            FlinkCluster cluster, ControlPlane plane) throws Exception {
        CacheSite site = new CacheSite(cluster).listDataset().grant("nodes");
        String far = site.addNode("far", "b1", 64);
        try (FlinkCluster neighbour = site.host(new FlinkCluster(plane, Kind.REPLICASET))) {
            neighbour.startJobManager().acquire(3);
            String cache = site.addCacheNode("cache", "a1", 2);
            String zone = site.addNode("zone", "a1", 2);
            String region = site.addNode("region", "a2", 2);
            JobManager flink = cluster.startJobManager();

            for (String expected : List.of(cache, zone, region, far)) {
                assertThat(site.place(flink, 2)).containsOnly(expected);
            }
        }
    }

    @EachKind(Kind.REPLICASET)
    void aMountedDatasetAndFluidsProfileNeedOnlyTheShippedRoles(FlinkCluster cluster)
            throws Exception {
        CacheSite site = new CacheSite(cluster).grant("cache", "cache-profile");
        cluster.create(DATASET_KIND);
        cluster.create(CLAIM_AND_PROFILE.formatted(cluster.namespace(), site.cacheKey()));
        String datasets =
                "/apis/data.fluid.io/v1alpha1/namespaces/" + cluster.namespace() + "/datasets";
        eventually().ignoreExceptions().until(() -> cluster.client().raw(datasets) != null);
        cluster.client().raw(datasets, "POST", DATASET);
        cluster.set("kubernetes.pool.cache.profile", cluster.namespace() + "/webhook-plugins")
                .set("kubernetes.pool.node-pools", "all")
                .set("kubernetes.pool.node-pool.all.node-selector", "{}")
                .set("kubernetes.pool.node-pool.all.patches", MOUNT);
        String cache = site.addCacheNode("cache", "a1", 1);
        String zone = site.addNode("zone", "a1", 1);
        site.addNode("region", "a2", 64);

        assertThat(site.place(cluster.startJobManager(), 2)).containsExactlyInAnyOrder(cache, zone);

        Pod pod = cluster.pod(cluster.admittedPods().get(0));
        assertThat(
                        pod.getSpec()
                                .getAffinity()
                                .getNodeAffinity()
                                .getPreferredDuringSchedulingIgnoredDuringExecution())
                .map(
                        term ->
                                term.getWeight()
                                        + " "
                                        + term.getPreference()
                                                .getMatchExpressions()
                                                .get(0)
                                                .getKey())
                .containsExactly("90 " + site.cacheKey(), "30 " + ZONE);
        assertThat(pod.getSpec().getContainers().get(0).getVolumeMounts())
                .filteredOn(mount -> mount.getName().equals("logs"))
                .map(VolumeMount::getMountPropagation)
                .containsExactly("HostToContainer");
    }

    @EachKind(Kind.REPLICASET)
    void newPodsFollowACacheThatMovedAndRunningOnesStay(FlinkCluster cluster) throws Exception {
        CacheSite site = new CacheSite(cluster).listDataset().grant("nodes");
        String old = site.addCacheNode("old", "a1", 64);
        String next = site.addNode("next", "b1", 1);
        String besideNext = site.addNode("beside-next", "b1", 1);
        JobManager flink = cluster.startJobManager();
        String first = flink.acquire(1).get(0);

        site.cache(old, false);
        site.cache(next, true);
        cluster.awaitAdmitted(List.of(first));

        assertThat(site.place(flink, 2)).containsExactlyInAnyOrder(next, besideNext);
        assertThat(cluster.nodeOf(first)).isEqualTo(old);
        assertThat(flink.deaths()).isEmpty();
        assertThat(cluster.workloads()).hasSize(1);
    }

    @EachKind
    void aRequiredDatasetWaitsForACacheNodeAndThenForRoomAndSaysWhich(FlinkCluster cluster)
            throws Exception {
        CacheSite site = new CacheSite(cluster).requireDataset();
        site.addNode("roomy", "a1", 64);
        JobManager flink = cluster.startJobManager();

        List<CompletableFuture<String>> first = flink.requestMany(1);
        awaitReason(cluster, "NoCacheNode", "no cache node");
        assertThat(first).noneMatch(Future::isDone);
        String cache = site.addCacheNode("cache", "a1", 1);
        String worker = JobManager.granted(first).get(0);
        assertThat(cluster.nodeOf(worker)).isEqualTo(cache);

        List<CompletableFuture<String>> second = flink.requestMany(1);
        awaitReason(cluster, "CacheNodesFull", "those nodes are full");
        assertThat(second).noneMatch(Future::isDone);
        flink.release(worker);
        assertThat(cluster.nodeOf(JobManager.granted(second).get(0))).isEqualTo(cache);
    }

    @EachKind(Kind.REPLICASET)
    void aPodThatWaitsInTheCachesOldZoneIsReplaced(FlinkCluster cluster) throws Exception {
        CacheSite site = new CacheSite(cluster).requireDataset().grant("nodes");
        cluster.set("kubernetes.pool.cache.required", ZONE)
                .set("kubernetes.pool.spill-over-timeout", "3 s");
        String tooSmall = site.addCacheNode("old", "a1", 1);
        String next = site.addNode("next", "b1", 2);
        List<CompletableFuture<String>> request = List.of(cluster.startJobManager().request(2));
        cluster.log().awaitLine("[CacheNodesFull]", "[a1]");

        site.cache(tooSmall, false);
        site.cache(next, true);

        assertThat(cluster.nodeOf(JobManager.granted(request).get(0))).isEqualTo(next);
    }

    @EachKind(Kind.REPLICASET)
    void aRequiredDatasetSpillsOverToThePoolThatHasIt(FlinkCluster cluster) throws Exception {
        CacheSite site = new CacheSite(cluster).requireDataset();
        cluster.set("kubernetes.pool.node-pools", "a1,a2")
                .set("kubernetes.pool.node-pool-label", ZONE)
                .set("kubernetes.pool.spill-over-timeout", "3 s");
        site.addNode("first-pool", "a1", 64);
        site.addNode("second-pool", "a2", 64);
        String cache = site.addCacheNode("cache", "a2", 2);

        assertThat(site.place(cluster.startJobManager(), 2)).containsOnly(cache);
        assertThat(cluster.log().lines("[SpillOver]", "moves to pool 'a2'")).isNotEmpty();
    }

    @EachKind(Kind.REPLICASET)
    void theUsersZoneWinsAndTheLogSaysSo(FlinkCluster cluster) throws Exception {
        CacheSite site = new CacheSite(cluster).requireDataset();
        cluster.set(
                "kubernetes.taskmanager.node-selector",
                "cluster:" + cluster.namespace() + "," + ZONE + ":b1");
        site.addCacheNode("cache", "a1", 64);
        String chosen = site.addNode("chosen", "b1", 1);

        assertThat(site.place(cluster.startJobManager(), 1)).containsOnly(chosen);
        assertThat(cluster.log().lines("[CacheAffinity]", ZONE, "That wins")).hasSize(1);
    }

    @EachKind(Kind.DEPLOYMENT)
    void withNoDatasetNothingIsAskedAboutClaimsNodesOrFluid(FlinkCluster cluster) throws Exception {
        JobManager flink = cluster.startJobManager();

        Pod pod = cluster.pod(flink.acquire(1).get(0));

        assertThat(pod.getSpec().getAffinity().getNodeAffinity()).isNull();
        assertThat(flink.proxy().requests(request -> true))
                .isNotEmpty()
                .noneMatch(request -> request.target().matches(".*(nodes|claims|fluid).*"));
        assertThat(cluster.log().lines("[MissingRight]", "nodes")).isEmpty();
    }

    @EachKind(Kind.REPLICASET)
    void aProfileThatMayNotBeReadStopsTheStart(FlinkCluster cluster) {
        cluster.set("kubernetes.pool.cache.profile", "fluid-system/webhook-plugins");

        assertThatThrownBy(cluster::startJobManager)
                .hasMessageContainingAll("kubernetes.pool.cache.profile", "cache-profile.yaml");
    }

    private static void awaitReason(FlinkCluster cluster, String reason, String text) {
        cluster.log().awaitLine("[" + reason + "]", "dataset 'logs'", text);
        eventually()
                .ignoreExceptions()
                .untilAsserted(
                        () -> assertThat(status(cluster).get("pools")).contains(reason, text));
    }

    private static Map<String, String> status(FlinkCluster cluster) {
        return cluster.client()
                .configMaps()
                .withName(FlinkCluster.ID + "-pool-status")
                .require()
                .getData();
    }
}

package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.e2e.sandbox.Autoscalers;
import dev.flinkpool.flink.StandInJob;
import dev.flinkpool.plan.JobState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ResourceQuota;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.Resource;

/** What autoscalers and platforms see of our pods, and what the driver makes of their notices. */
@ControlPlaneTest
class AutoscalersIT {
    @EachKind(Kind.REPLICASET)
    void aPodIsProtectedOnlyOnceItHasANode(FlinkCluster cluster) throws Exception {
        cluster.useOwnNodes();
        JobManager flink = cluster.set("kubernetes.pool.eviction.policy", "auto").startJobManager();
        CompletableFuture<String> request = flink.request(1);

        assertThat(cluster.awaitPendingPods(1).get(0).getMetadata().getAnnotations())
                .doesNotContainKey(Autoscalers.SAFE_TO_EVICT);

        cluster.addNode("new", 1);
        String worker = JobManager.granted(List.of(request)).get(0);
        eventually().until(() -> !Autoscalers.clusterAutoscalerMayEvict(cluster.pod(worker)));
    }

    @EachKind(Kind.REPLICASET)
    void theUsersSpreadingBeatsPacking(FlinkCluster cluster) throws Exception {
        List.of("a", "b", "c")
                .forEach(
                        name ->
                                cluster.addNode(
                                        name,
                                        8,
                                        Map.of("apps.openyurt.io/nodepool", cluster.namespace())));
        cluster.set("kubernetes.pool.node-pools", cluster.namespace())
                .set(
                        "kubernetes.pool.node-pool." + cluster.namespace() + ".patches",
                        """
                        - op: add
                          path: /spec/template/spec/affinity
                          value:
                            podAntiAffinity:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                - weight: 80
                                  podAffinityTerm:
                                    topologyKey: kubernetes.io/hostname
                                    labelSelector: {matchLabels: {component: taskmanager}}
                        """);

        List<String> workers = cluster.startJobManager().acquire(3);

        assertThat(workers).map(cluster::nodeOf).doesNotHaveDuplicates();
    }

    @EachKind
    void aFullQuotaDoesNotHoldADrain(FlinkCluster cluster) throws Exception {
        StandInJob job = new StandInJob();
        JobManager flink = startWith(job, cluster);
        String worker = flink.acquire(1).get(0);
        job.enter(JobState.MOVABLE);
        cluster.create(
                """
                apiVersion: v1
                kind: ResourceQuota
                metadata: {name: one}
                spec: {hard: {pods: 1}}
                """);
        Resource<ResourceQuota> quota = cluster.client().resourceQuotas().withName("one");
        eventually().until(() -> quota.get().getStatus().getUsed().containsKey("pods"));

        try (AutoCloseable unused = cluster.kubelet().runHooks(cluster.namespace())) {
            Instant evicted = Instant.now();
            cluster.client().pods().withName(worker).evict();

            assertThat(flink.awaitOnlyDeath(worker)).contains("the quota has no room");
            assertThat(Duration.between(evicted, Instant.now())).isLessThan(Duration.ofMinutes(1));
        }
    }

    private static JobManager startWith(StandInJob job, FlinkCluster cluster) throws Exception {
        JobManager flink =
                cluster.set("kubernetes.pool.handover.enabled", "true")
                        .newJobManager(job::newDriver);
        flink.start();
        return flink;
    }
}

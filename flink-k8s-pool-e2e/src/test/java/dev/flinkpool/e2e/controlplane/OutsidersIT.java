package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static dev.flinkpool.e2e.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;

/** Other objects in the namespace that select, scale or count our pods. */
@ControlPlaneTest
class OutsidersIT {
    private static final String NAMESAKE =
            """
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: orders-api}
        spec:
          selector:
            matchLabels: {app: orders}
          template:
            metadata:
              labels: {app: orders}
            spec:
              containers: [{name: api, image: api}]
        """;

    private static final String BUDGET =
            """
        apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: one}
        spec:
          maxUnavailable: 1
          selector:
            matchLabels: {component: taskmanager}
        """;

    @EachKind(Kind.REPLICASET)
    void aDeploymentThatSelectsTheClustersNameAdoptsNothing(FlinkCluster cluster) throws Exception {
        cluster.create(NAMESAKE);
        JobManager flink = cluster.startJobManager();

        assertUndisturbed(cluster, flink, flink.acquire(2));
    }

    @EachKind(Kind.REPLICASET)
    void aReplicaSetOfAnEarlierJarIsSecuredAlsoUnderItsRole(FlinkCluster cluster) throws Exception {
        JobManager first = cluster.startJobManager();
        List<String> workers = first.acquire(2);
        first.stop();
        String owners =
                cluster.client()
                        .getKubernetesSerialization()
                        .asJson(
                                cluster.workloads()
                                        .get(0)
                                        .getMetadata()
                                        .getOwnerReferences()
                                        .subList(0, 1));
        cluster.client()
                .resource(cluster.workloads().get(0))
                .patch(BusyCluster.MERGE, "{\"metadata\": {\"ownerReferences\": " + owners + "}}");
        String role =
                "/apis/rbac.authorization.k8s.io/v1/namespaces/"
                        + cluster.namespace()
                        + "/roles/flink-pool-replicaset";
        cluster.client()
                .raw(
                        role,
                        "PUT",
                        cluster.client()
                                .raw(role)
                                .replace("replicasets/finalizers", "deployments/finalizers"));

        JobManager second = cluster.startJobManager();
        eventually()
                .until(
                        () ->
                                cluster.workloads().get(0).getMetadata().getOwnerReferences().size()
                                        == 2);
        cluster.create(NAMESAKE);

        assertUndisturbed(cluster, second, workers);
    }

    @EachKind
    void anOutsiderThatKeepsScalingAWorkloadIsNamedOnceAndLeftToIt(FlinkCluster cluster)
            throws Exception {
        JobManager flink = cluster.startJobManager();
        flink.acquire(2);
        HasMetadata contested = cluster.workloads().get(0);
        flink.onLoss(() -> CompletableFuture.runAsync(() -> flink.request(1)));

        eventually()
                .pollInterval(Duration.ofSeconds(2))
                .until(
                        () -> {
                            if (!cluster.log().lines("[WorkloadContested]").isEmpty()) {
                                return true;
                            }
                            cluster.client()
                                    .resource(contested)
                                    .patch(BusyCluster.MERGE, "{\"spec\": {\"replicas\": 0}}");
                            return false;
                        });

        throughout(Duration.ofSeconds(3))
                .ignoreExceptions()
                .untilAsserted(
                        () ->
                                assertThat(cluster.admittedPods())
                                        .hasSize(2)
                                        .allSatisfy(
                                                pod ->
                                                        assertThat(
                                                                        cluster.pod(pod)
                                                                                .getMetadata()
                                                                                .getLabels())
                                                                .doesNotContainValue(
                                                                        contested
                                                                                .getMetadata()
                                                                                .getName())));
        assertThat(cluster.log().lines("[WorkloadContested]")).hasSize(1);
    }

    @EachKind({Kind.DEPLOYMENT, Kind.REPLICASET})
    void aBudgetAllowsEvictionsAgainAfterAScaleIn(FlinkCluster cluster) throws Exception {
        cluster.create(BUDGET);
        JobManager flink = cluster.startJobManager();
        List<String> workers = new ArrayList<>(flink.acquire(3));

        flink.release(workers.remove(0));

        awaitNothingParked(cluster, 2);
        workers.addAll(flink.acquire(1));
        cluster.awaitAdmitted(workers);
        eventually().until(() -> cluster.client().pods().withName(workers.get(0)).evict());
    }

    @EachKind(Kind.STATEFULSET)
    void aGapThatBlocksABudgetIsClosedByAHandover(FlinkCluster cluster) throws Exception {
        cluster.addNode("a", 4);
        try (BusyCluster busy = new BusyCluster(cluster)) {
            List<String> workers = new ArrayList<>(busy.run(3).stream().sorted().toList());
            busy.flink.release(workers.remove(0));
            throughout(Duration.ofSeconds(7))
                    .until(() -> Set.copyOf(cluster.admittedPods()).equals(Set.copyOf(workers)));

            cluster.create(BUDGET);
            busy.job.boot(FlinkCluster.uid(busy.awaitStandby(workers)));

            assertThat(busy.flink.awaitOnlyDeath(workers.get(1)))
                    .contains("the checkpoint was fresh");
            busy.flink.acquire(1);
            awaitNothingParked(cluster, 2);
        }
    }

    /** Before Kubernetes 1.33 that takes an ordinary sidecar. */
    @EachKind(Kind.REPLICASET)
    void aServiceFindsASidecarsPortByItsName(FlinkCluster cluster) throws Exception {
        cluster.addNode("a", 1);
        BusyCluster.patchPods(
                cluster,
                "containers/-",
                "{name: exporter, image: exporter, ports: [{name: metrics, containerPort: 9100}]}");
        cluster.create(
                """
        apiVersion: v1
        kind: Service
        metadata: {name: metrics}
        spec:
          selector: {component: taskmanager}
          ports: [{port: 80, targetPort: metrics}]
        """);
        try (BusyCluster busy = new BusyCluster(cluster)) {
            busy.run(1);

            String slices =
                    "/apis/discovery.k8s.io/v1/namespaces/"
                            + cluster.namespace()
                            + "/endpointslices";
            eventually()
                    .untilAsserted(
                            () ->
                                    assertThat(cluster.client().raw(slices))
                                            .containsIgnoringWhitespaces("\"port\":9100"));
        }
    }

    private static void awaitNothingParked(FlinkCluster cluster, int workers) {
        throughout(Duration.ofSeconds(2))
                .untilAsserted(
                        () -> {
                            assertThat(cluster.pods())
                                    .hasSize(workers)
                                    .allMatch(FlinkCluster::isAdmitted);
                            assertThat(
                                            cluster.client()
                                                    .policy()
                                                    .v1()
                                                    .podDisruptionBudget()
                                                    .withName("one")
                                                    .get()
                                                    .getStatus()
                                                    .getDisruptionsAllowed())
                                    .isOne();
                        });
    }

    private static void assertUndisturbed(
            FlinkCluster cluster, JobManager flink, List<String> workers) {
        eventually()
                .until(
                        () ->
                                cluster.client()
                                        .apps()
                                        .deployments()
                                        .withName("orders-api")
                                        .isReady());
        cluster.awaitAdmitted(workers);
        assertThat(flink.deaths()).isEmpty();
    }
}

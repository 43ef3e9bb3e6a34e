package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static dev.flinkpool.e2e.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReference;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchContext;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchType;

/** The labels and conditions that cost reports and GitOps tools read from a workload. */
@ControlPlaneTest
class AsToolsSeeItIT {
    private static final String NEIGHBOUR =
            """
            apiVersion: apps/v1
            kind: Deployment
            metadata: {name: web}
            spec:
              replicas: 0
              selector:
                matchLabels: {app.kubernetes.io/name: shop}
              template:
                metadata:
                  labels: {app.kubernetes.io/name: shop}
                spec:
                  containers: [{name: web, image: web}]
            """;

    @EachKind
    void aWorkloadHasTheUsersLabelsAndANeighbourWithTheSameLeavesItAlone(FlinkCluster cluster)
            throws Exception {
        cluster.create(NEIGHBOUR);
        cluster.set("kubernetes.taskmanager.labels", "team:data,app.kubernetes.io/name:shop");

        cluster.awaitAdmitted(cluster.startJobManager().acquire(2));

        assertThat(cluster.workloads())
                .singleElement()
                .satisfies(
                        workload -> {
                            assertThat(workload.getMetadata().getLabels())
                                    .containsEntry("team", "data")
                                    .containsEntry("app.kubernetes.io/name", "shop")
                                    .doesNotContainKey("component");
                            assertThat(workload.getMetadata().getOwnerReferences())
                                    .extracting(OwnerReference::getName)
                                    .doesNotContain("web");
                        });
    }

    @EachKind(Kind.STATEFULSET)
    void claimsHaveTheUsersLabels(FlinkCluster cluster) throws Exception {
        cluster.set("kubernetes.taskmanager.labels", "team:data");
        cluster.set("kubernetes.pool.volume.size", "1Gi");

        cluster.startJobManager().requestMany(2);

        var claims = cluster.client().persistentVolumeClaims().withLabel("team", "data");
        eventually().untilAsserted(() -> assertThat(claims.list().getItems()).hasSize(2));
    }

    @EachKind(Kind.DEPLOYMENT)
    void aDeploymentStaysAvailableAfterAScaleInAndStillCannotRoll(FlinkCluster cluster)
            throws Exception {
        List<String> busy = scaleFromFourToOne(cluster, cluster.startJobManager());

        awaitCondition(cluster, "Available=True");

        edit(cluster, "{\"template\": {\"metadata\": {\"annotations\": {\"edited\": \"yes\"}}}}");
        awaitCondition(cluster, "Available=True");
        cluster.awaitAdmitted(busy);
        assertThat(
                        cluster.client()
                                .apps()
                                .replicaSets()
                                .withLabel(FlinkCluster.WORKLOAD_LABEL)
                                .list()
                                .getItems())
                .hasSize(1);
    }

    @EachKind(Kind.DEPLOYMENT)
    void aDeploymentOfAnEarlierJarIsMendedWhenItIsAdopted(FlinkCluster cluster) throws Exception {
        JobManager first = cluster.startJobManager();
        List<String> busy = scaleFromFourToOne(cluster, first);
        first.stop();
        // Kubernetes' default, as an earlier jar left it.
        edit(cluster, "{\"strategy\": null}");
        awaitCondition(cluster, "Available=False");

        assertThat(cluster.newJobManager(JobManager.POOL_DRIVER).start()).isEqualTo(busy);

        awaitCondition(cluster, "Available=True");
        cluster.awaitAdmitted(busy);
    }

    private static List<String> scaleFromFourToOne(FlinkCluster cluster, JobManager flink) {
        List<String> busy = new ArrayList<>(flink.acquire(4));
        while (busy.size() > 1) {
            flink.release(busy.remove(0));
        }
        eventually()
                .until(
                        () -> workload(cluster).getStatus().getUnavailableReplicas(),
                        parked -> parked != null && parked == 3);
        cluster.awaitAdmitted(busy);
        return busy;
    }

    private static void awaitCondition(FlinkCluster cluster, String expected) {
        throughout(Duration.ofSeconds(2))
                .untilAsserted(
                        () -> {
                            Deployment seen = workload(cluster);
                            assertThat(seen.getStatus().getObservedGeneration())
                                    .isEqualTo(seen.getMetadata().getGeneration());
                            assertThat(seen.getStatus().getConditions())
                                    .map(state -> state.getType() + "=" + state.getStatus())
                                    .contains(expected)
                                    .doesNotContain("Progressing=False");
                        });
    }

    private static void edit(FlinkCluster cluster, String spec) {
        cluster.client()
                .resource(workload(cluster))
                .patch(PatchContext.of(PatchType.JSON_MERGE), "{\"spec\": " + spec + "}");
    }

    private static Deployment workload(FlinkCluster cluster) {
        return (Deployment) cluster.workloads().get(0);
    }
}

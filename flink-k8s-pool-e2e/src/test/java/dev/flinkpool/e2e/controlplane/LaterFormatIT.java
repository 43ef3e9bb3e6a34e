package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static dev.flinkpool.e2e.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.flink.GoingBack;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClient;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClientFactory;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchContext;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchType;
import org.junit.jupiter.api.Test;

/** A workload that this jar cannot read is never written to, and the job gets another. */
@ControlPlaneTest
class LaterFormatIT {
    @EachKind
    void aNewJobManagerLeavesItAloneAndSaysSo(FlinkCluster cluster) throws Exception {
        JobManager later = cluster.startJobManager();
        List<String> theirs = later.acquire(2);
        later.stop();
        String workload = setFormat(cluster, "2");
        JobManager flink = cluster.newJobManager(JobManager.POOL_DRIVER);

        assertThat(flink.start()).isEmpty();

        List<String> all = new ArrayList<>(flink.acquire(2));
        flink.release(all.remove(1));
        all.addAll(theirs);
        cluster.awaitAdmitted(all);
        assertThat(writesTo(workload, flink)).isEmpty();
        assertSaysSo(cluster, workload, "'2'");
        if (cluster.kind() != Kind.DEPLOYMENT) {
            // The operator's Role has no right to write events.
            eventually()
                    .untilAsserted(
                            () ->
                                    assertThat(
                                                    cluster.client()
                                                            .v1()
                                                            .events()
                                                            .withField("reason", "UnknownFormat")
                                                            .list()
                                                            .getItems())
                                            .singleElement()
                                            .matches(
                                                    event ->
                                                            event.getMessage().contains(workload)));
        }

        cluster.client().resources(cluster.kind().type()).withName(workload).delete();
        eventually()
                .untilAsserted(() -> assertThat(status(cluster)).doesNotContainKey("leftAlone"));
    }

    @EachKind({Kind.REPLICASET, Kind.STATEFULSET})
    void aFormatThatBecomesUnreadableStopsNoTaskManager(FlinkCluster cluster) throws Exception {
        JobManager flink = cluster.startJobManager();
        List<String> all = new ArrayList<>(flink.acquire(2));
        flink.proxy().awaitSilence(ApiRequest::isWrite, Duration.ofSeconds(1));

        String workload = setFormat(cluster, "one");

        assertSaysSo(cluster, workload, "'one'");
        List<ApiRequest> earlier = writesTo(workload, flink);
        flink.release(all.get(0));
        all.addAll(flink.acquire(1));
        cluster.awaitAdmitted(all);
        throughout(Duration.ofSeconds(1)).until(() -> flink.deaths().isEmpty());
        assertThat(writesTo(workload, flink)).hasSameSizeAs(earlier);

        cluster.kubelet()
                .restart(cluster.pod(all.get(1)), FlinkCluster.MAIN_CONTAINER, 137, "OOMKilled");
        assertThat(flink.awaitOnlyDeath(all.get(1))).contains("OOMKilled");
    }

    @Test
    void goingBackToFlinksOwnDriverRemovesOnlyTheOthers(ControlPlane plane) throws Exception {
        try (FlinkCluster cluster = new FlinkCluster(plane, Kind.REPLICASET)) {
            JobManager flink = cluster.startJobManager();
            List<String> theirs = flink.acquire(1);
            String workload = setFormat(cluster, "2");
            assertSaysSo(cluster, workload, "'2'");
            flink.acquire(1);
            flink.stop();
            Configuration off =
                    Configuration.fromMap(
                            Map.of(
                                    "kubernetes.config.file", plane.adminKubeconfig().toString(),
                                    "kubernetes.namespace", cluster.namespace(),
                                    "kubernetes.cluster-id", FlinkCluster.ID));

            try (FlinkKubeClient stock =
                    FlinkKubeClientFactory.getInstance().fromConfiguration(off, "test")) {
                assertThat(
                                GoingBack.guard(stock, off)
                                        .getPodsWithLabels(Map.of("component", "taskmanager")))
                        .isEmpty();
            }

            cluster.awaitAdmitted(theirs);
            assertThat(cluster.workloads())
                    .singleElement()
                    .matches(left -> left.getMetadata().getName().equals(workload));
        }
    }

    /** Returns the name of the one workload. */
    private static String setFormat(FlinkCluster cluster, String format) {
        HasMetadata workload = cluster.workloads().get(0);
        String patch = "{\"metadata\": {\"annotations\": {\"flink-k8s-pool/format\": \"%s\"}}}";
        cluster.client()
                .resource(workload)
                .patch(PatchContext.of(PatchType.JSON_MERGE), patch.formatted(format));
        return workload.getMetadata().getName();
    }

    private static void assertSaysSo(FlinkCluster cluster, String workload, String format)
            throws IOException {
        eventually()
                .untilAsserted(
                        () ->
                                assertThat(status(cluster).get("leftAlone"))
                                        .contains(workload, format));
        assertThat(cluster.log().lines("[UnknownFormat]", workload, format)).hasSize(1);
    }

    /** The names of its pods and claims hold the workload's. */
    private static List<ApiRequest> writesTo(String workload, JobManager flink) {
        return flink.proxy().requests(call -> call.isWrite() && call.target().contains(workload));
    }

    private static Map<String, String> status(FlinkCluster cluster) {
        var map = cluster.client().configMaps().withName("orders-pool-status").get();
        return map == null ? Map.of("leftAlone", "") : map.getData();
    }
}

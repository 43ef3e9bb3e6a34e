package dev.flinkpool.e2e.controlplane;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.flinkpool.e2e.Command;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.api.Test;

/** Every other test runs under the overlay's Roles. These take rights away. */
@ControlPlaneTest
class RightsIT {

    private static final String TEMPLATE =
            "../flink-dist-overlay/src/overlay/pool/jobmanager-pod-template.yaml";

    @EachKind
    void missingRightsStopStartUpAndAreAllNamed(FlinkCluster cluster) throws Exception {
        String workloads = cluster.kind() + "s";
        cluster.revoke("pods", "patch");
        cluster.revoke(workloads, "create");

        assertThat(refusal(cluster))
                .containsPattern("pods.*patch")
                .containsPattern(workloads + ".*create");
    }

    @EachKind(Kind.DEPLOYMENT)
    void theOperatorsRoleIsNotEnoughForAReplicaSet(FlinkCluster cluster) throws Exception {
        cluster.set("kubernetes.pool.workload", "replicaset");

        assertThat(refusal(cluster)).containsPattern("apps.*replicasets.*create");
    }

    @EachKind(Kind.REPLICASET)
    void aServiceAccountWithNoRoleIsToldWhatItNeeds(FlinkCluster cluster) throws Exception {
        cluster.client().rbac().roleBindings().delete();

        assertThat(refusal(cluster)).contains("pods", "replicasets", "deployments");
    }

    @EachKind(Kind.STATEFULSET)
    void optionalRightsAreNotNeededToRun(FlinkCluster cluster) throws Exception {
        List.of("list", "create", "patch").forEach(verb -> cluster.revoke("events", verb));

        cluster.awaitAdmitted(cluster.startJobManager().acquire(2));

        assertThat(cluster.log().lines("[MissingRight]", "events")).isNotEmpty();
    }

    @Test
    void checkAsksForFluidsRightsAndPreviewGrantsThem(ControlPlane plane) throws Exception {
        try (FlinkCluster cluster = new FlinkCluster(plane, Kind.REPLICASET)) {
            assertThat(flinkPool(plane, cluster, "check"))
                    .containsPattern("fail +rights .*'kube-public'.*resourceNames: \\[plugins]")
                    .containsPattern("warn +rights .*datasets.*alluxioruntimes");

            String rbac = flinkPool(plane, cluster, "preview", "--rbac");
            Command.start(List.of(plane.kubectl("apply", "-f", "-")), rbac).join().orThrow();

            assertThat(flinkPool(plane, cluster, "check"))
                    .contains("has every required right", "has every optional right");
        }
    }

    @Test
    void checkAnswersWhetherEvictionIsCheapAndOnlyWarnsIfItIsNot(ControlPlane plane)
            throws Exception {
        try (FlinkCluster cluster = new FlinkCluster(plane, Kind.DEPLOYMENT)) {
            cluster.create(
                    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: flink-k8s-pool}\n"
                            + "binaryData: {flink-k8s-pool.jar: UEs=}");
            List<String> check =
                    List.of(
                            "check",
                            FlinkCluster.ID,
                            "-Dkubernetes.pool.workload=deployment",
                            "-Dkubernetes.container.image.ref=flink:2.2",
                            "-Dkubernetes.pod-template-file.jobmanager=" + TEMPLATE);

            assertThat(run(plane, cluster, check, "-Djob.autoscaler.enabled=often").orThrow())
                    .containsPattern("ok +jar")
                    .containsPattern(
                            "warn +autoscaler +Not tested: .*'often'.*job.autoscaler.enabled")
                    .endsWith(
                            "Will evicting this job be cheap? No: it has no checkpoints, unless its code"
                                    + " turns them on; without high availability its JobManager cannot move.");
            Command.Result tuned =
                    run(
                            plane,
                            cluster,
                            check,
                            "--output=json",
                            "-Dhigh-availability.type=kubernetes",
                            "-Dexecution.checkpointing.interval=1min",
                            "-Dexecution.checkpointing.incremental=true",
                            "-Dstate.backend.type=rocksdb");
            assertThat(new ObjectMapper().readTree(tuned.orThrow()).at("/eviction/cheap").asText())
                    .as(tuned.out())
                    .isEqualTo("yes");
        }
    }

    private static String flinkPool(ControlPlane plane, FlinkCluster cluster, String... words) {
        return run(
                        plane,
                        cluster,
                        List.of(words),
                        "-Dkubernetes.pool.workload=replicaset",
                        "-Dkubernetes.pool.cache.datasets=images",
                        "-Dkubernetes.pool.cache.profile=kube-public/plugins")
                .out();
    }

    private static Command.Result run(
            ControlPlane plane, FlinkCluster cluster, List<String> words, String... flags) {
        List<String> all = new ArrayList<>(words);
        all.add("-Dkubernetes.service-account=flink");
        return new FlinkPool(plane, cluster).run(all, flags);
    }

    /** Starts a driver that must fail before it has written anything, and returns its message. */
    private static String refusal(FlinkCluster cluster) throws IOException {
        JobManager flink = cluster.newJobManager(JobManager.POOL_DRIVER);
        Throwable failure = catchThrowable(flink::start);
        assertThat(failure).as("the failure of start-up").isNotNull();
        assertThat(flink.proxy().requests(ApiRequest::isWrite)).isEmpty();
        return failure.getMessage();
    }
}

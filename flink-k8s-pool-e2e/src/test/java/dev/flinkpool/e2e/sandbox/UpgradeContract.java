package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static dev.flinkpool.e2e.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.kube.StatusMap;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.pod.Marks;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.Resource;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/**
 * A job on two TaskManagers starts with the released jar and Role, and its JobManager restarts with
 * today's jar. A subclass evicts one TaskManager, as its second test.
 */
abstract class UpgradeContract extends OneJobScenario {
    private static final String JAR = "lib/flink-k8s-pool.jar";

    private String kind;
    List<String> releasedWorkloads;
    List<String> releasedClaims;

    abstract Submission submission();

    String release() {
        return "0f553e1";
    }

    @BeforeAll
    void startWithTheReleasedJar() {
        Submission submission = submission();
        kind = submission.kind();
        start(submission.released(release()).set("kubernetes.pool.affinity.mode", "spread"));
        job.checkpoint();
        assertJobManagerRuns(Sandbox.shared().released(release(), JAR));
        releasedWorkloads = workloads();
        releasedClaims = claims();
    }

    @Test
    @Order(1)
    void todaysJarAdoptsEveryTaskManagerAndMovesNone() {
        List<String> pods = admittedUids();

        String releasedTerm = term();
        Episode episode = episode();

        upgrade();

        awaitRecovery(2);
        assertJobManagerRuns(Sandbox.shared().overlay(JAR));
        await("the new JobManager's status").until(() -> !term().equals(releasedTerm));
        Map<String, String> status = status().getData();
        assertThat(status.get(StatusMap.UPDATED_WORKLOADS))
                .isEqualTo(status.get(StatusMap.TOTAL_WORKLOADS));
        job.checkpoint();
        Autoscalers.awaitFree(cluster::admittedPods, "can be handed over");
        throughout(Duration.ofSeconds(2)).until(this::admittedUids, pods::equals);
        assertThat(claims()).containsAll(releasedClaims);
        assertThat(
                        Stream.of(
                                        Reason.HANDOVER_STARTED,
                                        Reason.MOVE_DEFERRED,
                                        Reason.WORKER_DIED,
                                        Reason.STRAY_POD,
                                        Reason.API_ERROR)
                                .flatMap(reason -> episode.reports(reason).stream())
                                // The upgrade's own restart of the JobManager is no TaskManager's
                                // move.
                                .filter(
                                        report ->
                                                !report.contains(
                                                        "This JobManager has been told to stop")))
                .isEmpty();
    }

    @Test
    @Order(3)
    void nothingIsLeftOverAndAllGoesWithTheCluster() {
        await("only workloads and pods that are in use")
                .atMost(PROMPTLY)
                .untilAsserted(
                        () -> {
                            assertThat(FlinkCluster.names(cluster.taskManagerPods()))
                                    .isEqualTo(job.taskManagers());
                            assertThat(claims()).isEqualTo(releasedClaims);
                            // Flink asks for workers until the adopted ones have registered. That
                            // may leave an empty workload of today's template, kept for new demand.
                            assertThat(workloads())
                                    .filteredOn(releasedWorkloads::contains)
                                    .isSubsetOf(
                                            cluster.podsOf(job).stream()
                                                    .map(UpgradeContract::workloadOf)
                                                    .toList());
                        });

        assertThat(cluster.delete()).isLessThan(PROMPTLY);

        // Flink keeps its own high availability ConfigMaps on purpose.
        await("the rest to be collected")
                .atMost(PROMPTLY)
                .untilAsserted(
                        () ->
                                assertThat(cluster.objects())
                                        .allMatch(name -> name.matches("configmap/.*-config-map")));
    }

    private List<String> workloads() {
        return ours(kind + "s", "{.items[*].metadata.name}");
    }

    /** Their UIDs. */
    final List<String> claims() {
        return ours("pvc", "{.items[*].metadata.uid}");
    }

    static String workloadOf(Pod pod) {
        return pod.getMetadata().getLabels().get(Marks.WORKLOAD_LABEL);
    }

    private void upgrade() {
        cluster.kubectl("delete", "configmap", "flink-k8s-pool");
        cluster.kubectl(
                "create",
                "configmap",
                "flink-k8s-pool",
                "--from-file=" + Sandbox.shared().overlay(JAR));
        // Today's pod template must differ from the released one, even if the jar changes nothing.
        configMap("flink-config-" + cluster.name())
                .edit(
                        config -> {
                            config.getData()
                                    .merge(
                                            "config.yaml",
                                            "\ncontainerized.taskmanager.env.UPGRADED: 'yes'\n",
                                            String::concat);
                            return config;
                        });
        cluster.kubectl("delete", "pod", cluster.jobManagerPod().getMetadata().getName());
    }

    private void assertJobManagerRuns(Path jar) {
        String pod = cluster.jobManagerPod().getMetadata().getName();
        assertThat(cluster.kubectl("exec", pod, "--", "wc", "-c", "/opt/flink/" + JAR))
                .startsWith(jar.toFile().length() + " ");
    }

    private List<String> ours(String kinds, String fields) {
        return cluster.kubectl("get", kinds, "-l", Marks.OWNER_LABEL, "-o", "jsonpath=" + fields)
                .replace(' ', '\n')
                .lines()
                .toList();
    }

    private String term() {
        return status().getMetadata().getAnnotations().get(Marks.LEADER_ANNOTATION);
    }

    private ConfigMap status() {
        return configMap(StatusMap.nameOf(cluster.name())).require();
    }

    private Resource<ConfigMap> configMap(String name) {
        return Sandbox.shared().client().configMaps().inNamespace(cluster.name()).withName(name);
    }
}

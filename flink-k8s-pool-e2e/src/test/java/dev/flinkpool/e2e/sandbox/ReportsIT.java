package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.Disk;
import dev.flinkpool.kube.StatusMap;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.pod.Marks;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** What a platform team sees of one handover, and how it goes back to Flink's own driver. */
class ReportsIT extends OneJobScenario {
    private static final String NAME = "reports";

    private final FlinkPoolCommand command = new FlinkPoolCommand(Submission.FLINK_2, NAME);

    @BeforeAll
    void startWithThePrometheusReporter() {
        Sandbox sandbox = Sandbox.shared();
        Path plugins = Disk.createSharedFolder(sandbox.data().resolve("plugins"));
        Command.run(
                "cp",
                "-rL",
                sandbox.flinkHome(Submission.FLINK_2) + "/plugins/metrics-prometheus",
                plugins.toString());
        start(
                Submission.application(NAME)
                        .workload("replicaset")
                        .set("parallelism.default", 1)
                        .set("containerized.master.env.FLINK_PLUGINS_DIR", "/data/plugins")
                        .set(
                                "metrics.reporter.prom.factory.class",
                                "org.apache.flink.metrics.prometheus.PrometheusReporterFactory"));
    }

    @Test
    @Order(1)
    void statusSaysWhyANodeCannotBeRemoved() {
        String node = cluster.nodesOf(job).get(0);
        Autoscalers.awaitProtected(() -> cluster.podsOf(job), "no completed checkpoint");

        Command.Result held = command.run("status", "--node", node);

        assertThat(held.out())
                .contains(
                        NAME + "/" + aTaskManager(),
                        "Protected: its job has no completed checkpoint yet");
        assertThat(held.exitCode()).isOne();
        job.checkpoint();
        Autoscalers.awaitFree(() -> cluster.podsOf(job), "can be handed over");
        assertThat(command.run("status", "--node", node).out()).doesNotContain(aTaskManager());
    }

    @Test
    @Order(1)
    void theCommandTheLogAndTheStatusNameOneVersion() {
        String release = command.run("--version").orThrow();

        assertThat(release).matches("flink-k8s-pool \\d+\\.\\d+\\.\\d+.*");
        String version = release.substring(release.indexOf(' ') + 1);
        assertThat(cluster.jobManagerLog()).contains(release);
        assertThat(command.run("status").out()).contains("Driver version: " + version + "\n");
        assertThat(command.run("status", "-A").out())
                .containsPattern(NAME + " +" + NAME + " +" + Pattern.quote(version) + " ");
    }

    @Test
    @Order(2)
    void statusSaysWhyATaskManagerIsMissing() {
        Episode episode = episode();
        nodes().leaveNoRoom();
        CompletableFuture<Duration> drain = nodes().startDrain(cluster.nodesOf(job).get(0));
        awaitReport(episode, Reason.UNSCHEDULABLE, "taint");

        Command.Result waiting = command.run("status", NAME);

        assertThat(waiting.out()).contains("Terminating", "Unschedulable", "untolerated taint");
        assertThat(waiting.exitCode()).isOne();
        awaitMetric("pool.default.phase.leaving.taskManagers", 1);
        awaitMetric("pool.default.phase.pending.taskManagers", 1);

        nodes().makeRoom();
        drain.join();
        awaitRecovery(1);
        await("a healthy status")
                .atMost(PROMPTLY)
                .untilAsserted(
                        () ->
                                assertThat(command.run("status").out())
                                        .contains(aTaskManager(), "No TaskManager is missing"));
    }

    @Test
    @Order(3)
    void metricsShowTheHandoverThroughRestAndPrometheus() {
        awaitMetric("outcome.completed.handovers", 1);
        awaitMetric("pool.default.phase.running.taskManagers", 1);
        awaitMetric("spillOvers", 0);
        awaitMetric("apiErrors", 0);
        assertThat(metric("handoverMillis_max")).isGreaterThan(1000);

        String pod = cluster.jobManagerPod().getMetadata().getName();
        String scrape =
                cluster.kubectl(
                        "get",
                        "--raw",
                        "/api/v1/namespaces/" + NAME + "/pods/" + pod + ":9249/proxy/metrics");
        assertThat(scrape)
                .containsPattern(
                        "flink_jobmanager_k8sPool_outcome_handovers\\{.*outcome=\"completed\".*} 1\\.0")
                .containsPattern(
                        "flink_jobmanager_k8sPool_pool_phase_taskManagers\\{(?=.*pool=\"default\")(?=.*phase=\"running\").*} 1\\.0")
                .containsPattern("flink_jobmanager_k8sPool_handoverMillis_count\\{.*} 1\\.0")
                .contains(
                        "flink_jobmanager_k8sPool_spillOvers{",
                        "flink_jobmanager_k8sPool_apiErrors{");
    }

    @Test
    @Order(3)
    void statusShowsTheMoveAndCheckEstimatesTheNext() {
        JsonNode status =
                Tools.tree(command.run("status", NAME, "-o", "json").orThrow()).at("/clusters/0");
        Command.Result check = command.run("check", NAME);

        assertThat(status.at("/jobManagers/0/leads").asText()).isEqualTo("yes");
        assertThat(status.at("/jobs/0/state").asText()).isEqualTo("RUNNING");
        assertThat(status.at("/slots/inUse").asInt()).isOne();
        assertThat(status.at("/moves/0/outcome").asText()).isEqualTo("completed");
        assertThat(status.at("/moves/0/pauseMillis").asDouble())
                .isEqualTo(metric("pauseMillis_max"));
        assertThat(status.at("/moves/0/phaseMillis")).hasSize(3);
        assertThat(check.orThrow())
                .containsPattern("ok +configuration .*running cluster")
                .containsPattern("ok +pod ")
                .contains("its one move", "To shorten it most:");
    }

    @Test
    @Order(4)
    void describeShowsEachStepOnce() {
        List<String> lines =
                cluster.kubectl("describe", "deployment", NAME)
                        .lines()
                        .filter(line -> line.contains(" flink-k8s-pool  "))
                        .toList();

        for (String step :
                List.of(
                        "Normal +HandoverStarted",
                        "Warning +Unschedulable",
                        "Normal +HandoverCompleted")) {
            assertThat(lines)
                    .filteredOn(line -> line.matches(" *" + step + " .*"))
                    .as(step)
                    .hasSize(1);
        }
    }

    @Test
    @Order(5)
    void checkFindsWhatWouldGetInTheWay() {
        cluster.kubectl("create", "quota", "tight", "--hard=requests.memory=1Gi");
        cluster.kubectl(
                "create",
                "pdb",
                "never",
                "--selector=component=taskmanager",
                "--max-unavailable=0");

        Command.Result check =
                command.run(
                        "check",
                        "-Dkubernetes.service-account=flink",
                        "-Dkubernetes.pool.workload=replicaset",
                        "-Dkubernetes.pool.node-pools=spot",
                        "-Dkubernetes.pool.node-pool.spot.patches=[{op: add, path: /spec/template/spec/dnsPolicy, value: Nowhere}]",
                        "-Dkubernetes.pool.cache.datasets=images");
        cluster.kubectl("delete", "quota,pdb", "--all");

        assertThat(check.out())
                .containsPattern("ok +version")
                .containsPattern("fail +crd .*Dataset is not served")
                .containsPattern("fail +nodes .*'spot' matches no node")
                .containsPattern("fail +workload .*dnsPolicy")
                .containsPattern("fail +quota +tight ")
                .containsPattern("warn +budget +never ");
        assertThat(check.exitCode()).isOne();
    }

    @Test
    @Order(6)
    void aJobManagerThatRestartsWithTheFlagOffRemovesOurPodsAndResumes() {
        job.checkpoint();
        var flinkConfig =
                Sandbox.shared()
                        .client()
                        .configMaps()
                        .inNamespace(NAME)
                        .withName("flink-config-" + NAME);
        ConfigMap edited = flinkConfig.get();
        edited.getData()
                .compute(
                        "config.yaml",
                        (name, text) -> text.replace("workload: replicaset", "workload: none"));
        Sandbox.shared().client().resource(edited).update();
        cluster.kubectl("create", "role", "stock", "--verb=create", "--resource=pods");
        cluster.kubectl(
                "create",
                "rolebinding",
                "stock",
                "--role=stock",
                "--serviceaccount=" + NAME + ":flink");

        cluster.replaceJobManager();

        await("Flink's own pod, and no other")
                .until(
                        () ->
                                FlinkCluster.names(cluster.taskManagerPods())
                                        .equals(List.of(NAME + "-taskmanager-1-1")));
        job.awaitProgress();
        assertThat(cluster.kubectl("get", "replicasets", "-l", Marks.WORKLOAD_LABEL, "-o", "name"))
                .isEmpty();
        assertThat(cluster.objects())
                .doesNotContain("configmap/" + StatusMap.nameOf(NAME))
                .noneMatch(name -> name.contains("-agent-"));
        assertThat(cluster.jobManagerLog())
                .contains("flink-k8s-pool left are being removed")
                .doesNotContain("Could not remove", "Fatal error");
    }

    private void awaitMetric(String name, double value) {
        await(name + " = " + value)
                .atMost(PROMPTLY)
                .untilAsserted(() -> assertThat(metric(name)).as(name).isEqualTo(value));
    }

    private double metric(String name) {
        return cluster.rest()
                .get("jobmanager/metrics?get=k8sPool." + name)
                .at("/0/value")
                .asDouble(Double.NaN);
    }
}

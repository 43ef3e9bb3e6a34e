package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The chart's alerts and dashboard, under a real Prometheus. Only their waits are shortened. */
@Tag("matrix")
class MonitoringIT extends OneJobScenario {
    private static final String NAME = "monitored";
    private static final String MISSING = "FlinkPoolTaskManagerMissing";
    private static final String HELD = "FlinkPoolNodesHeld";
    private static final String COSTLY = "FlinkPoolEvictionWasCostly";
    private static final String LONG = "FlinkPoolPauseWasLong";
    private static final String COLD = "FlinkPoolMoveWasCold";
    private static final String FAILING = "FlinkPoolDriverFailing";

    private Prometheus prometheus;

    @BeforeAll
    void startPrometheusAndThenTheJob(@TempDir Path folder) {
        start(
                Submission.application(NAME)
                        .workload("replicaset")
                        .set("parallelism.default", 1)
                        .set("state.backend.type", "rocksdb")
                        .jobArguments("--ballast-mb=48")
                        .reportingToPrometheus()
                        .preparedBy(sandbox -> install(folder)));
    }

    private void install(Path folder) {
        Tools.helm(
                        "install",
                        "pool",
                        Project.CHART.toString(),
                        "-n",
                        NAME,
                        "--set",
                        "serviceAccount.create=true,rights.workloads={replicaset},"
                                + "alerts.missingFor=75s,alerts.protectedFor=75s,alerts.window=20s")
                .orThrow();
        Map<String, String> files = dataOf("pool-prometheus");
        prometheus = new Prometheus(folder, files.get("scrape.yaml"), files.get("rules.yaml"));
    }

    @AfterAll
    void uninstall() {
        Tools.helm("uninstall", "pool", "-n", NAME, "--ignore-not-found").orThrow();
        if (prometheus != null) {
            prometheus.stop();
        }
    }

    @Test
    @Order(1)
    void aNewClusterRaisesNoAlertUntilItHasHeldItsNodeForLong() {
        assertThat(prometheus.alertNames())
                .containsExactlyInAnyOrder(MISSING, HELD, COSTLY, LONG, COLD, FAILING);
        assertThat(firedWithin("1h")).isEmpty();

        awaitFiring(HELD + " noCheckpointYet");
        assertThat(firedWithin("1h")).containsOnly(HELD);

        job.checkpoint();
        awaitFiring();
    }

    @Test
    @Order(2)
    void aHandoverRaisesNoAlertAndFillsTheDashboard() {
        Episode episode = episode();

        nodes().drain(cluster.nodesOf(job).get(0));

        awaitRecovery(1);
        assertHandedOver(episode);
        JsonNode dashboard = Tools.tree(dataOf("pool-dashboard").get("flink-k8s-pool.json"));
        await("the handover on the dashboard").until(() -> valueOf(dashboard, "Handed over") >= 1);
        assertThat(valueOf(dashboard, "Pause")).isPositive();
        assertThat(valueOf(dashboard, "Longest pause")).isPositive();
        assertThat(valueOf(dashboard, "Cold moves")).isZero();
        assertThat(valueOf(dashboard, "TaskManagers")).isOne();
        assertThat(valueOf(dashboard, "Costly evictions")).isZero();
        assertThat(dashboard.findValuesAsText("expr"))
                .isNotEmpty()
                .allSatisfy(
                        query ->
                                assertThat(ask(query))
                                        .as(query)
                                        .isNotEmpty()
                                        .noneMatch(
                                                series ->
                                                        series.at("/value/1")
                                                                .asText()
                                                                .equals("NaN")));
        assertThat(List.of(1, 2))
                .map(i -> dashboard.at("/templating/list/" + i + "/query").asText())
                .map(
                        query ->
                                query.replaceAll(
                                        "label_values\\((.*), (\\w+)\\)", "count by ($2) ($1)"))
                .map(query -> ask(query).get(0).get("metric").elements().next().asText())
                .containsOnly(NAME);
        long seconds = Duration.between(episode.start(), Instant.now()).toSeconds();
        assertThat(firedWithin(seconds - 4 + "s")).isEmpty();
    }

    @Test
    @Order(3)
    void anEvictionWithNoRoomIsCostlyLongAndColdAndLeavesATaskManagerMissing() {
        nodes().leaveNoRoom();

        cluster.kubectl("delete", "pod", aTaskManager(), "--grace-period=15");

        awaitFiring(MISSING);
        nodes().makeRoom();
        awaitRecovery(1);
        // A handover has its outcome only when the job runs again.
        await("the alerts about the move")
                .untilAsserted(() -> assertThat(firedWithin("1h")).contains(COSTLY, LONG, COLD));
        awaitFiring(LONG);
        await("the pause to be forgotten")
                .atMost(Duration.ofMinutes(3))
                .until(() -> !firedWithin("3s").contains(LONG));
        assertThat(firedWithin("1h")).doesNotContain(FAILING);
    }

    @Test
    @Order(4)
    void aRightThatIsTakenAwayShowsAsAFailingDriver() {
        setVerbsOnPods("get", "list", "watch", "delete");

        cluster.kubectl("annotate", "pod", aTaskManager(), "flink-k8s-pool/eviction-reason-");

        awaitFiring(FAILING + " ApiError");
        setVerbsOnPods("get", "list", "watch", "delete", "patch");
        awaitFiring();
    }

    private void setVerbsOnPods(String... verbs) {
        String patch = "[{op: replace, path: /rules/0/verbs, value: " + List.of(verbs) + "}]";
        cluster.kubectl("patch", "role", "pool-replicaset", "--type=json", "-p", patch);
    }

    /** Each is an alert's name, and its reason if it has one. */
    private void awaitFiring(String... alerts) {
        await("the alerts " + List.of(alerts))
                .pollInterval(Duration.ofSeconds(1))
                .untilAsserted(
                        () ->
                                assertThat(prometheus.query("ALERTS{alertstate='firing'}"))
                                        .map(series -> series.get("metric"))
                                        .allMatch(
                                                labels -> labels.path("app").asText().equals(NAME))
                                        .map(
                                                labels ->
                                                        (labels.get("alertname").asText()
                                                                        + " "
                                                                        + labels.path("reason")
                                                                                .asText())
                                                                .strip())
                                        .containsExactlyInAnyOrder(alerts));
    }

    private List<String> firedWithin(String time) {
        return prometheus.query("max_over_time(ALERTS{alertstate='firing'}[" + time + "])").stream()
                .map(series -> series.at("/metric/alertname").asText())
                .toList();
    }

    private double valueOf(JsonNode dashboard, String title) {
        JsonNode panel =
                Tools.items(dashboard.get("panels")).stream()
                        .filter(one -> one.get("title").asText().equals(title))
                        .findFirst()
                        .orElseThrow();
        return ask(panel.at("/targets/0/expr").asText()).get(0).at("/value/1").asDouble();
    }

    /** Fills in the variables as Grafana does. */
    private List<JsonNode> ask(String query) {
        return prometheus.query(
                query.replaceAll("\\$(namespace|cluster)", NAME)
                        .replace("$__range", "1h")
                        .replace("$__rate_interval", "1m"));
    }

    private static Map<String, String> dataOf(String configMap) {
        return Sandbox.shared()
                .client()
                .configMaps()
                .inNamespace(NAME)
                .withName(configMap)
                .get()
                .getData();
    }
}

package dev.flinkpool.cli;

import static dev.flinkpool.cli.Fixtures.CHECKPOINTS;
import static dev.flinkpool.cli.Fixtures.HA;
import static dev.flinkpool.cli.Fixtures.bare;
import static dev.flinkpool.cli.Fixtures.flinkConfig;
import static dev.flinkpool.cli.Fixtures.jobManager;
import static dev.flinkpool.cli.Fixtures.node;
import static dev.flinkpool.cli.Fixtures.pooledTaskManager;
import static dev.flinkpool.cli.Fixtures.service;
import static dev.flinkpool.cli.Fixtures.stockTaskManager;
import static dev.flinkpool.cli.Fixtures.with;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.cli.eviction.Obstacle;
import dev.flinkpool.plan.Protection;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class SavingsTest {
    private static final String ORDERS = "shop/orders";

    @RegisterExtension final ListServer api = new ListServer();

    /** Each node has another fate. */
    private void addAMixedCluster() {
        Stream.of("base", "idle", "ready", "fragile", "shared", "full")
                .forEach(name -> api.add(node(name)));
        api.add(bare("base", "1"), jobManager(ORDERS, "base"), service("idle", "500m"));
        api.add(flinkConfig(ORDERS, "config.yaml", CHECKPOINTS + HA));
        api.add(
                stockTaskManager(ORDERS, "ready"),
                stockTaskManager(ORDERS, "full"),
                service("full", "4"));
        api.add(stockTaskManager(ORDERS, "shared"), bare("shared", "1"));
        api.add(
                flinkConfig("ads/clicks", "config.yaml", HA),
                stockTaskManager("ads/clicks", "fragile"));
    }

    @Test
    void namesTheNodesWhatIsAtStakeAndEachJobsFix() {
        addAMixedCluster();

        Run run = api.run("savings");

        assertThat(run.exitCode()).isZero();
        assertThat(run.out())
                .containsSubsequence(
                        """
                        ads/clicks (pods: 1, nodes: 1, CPUs: 1.0, GiB: 1.0)
                        """,
                        """
                        - TaskManager: With the driver on: Protected: its job has checkpointing off.
                          Fix: Set execution.checkpointing.interval, unless the job's code does.
                        """,
                        "shop/orders (pods: 4, nodes: 4, CPUs: 4.0, GiB: 4.0)",
                        "Fix: Turn the driver on",
                        """
                        GROUP                NODES   CPUS   MEMORY-GIB
                        now                  1       8.0    32.0
                        with-driver          1       8.0    32.0
                        after-fixes          1       8.0    32.0
                        held-only-by-flink   3       24.0   96.0
                        all                  6       48.0   192.0
                        """);
        assertThat(rows(report().get("nodes"), "node", "givenBack", "usedPercent", "heldBy"))
                .containsExactly(
                        "fragile after-fixes 13 [\"ads/clicks\"]",
                        "full never 63 [\"shop/orders\"]",
                        "idle now 6 []",
                        "ready with-driver 13 [\"shop/orders\"]");
    }

    @Test
    void karpenterHasNoThresholdAndEvictsFlinksOwnPods() {
        api.add(
                node("base"),
                bare("base", "1"),
                flinkConfig(ORDERS, "config.yaml", CHECKPOINTS + HA));
        api.add(with(node("full"), "metadata: {labels: {karpenter.sh/nodepool: a}}"));
        api.add(service("full", "5"), stockTaskManager(ORDERS, "full"));

        assertThat(rows(report().get("nodes"), "node", "autoscaler", "givenBack"))
                .containsExactly("full karpenter now");
    }

    @Test
    void itCountsWhatFreeSlotsHold() {
        api.add(node("a"));
        Stream.generate(() -> pooledTaskManager(ORDERS, "a", "Free: its job can be handed over"))
                .limit(3)
                .forEach(api::add);
        api.add(
                Yaml.as(
                        ConfigMap.class,
                        "metadata: {name: orders-pool-status, namespace: shop, labels: {flink-k8s-pool/status: 'true'}}\ndata: {slots: '6', slotsInUse: '3'}"));

        assertThat(api.run("savings").out())
                .contains(
                        "3 of 6 slots are free, and hold 1.5 CPUs and 1.5 GiB.",
                        "would not need: 1.");
    }

    @Test
    void aHigherThresholdLetsAFullerNodeGo() {
        api.add(node("base"), bare("base", "1"), node("half"), service("half", "4"));

        assertThat(report().get("nodes")).isEmpty();
        assertThat(api.run("savings -o json --threshold 0.51").json().findValuesAsText("node"))
                .containsExactly("half");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    CHECKPOINTS HA                                        | with-driver | now         | no-controller
                    CHECKPOINTS                                           | with-driver | after-fixes | no-controller no-ha
                    HA                                                    | after-fixes | after-fixes | no-controller no-checkpointing
                    HA execution.checkpointing.interval: 0 s              | after-fixes | after-fixes | no-controller no-checkpointing
                    execution.runtime-mode: BATCH                         | never       | never       | no-controller no-ha batch
                    HA kubernetes.pool.eviction.policy: allow             | with-driver | now         | no-controller
                    kubernetes.pool.eviction.policy: none                 | with-driver | now         | no-controller
                    CHECKPOINTS HA kubernetes.pool.eviction.policy: block | after-fixes | after-fixes | no-controller policy
                    CHECKPOINTS HA $internal.flink.version: v1_19         | after-fixes | after-fixes | no-controller old-flink
                    HA execution.checkpointing.interval: often            | after-fixes | after-fixes | no-controller unread-configuration
                    CHECKPOINTS HA kubernetes.pool.eviction.policy: maybe | after-fixes | after-fixes | no-controller unread-configuration
                    """)
    void aStockJobIsJudgedByItsStoredConfiguration(
            String config, String taskManagersNode, String jobManagersNode, String obstacles) {
        String text = config.replaceAll("CHECKPOINTS ?", CHECKPOINTS).replaceAll("HA ?", HA);
        api.add(node("base"), bare("base", "1"), node("jm"), node("tm"));
        api.add(flinkConfig(ORDERS, "config.yaml", text));
        api.add(jobManager(ORDERS, "jm"), stockTaskManager(ORDERS, "tm"));

        JsonNode report = report();

        assertThat(report.findValuesAsText("givenBack"))
                .containsExactly(jobManagersNode, taskManagersNode);
        assertThat(report.findValuesAsText("obstacle")).containsOnly(obstacles.split(" "));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            textBlock =
                    """
                    spec: {volumes: [{name: a, emptyDir: {}}]}                     | with-driver | local-storage
                    metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'}} | after-fixes | own-mark
                    metadata: {labels: {guarded: 'yes'}}                           | after-fixes | budget
                    {metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: b}}, spec: {volumes: [{name: a, emptyDir: {}}]}} | after-fixes | local-storage
                    """)
    void theDriverLiftsOnlyWhatItMay(String change, String stage, String obstacle) {
        api.add(node("base"), bare("base", "1"), node("tm"));
        api.add(Yaml.budget("guard", "selector: {matchLabels: {guarded: 'yes'}}"));
        api.add(flinkConfig(ORDERS, "flink-conf.yaml", CHECKPOINTS + HA));
        api.add(with(stockTaskManager(ORDERS, "tm"), change));

        JsonNode report = report();

        assertThat(report.findValuesAsText("givenBack")).containsExactly(stage);
        assertThat(rows(report.at("/clusters/0/obstacles"), "obstacle", "lifts"))
                .containsExactlyInAnyOrder("no-controller with-driver", obstacle + " " + stage);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    Free: its job can be handed over                   | now
                    Protected: its job has no completed checkpoint yet | with-driver
                    Protected: its job has checkpointing off           | after-fixes
                    Protected: for a reason of a later version         | after-fixes
                    Protected: it may hold shuffle data                | never
                    """)
    void whereTheDriverIsOnItsOwnVerdictCounts(String reason, String stage) {
        api.add(
                node("base"),
                bare("base", "1"),
                node("tm"),
                pooledTaskManager(ORDERS, "tm", reason));

        JsonNode report = report();

        assertThat(report.findValuesAsText("givenBack")).containsExactly(stage);
        assertThat(report.findValuesAsText("reason"))
                .isEqualTo(stage.equals("now") ? List.of() : List.of(reason + "."));
    }

    static Stream<String> causesToProtect() {
        return Fixtures.protections().filter(Protection::protect).map(Protection::code).distinct();
    }

    @ParameterizedTest
    @MethodSource("causesToProtect")
    void everyReasonToProtectHasAFixOfItsOwn(String cause) {
        assertThat(Obstacle.ofCause(cause)).isNotEqualTo(Obstacle.PROTECTED);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "status: {phase: Succeeded}",
                "metadata: {deletionTimestamp: '2030-01-01T00:00:00Z'}",
                "metadata: {ownerReferences: [{kind: DaemonSet, controller: true}]}",
                "metadata: {ownerReferences: [{kind: Node, controller: true}]}"
            })
    void somePodsNeitherHoldTheirNodeNorNeedAnother(String change) {
        api.add(node("only"), with(bare("only", "1"), change));

        assertThat(report().findValuesAsText("givenBack")).containsExactly("now");
    }

    @Test
    void itOnlyListsAndFollowsEveryPage() {
        api.add(node("base"), flinkConfig(ORDERS, "config.yaml", CHECKPOINTS + HA));
        Stream.generate(() -> stockTaskManager(ORDERS, "base")).limit(1001).forEach(api::add);

        assertThat(report().at("/clusters/0/pods").asInt()).isEqualTo(1001);
        assertThat(api.requests)
                .allMatch(request -> request.startsWith("GET ") && request.contains("limit=500"))
                .filteredOn(request -> request.contains("/pods?"))
                .hasSize(3);
    }

    @ParameterizedTest
    @CsvSource({
        "/api/v1/pods, 1, 'in all namespaces, so only shop was read'",
        "/api/v1/nodes, 2, You may not list nodes"
    })
    void noNodeIsPromisedOnAPartialView(String forbidden, int clusters, String note) {
        addAMixedCluster();
        api.refuse(forbidden, 403);

        JsonNode report = api.run("savings -n shop -o json").json();

        assertThat(report.get("clusters")).hasSize(clusters);
        assertThat(report.get("nodes")).isEmpty();
        assertThat(report.get("totals")).isEmpty();
        assertThat(api.run("savings -n shop").out()).contains(note, "No node is judged");
    }

    @Test
    void aJobWhoseConfigurationMayNotBeReadIsPromisedNothing() {
        addAMixedCluster();
        api.refuse(".*/configmaps", 403);

        JsonNode report = report();

        assertThat(report.findValuesAsText("givenBack"))
                .contains("after-fixes")
                .doesNotContain("with-driver");
        assertThat(report.get("notes").toString()).contains("You may not list configmaps.");
    }

    @ParameterizedTest
    @CsvSource({
        ".*/pods, 403, You may not list pods",
        ".*/poddisruptionbudgets, 401, gave no answer"
    })
    void itStopsWhereItCannotTell(String path, int status, String message) {
        addAMixedCluster();
        api.refuse(path, status);

        Run run = api.run("savings");

        assertThat(run.exitCode()).isEqualTo(3);
        assertThat(run.err()).contains(message);
        assertThat(run.out()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            textBlock =
                    """
                    savings --threshold 50%  | --threshold is '50%'. Give a number above 0 and up to 1
                    savings --threshold 0    | --threshold is '0'
                    savings --threshold 65   | --threshold is '65'
                    savings --threshold NaN  | --threshold is 'NaN'
                    savings orders           | Leave 'orders' out
                    status --threshold 0.5   | --threshold goes with savings
                    status -A orders         | Leave 'orders' out
                    status -A --node a       | Leave '--node' out
                    check --watch            | --watch goes with
                    status -A --watch        | --watch goes with
                    check -A                 | --all-namespaces goes with status and savings
                    """)
    void wrongUsageIsNamedBeforeAnythingIsRead(String line, String message) {
        Run run = api.run(line);

        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(run.err()).contains(message);
        assertThat(api.requests).isEmpty();
    }

    private JsonNode report() {
        Run run = api.run("savings -o json");
        assertThat(run.exitCode()).as(run.out()).isZero();
        return run.json();
    }

    private static List<String> rows(JsonNode table, String... columns) {
        List<String> rows = new ArrayList<>();
        for (JsonNode row : table) {
            Stream<String> cells =
                    Stream.of(columns)
                            .map(row::get)
                            .map(cell -> cell.isArray() ? cell.toString() : cell.asText());
            rows.add(String.join(" ", cells.toList()));
        }
        return rows;
    }
}

package dev.flinkpool.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.cli.report.Exit;
import dev.flinkpool.cli.status.ClusterStatus;
import dev.flinkpool.cli.status.NodeStatus;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class StatusTest {
    private static final String OWNED = "ownerReferences: [{kind: ReplicaSet, controller: true}]";
    private static final Node NODE = Yaml.as(Node.class, "metadata: {name: node-7}");
    private static final String FLAG_ON = "kubernetes:\n  pool:\n    workload: replicaset";

    @Test
    void aHealthyClusterListsItsPoolsAndCountsParkedPods() {
        Pod parked = pod("", "schedulingGates: [{name: flink-k8s-pool/parked}]", "phase: Pending");
        Pod running =
                pod(
                        "labels: {flink-k8s-pool/pool: spot}, annotations: {flink-k8s-pool/eviction-reason: 'Free: it is idle'}",
                        "nodeName: node-7",
                        "phase: Running");

        ClusterStatus status =
                new ClusterStatus(
                        jobManager(1), published(0, "", "0"), null, List.of(parked, running));

        assertThat(status.exit()).isEqualTo(Exit.OK);
        assertThat(status.text())
                .isEqualTo(
                        """
                        Cluster orders in namespace shop
                        Driver version: 1.2.3

                        POOL   WANTED   RUNNING   PENDING   STANDBY   LEAVING
                        spot   1        1         0         0         0

                        TASKMANAGER   POOL   NODE     PHASE     EVICTION
                        orders-x      spot   node-7   Running   Free: it is idle
                        Parked pods, which hold no node: 1

                        No TaskManager is missing.
                        """);
    }

    static Stream<Arguments> missing() {
        Pod unschedulable =
                pod(
                        "",
                        "",
                        "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: Insufficient cpu}]");
        Pod noImage =
                pod(
                        "",
                        "",
                        "containerStatuses: [{state: {waiting: {reason: ErrImagePull, message: no such tag}}}]");
        Pod stock = pod("", "", "phase: Running");
        return Stream.of(
                Arguments.of(
                        1,
                        published(1, "PodRefused: exceeded quota", "0"),
                        FLAG_ON,
                        List.of(),
                        "exceeded quota (pool 'spot')"),
                Arguments.of(1, published(1, "", "0"), FLAG_ON, List.of(), "1 still starting"),
                Arguments.of(1, published(0, "", "2"), FLAG_ON, List.of(), "PoolsFull: 2 wanted"),
                Arguments.of(
                        1,
                        published(1, "", "0"),
                        FLAG_ON,
                        List.of(unschedulable),
                        "Unschedulable: Insufficient cpu"),
                Arguments.of(
                        1,
                        published(1, "", "0"),
                        FLAG_ON,
                        List.of(noImage),
                        "ErrImagePull: no such tag"),
                Arguments.of(
                        0, published(0, "", "0"), FLAG_ON, List.of(), "No JobManager is running"),
                Arguments.of(
                        1,
                        new ConfigMapBuilder()
                                .addToData("leftAlone", "ReplicaSet orders-a")
                                .build(),
                        FLAG_ON,
                        List.of(),
                        "UnknownFormat: ReplicaSet orders-a"),
                Arguments.of(1, null, FLAG_ON, List.of(stock), "flink-k8s-pool.jar is missing"),
                Arguments.of(1, null, FLAG_ON, List.of(), "has published no status"),
                Arguments.of(1, null, "a: b", List.of(stock), "Set kubernetes.pool.workload"));
    }

    @ParameterizedTest(name = "{4}")
    @MethodSource("missing")
    void saysWhyATaskManagerIsMissing(
            int jobManagers, ConfigMap published, String config, List<Pod> pods, String why) {
        ConfigMap flinkConfig = new ConfigMapBuilder().addToData("config.yaml", config).build();

        ClusterStatus status =
                new ClusterStatus(jobManager(jobManagers), published, flinkConfig, pods);

        assertThat(status.exit()).isEqualTo(Exit.PROBLEM);
        assertThat(status.text()).contains(why);
        assertThat(status.json().get("problems").toString()).contains(why);
    }

    @ParameterizedTest
    @CsvSource({"60, OK, s left.", "-1, PROBLEM, Its time is up."})
    void aPodThatStartsForAMoveIsNoProblemWhileTheMoveHasTime(
            int secondsLeft, Exit exit, String text) {
        ConfigMap published = published(1, "", "0");
        published
                .getData()
                .put(
                        "moves",
                        "[{\"what\": \"orders-x\", \"phase\": \"starting\", \"waitsFor\": \"a standby runs\", \"deadline\": \"%s\"}]"
                                .formatted(Instant.now().plusSeconds(secondsLeft)));

        ClusterStatus status = new ClusterStatus(jobManager(1), published, null, List.of());

        assertThat(status.exit()).isEqualTo(exit);
        assertThat(status.text()).contains("Phase: starting. It waits until a standby runs.", text);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '\'',
            textBlock =
                    """
                    [{"outcome": "completed", "cold": true, "pauseMillis": 23000, "later": 1}] | completed, cold   23.0 s
                    [{"outcome": "noStandby", "detail": "a\\u001b[2J\\nb"}]                      | Not clean
                    [null, {"what": null, "since": "never", "phaseMillis": {"slots": null}}]   | Last moves
                    [{"pauseMillis": "long"}]                                                  | is damaged
                    [{                                                                         | is damaged
                    """)
    void storedMovesAreShownAsTextWhateverTheyHold(String moves, String text) {
        ConfigMap published = published(0, "", "0");
        published.getData().put("moves", moves);

        assertThat(new ClusterStatus(jobManager(1), published, null, List.of()).text())
                .contains(text)
                .doesNotContain("\u001b");
    }

    @Test
    void aProtectedTaskManagerHoldsItsNodeWithTheDriversReason() {
        Pod pod = pod(OWNED, "", "phase: Running");
        pod.getMetadata().setAnnotations(new HashMap<>());
        Fixtures.mark(pod, "Protected: its job is a batch job");

        NodeStatus status = new NodeStatus(NODE, List.of(pod), List.of());

        assertThat(status.exit()).isEqualTo(Exit.PROBLEM);
        assertThat(status.text()).contains("shop/orders-x   Protected: its job is a batch job.");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            textBlock =
                    """
                    labels: {component: taskmanager}                              | ""  | set kubernetes.pool.workload
                    annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'} | "" | Nothing on node
                    OWNED, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'}     | ""  | which the driver did not write
                    OWNED, deletionTimestamp: '2030-01-01T00:05:00Z'              | ""  | goes by 2030-01-01T00:05:00Z
                    OWNED, labels: {guarded: 'yes'}                               | ""  | budget guard allows no eviction
                    OWNED                        | volumes: [{name: a, emptyDir: {}}]   | local volumes [a]
                    OWNED, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: a} | volumes: [{name: a, emptyDir: {}}] | Nothing on node
                    ownerReferences: [{kind: DaemonSet, controller: true}] | volumes: [{name: a, emptyDir: {}}] | Nothing on node
                    """)
    void saysWhyANodeCannotBeRemoved(String metadata, String spec, String why) {
        Pod pod = pod(metadata.replace("OWNED", OWNED), spec, "phase: Running");
        PodDisruptionBudget budget =
                Yaml.budget("guard", "selector: {matchLabels: {guarded: 'yes'}}");

        NodeStatus status = new NodeStatus(NODE, List.of(pod), List.of(budget));

        assertThat(status.text()).contains(why);
        assertThat(status.json()).containsEntry("removable", why.startsWith("Nothing"));
    }

    private static Pod pod(String metadata, String spec, String status) {
        return Yaml.as(
                Pod.class,
                "metadata: {name: orders-x, namespace: shop, %s}\nspec: {%s}\nstatus: {%s}",
                metadata,
                spec,
                status);
    }

    private static Deployment jobManager(int ready) {
        return Yaml.as(
                Deployment.class,
                "metadata: {name: orders, namespace: shop}\nstatus: {readyReplicas: %d}",
                ready);
    }

    private static ConfigMap published(int pending, String reason, String unplaced) {
        String pools =
                """
                [{"name": "spot", "wanted": %d, "running": 1, "pending": %d, "standby": 0, "leaving": 0, "reason": "%s"}]
                """
                        .formatted(1 + pending, pending, reason);
        return new ConfigMapBuilder()
                .addToData(Map.of("pools", pools, "unplaced", unplaced, "version", "1.2.3"))
                .build();
    }
}

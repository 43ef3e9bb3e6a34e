package dev.flinkpool.cli;

import static dev.flinkpool.cli.Fixtures.flinkConfig;
import static dev.flinkpool.cli.Fixtures.flinkMetadata;
import static dev.flinkpool.cli.Fixtures.jobManager;
import static dev.flinkpool.cli.Fixtures.pooledTaskManager;
import static dev.flinkpool.cli.Fixtures.stockTaskManager;
import static dev.flinkpool.cli.Fixtures.with;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.kube.StatusMap;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class FleetStatusTest {
    private static final String BATCH = "Protected: its job is a batch job";

    @RegisterExtension final ListServer api = new ListServer();

    @Test
    void listsEveryClusterWithItsVersionAndWhyItIsProtected() {
        addPooled("shop", "version: 1.2.3", BATCH);
        addPooled("ads", "", "Free: it is idle");

        Run run = api.run("status -A");

        assertThat(run.out())
                .isEqualTo(
                        """
                        NAMESPACE   CLUSTER   VERSION   PROBLEMS   PODS   PROTECTED   WHY
                        ads         orders    unknown   0          3      0           -
                        shop        orders    1.2.3     0          3      2           TaskManager: Protected: its job is a batch job.
                        """);
        assertThat(run.exitCode()).isZero();
    }

    @Test
    void theJsonAddsToThatOfOneNamespace() {
        addPooled("shop", "version: 1.2.3", BATCH);

        JsonNode cluster = api.run("status --all-namespaces -o json").json().at("/clusters/0");

        assertThat(cluster.get("taskManagers")).hasSize(2);
        assertThat(cluster.get("version").asText()).isEqualTo("1.2.3");
        assertThat(cluster.get("protected").asInt()).isEqualTo(2);
        assertThat(cluster.at("/protectedBecause/0").asText()).contains(BATCH);
    }

    @Test
    void aStockClusterHasNoVersionAndIsAProblem() {
        api.add(deployment("shop"), flinkConfig("shop/orders", "config.yaml", "a: b"));
        api.add(stockTaskManager("shop/orders", "a"));

        Run run = api.run("status -A");

        assertThat(run.out())
                .containsPattern("shop +orders +- +1 +1 +1 +.*Flink's own driver made it");
        assertThat(run.exitCode()).isOne();
    }

    @Test
    void theNumberOfRequestsDoesNotGrowWithTheClusters() {
        for (int team = 0; team < 20; team++) {
            addPooled("team-" + team, "", BATCH);
        }

        assertThat(api.run("status -A -o json").json().get("clusters")).hasSize(20);
        assertThat(api.requests)
                .hasSize(5)
                .allMatch(request -> request.startsWith("GET ") && request.contains("limit=500"));
    }

    @Test
    void withRightsInOneNamespaceItListsThatAndSaysSo() {
        addPooled("shop", "version: 1.2.3", BATCH);
        addPooled("ads", "version: 1.2.3", BATCH);
        api.refuse("(?!.*/namespaces/shop/).*", 403);

        Run run = api.run("status -A -n shop");

        assertThat(run.out()).contains("1.2.3", "so only shop was read").doesNotContain("ads");
        assertThat(run.exitCode()).isZero();
    }

    @Test
    void aStatusThatMayNotBeReadIsNoProblemOfTheCluster() {
        addPooled("shop", "version: 1.2.3", BATCH);
        api.refuse(".*/configmaps", 403);

        Run run = api.run("status -A");

        assertThat(run.out()).contains("unknown", "You may not list configmaps.");
        assertThat(run.exitCode()).isZero();
    }

    @Test
    void noClusterIsNoProblem() {
        assertThat(api.run("status -A")).isEqualTo(new Run(0, "There is no Flink cluster.\n", ""));
    }

    private void addPooled(String namespace, String status, String reason) {
        String cluster = namespace + "/orders";
        api.add(deployment(namespace), jobManager(cluster, "a"));
        api.add(pooledTaskManager(cluster, "a", reason), pooledTaskManager(cluster, "b", reason));
        api.add(
                Yaml.as(
                        ConfigMap.class,
                        "metadata: {name: %s, namespace: %s, labels: {flink-k8s-pool/status: 'true'}}\ndata: {%s}",
                        StatusMap.nameOf("orders"),
                        namespace,
                        status));
    }

    private static Deployment deployment(String namespace) {
        return with(
                Yaml.as(Deployment.class, "metadata: {name: orders}\nstatus: {readyReplicas: 1}"),
                flinkMetadata(namespace + "/orders", "jobmanager"));
    }
}

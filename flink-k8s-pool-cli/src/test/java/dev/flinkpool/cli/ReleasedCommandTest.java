package dev.flinkpool.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import dev.flinkpool.cli.check.Check;
import dev.flinkpool.cli.input.Blueprint;
import dev.flinkpool.cli.input.Input;
import dev.flinkpool.cli.report.Report;
import dev.flinkpool.cli.status.ClusterStatus;
import dev.flinkpool.cli.status.NamespaceStatus;
import dev.flinkpool.cli.status.NodeStatus;
import java.io.InputStream;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Scripts rely on the command of commit 0f553e1. More may be added, and none of this may go. */
class ReleasedCommandTest {
    private static final Pod POD =
            Yaml.as(
                    Pod.class,
                    "metadata: {name: orders-x, namespace: shop}\nspec: {}\nstatus: {phase: Running}");

    @Test
    void theEntryPointKeepsItsName() throws ReflectiveOperationException {
        Class<?> main = Class.forName("dev.flinkpool.cli.Main");

        assertThat(main.getMethod("main", String[].class).getModifiers())
                .matches(Modifier::isStatic);
    }

    @Test
    void exitCodesKeepTheirMeaning() {
        assertThat(Run.of("preview").exitCode()).isEqualTo(0);
        assertThat(Run.of("preview", "-Dkubernetes.pool.workload=other").exitCode()).isEqualTo(1);
        assertThat(Run.of("no-such-command").exitCode()).isEqualTo(2);
        assertThat(Run.of("status", "--kubeconfig", "no-such-file").exitCode()).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"help", "-h", "--help"})
    void helpIsOffered(String word) {
        assertThat(Run.of(word).out()).startsWith("usage: flink-pool");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "check orders -f a -n shop -o json -D k=v --kubeconfig b --context c",
                "check orders --file a --namespace shop --output json -Dk=v --kubeconfig=b --context=c"
            })
    void flagsKeepTheirMeaning(String line) {
        Arguments arguments = new Arguments(line.split(" "));

        assertThat(arguments.command()).isEqualTo(Arguments.Command.CHECK);
        assertThat(arguments.file()).contains("a");
        assertThat(arguments.wantsJson()).isTrue();
        assertThat(arguments.overrides())
                .isEqualTo(
                        Map.of(
                                "k", "v",
                                "kubernetes.cluster-id", "orders",
                                "kubernetes.namespace", "shop",
                                "kubernetes.config.file", "b",
                                "kubernetes.context", "c"));
        assertThat(new Arguments("preview", "--rbac", "-o", "text").onlyRbac()).isTrue();
        assertThat(new Arguments("status", "--node", "node-7").node()).contains("node-7");
    }

    @Test
    void previewAndErrorsKeepTheirFields() {
        assertFields(
                Run.of("preview", "-o", "json", "-Dkubernetes.pool.workload=replicaset").json(),
                "STRING /workload /warnings/0 /rbac/0/kind /workloads/0/kind");
        assertFields(Run.of("no-such-command", "-o", "json").json(), "STRING /errors/0");
    }

    @Test
    void checkKeepsItsFields() {
        KubernetesClient client = mock(KubernetesClient.class);
        when(client.getKubernetesSerialization()).thenReturn(new KubernetesSerialization());
        when(client.raw("/version"))
                .thenReturn("{\"major\": \"1\", \"minor\": \"34\", \"gitVersion\": \"v1.34.3\"}");
        Input input = Input.read(Optional.empty(), Map.of(), InputStream.nullInputStream());

        JsonNode report = json(new Check(client, new Blueprint(input)));

        assertFields(
                report, "STRING /namespace /checks/0/check /checks/0/detail", "BOOLEAN /passed");
        assertThat(report.findValuesAsText("result")).contains("ok", "warn", "fail");
    }

    @Test
    void statusKeepsItsFields() {
        Deployment jobManager =
                Yaml.as(Deployment.class, "metadata: {name: orders, namespace: shop}");
        ConfigMap published = Yaml.as(ConfigMap.class, "data: {pools: '[{\"name\": \"spot\"}]'}");

        assertFields(
                json(new ClusterStatus(jobManager, published, null, List.of(POD))),
                "STRING /id /namespace /problems/0 /pools/0/pool",
                "NUMBER /parked /pools/0/wanted /pools/0/running /pools/0/pending",
                "NUMBER /pools/0/standby /pools/0/leaving",
                "STRING /taskManagers/0/taskmanager /taskManagers/0/pool /taskManagers/0/node",
                "STRING /taskManagers/0/phase /taskManagers/0/eviction");
        assertFields(json(new NamespaceStatus(List.of())), "ARRAY /clusters");
        assertFields(
                json(
                        new NodeStatus(
                                Yaml.as(Node.class, "metadata: {name: n}"),
                                List.of(POD),
                                List.of())),
                "STRING /node /blockers/0/object /blockers/0/reason",
                "BOOLEAN /removable",
                "ARRAY /notes");
    }

    private static JsonNode json(Report report) {
        return new ObjectMapper().valueToTree(report.json());
    }

    /** Each line is a type, and then the fields that have it. */
    private static void assertFields(JsonNode json, String... lines) {
        for (String line : lines) {
            List<String> words = List.of(line.split(" "));
            for (String field : words.subList(1, words.size())) {
                assertThat(json.at(field).getNodeType()).as(field).hasToString(words.get(0));
            }
        }
    }
}

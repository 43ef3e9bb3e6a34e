package dev.flinkpool.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.cli.input.YamlFile;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class PreviewTest {
    private static final String FLAT =
            """
            kubernetes.pool.workload: statefulset
            kubernetes.cluster-id: orders
            kubernetes.pool.node-pools: [spot, base]
            kubernetes.pool.node-pool.spot.node-selector: capacity=spot
            taskmanager.memory.process.size: 2g
            """;
    private static final String NESTED =
            """
            # Orders, München
            kubernetes:
              cluster-id: orders
              pool:
                workload: statefulset
                node-pools:
                  - spot
                  - base
                node-pool.spot:
                  node-selector: capacity=spot
            taskmanager: {memory: {process: {size: 2g}}}
            """;
    private static final String LEGACY = FLAT.replace("[spot, base]", "spot;base");
    private static final String DEPLOYMENT =
            """
            kind: FlinkDeployment
            metadata: {name: orders, namespace: shop}
            spec:
              image: flink:2.2
              serviceAccount: runner
              flinkConfiguration:
                kubernetes.pool.workload: deployment
                kubernetes.operator.pod-template.merge-arrays-by-name: "BY_NAME"
              podTemplate:
                spec:
                  containers: [{name: proxy, image: proxy}]
              taskManager:
                resource: {cpu: 0.5, memory: 1.5Gi}
                podTemplate:
                  spec:
                    containers: [{name: shipper, image: shipper}]
            """;

    @TempDir Path folder;

    @Test
    void showsAWorkloadForEachPoolAndTheRightsForItsKind() throws IOException {
        JsonNode preview = preview("config.yaml", FLAT.getBytes(UTF_8)).json();

        assertThat(preview.get("warnings")).isEmpty();
        assertThat(preview.get("workloads"))
                .map(
                        w ->
                                w.get("kind").asText()
                                        + " "
                                        + w.at("/metadata/labels/flink-k8s-pool~1pool").asText())
                .containsExactly("StatefulSet spot", "StatefulSet base");
        assertThat(
                        preview.at(
                                        "/workloads/0/spec/template/spec/containers/0/resources/requests/memory")
                                .asText())
                .isEqualTo("2048Mi");
        assertThat(preview.get("rbac").toString())
                .contains("statefulsets")
                .doesNotContain("replicasets");
    }

    static Stream<Arguments> sameSettings() {
        return Stream.of(
                saved("nested", "config.yaml", NESTED),
                saved("CRLF", "config.yaml", NESTED.replace("\n", "\r\n")),
                saved("byte-order mark", "config.yaml", "\uFEFF" + FLAT),
                saved("double quotes", "config.yaml", FLAT.replaceAll(": (\\w.*)", ": \"$1\"")),
                saved(
                        "single quotes",
                        "config.yaml",
                        FLAT.replaceAll("(?m)^(.*): (\\w.*)", "'$1': '$2'")),
                saved("upper case", "config.yaml", FLAT.replace("statefulset", "STATEFULSET")),
                saved("document marks", "config.yaml", "---\n" + FLAT + "...\n"),
                saved("one value twice", "config.yaml", NESTED + "kubernetes.cluster-id: orders"),
                saved("Flink 1 file, commas", "flink-conf.yaml", LEGACY.replace(";", ", ")),
                saved(
                        "Flink 1 file, CRLF and mark",
                        "flink-conf.yaml",
                        "\uFEFF# Orders\r\n" + LEGACY.replace("\n", "\r\n")),
                Arguments.argumentSet(
                        "UTF-16", "config.yaml", NESTED.getBytes(StandardCharsets.UTF_16)));
    }

    @ParameterizedTest
    @MethodSource("sameSettings")
    void theWayAFileIsSavedChangesNothing(String name, byte[] content) throws IOException {
        Run expected = preview(name, (name.equals("config.yaml") ? FLAT : LEGACY).getBytes(UTF_8));

        assertThat(expected.exitCode()).isZero();
        assertThat(preview(name, content)).isEqualTo(expected);
    }

    static Stream<Arguments> unclearFiles() {
        return Stream.of(
                unclear(
                        "config.yaml",
                        NESTED + "kubernetes.pool.workload: none",
                        "workload has two values, one nested and one flat"),
                unclear(
                        "config.yaml",
                        FLAT + "kubernetes.cluster-id: other",
                        "Give 'kubernetes.cluster-id' only once. Line 6"),
                unclear(
                        "config.yaml",
                        FLAT + "kubernetes.pool.reserve:",
                        "kubernetes.pool.reserve has no value"),
                unclear(
                        "config.yaml",
                        NESTED.replace("  cluster-id", "\tcluster-id"),
                        "Line 3 is not valid YAML"),
                unclear(
                        "config.yaml",
                        NESTED.replace("  cluster-id", "\u00a0\u00a0cluster-id")
                                .replace("kubernetes:", "kubernetes: {}")
                                .lines()
                                .limit(3)
                                .collect(joining("\n")),
                        "U+00A0"),
                unclear(
                        "config.yaml",
                        "kubernetes.pool.workload=replicaset",
                        "a space after the colon"),
                unclear("config.yaml", FLAT + "---\n" + FLAT, "several YAML documents"),
                unclear(
                        "config.yaml",
                        FLAT.replace("2g", "2 gallons"),
                        "taskmanager.memory.process.size"),
                unclear(
                        "config.yaml",
                        FLAT + "kubernetes.pod-template-file: absent.yaml",
                        "absent.yaml does not exist"),
                unclear(
                        "config.yaml",
                        FLAT.replace("orders", "ORDERS"),
                        "kubernetes.cluster-id is 'ORDERS'"),
                unclear(
                        "config.yaml",
                        FLAT.replaceFirst(" ", "\u00a0"),
                        "Line 1 has the character U+00A0"),
                unclear("config.yaml", "kubernetes.pool.workload:\u00a0replicaset", "U+00A0"),
                unclear(
                        "config.yaml",
                        FLAT + "kubernetes.pool.handover.timeout: 2\u00a0min\n",
                        "The value has the character U+00A0"),
                unclear("config.yaml", "```yaml\n" + FLAT + "```", "Line 1 is not valid YAML"),
                unclear(
                        "job.yaml",
                        DEPLOYMENT.replace("name: orders", "name: null"),
                        "no metadata.name"),
                unclear("config.yaml", "a: &a {b: *a}", "fewer aliases"),
                unclear("config.yaml", FLAT + "taskmanager.rpc.port: 1-5", "taskmanager.rpc.port"),
                unclear("flink-conf.yaml", NESTED, "Line 2 would be ignored"),
                unclear("flink-conf.yaml", "\uFEFF" + LEGACY, "U+FEFF"),
                unclear(
                        "flink-conf.yaml",
                        LEGACY.replace("statefulset", "\"statefulset\""),
                        "is '\\\"statefulset"),
                unclear("job.yaml", "kind: ConfigMap", "none of kind FlinkDeployment"),
                unclear("job.yaml", DEPLOYMENT + "  mode: standalone", "spec.mode is standalone"),
                unclear(
                        "job.yaml",
                        DEPLOYMENT + "---\n" + DEPLOYMENT.replace("orders", "stock"),
                        "[orders, stock]"),
                Arguments.of(
                        "config.yaml",
                        NESTED.getBytes(StandardCharsets.ISO_8859_1),
                        "Save it as UTF-8"));
    }

    @ParameterizedTest(name = "{2}")
    @MethodSource("unclearFiles")
    void anUnclearFileGetsItsCauseNamed(String name, byte[] content, String cause)
            throws IOException {
        Run run = preview(name, content);

        assertThat(run.exitCode()).isEqualTo(1);
        assertThat(run.json().get("errors").toString()).contains(cause);
    }

    @Test
    void aSyntaxErrorDoesNotQuoteItsLine() {
        Run run = Run.withInput("s3.secret-key: \"hunter2\" x", "preview", "-f", "-");

        assertThat(run.err()).contains("Line 1").doesNotContain("hunter2");
    }

    @Test
    void aFolderWithBothFilesIsAmbiguous() throws IOException {
        Files.writeString(folder.resolve("config.yaml"), FLAT);
        assertThat(Run.of("preview", "-f", folder.toString()).out()).contains("StatefulSet");

        Files.writeString(folder.resolve("flink-conf.yaml"), LEGACY);
        assertThat(Run.of("preview", "-f", folder.toString()).err()).contains("has both");
    }

    @Test
    void aPodTemplatesEmptyKeysAreAbsent() {
        String file =
                DEPLOYMENT.replace("BY_NAME", "false").replaceAll("containers: .*", "containers:");

        Run run = Run.withInput(file, "preview", "-f", "-", "-o", "json");

        assertThat(run.json().at("/workloads/0/spec/template/spec/containers")).hasSize(1);
    }

    @Test
    void flagsWinOverTheFile() {
        Run run =
                Run.withInput(
                        FLAT,
                        "preview",
                        "-f",
                        "-",
                        "-o",
                        "json",
                        "-Dkubernetes.pool.workload=replicaset");

        assertThat(run.json().at("/workloads/0/kind").asText()).isEqualTo("ReplicaSet");
    }

    @ParameterizedTest
    @CsvSource({"true, proxy shipper", "false, shipper"})
    void readsAFlinkDeploymentAsTheOperatorDoes(String byName, String sidecars) {
        String file = "kind: Service\n---\n" + DEPLOYMENT.replace("BY_NAME", byName);

        JsonNode preview = Run.withInput(file, "preview", "-f", "-", "-o", "json").json();

        JsonNode pod = preview.at("/workloads/0/spec/template/spec");
        assertThat(preview.at("/workloads/0/metadata/namespace").asText()).isEqualTo("shop");
        assertThat(pod.get("serviceAccountName").asText()).isEqualTo("runner");
        assertThat(pod.get("initContainers"))
                .map(c -> c.get("name").asText())
                .containsExactlyInAnyOrder(sidecars.split(" "));
        assertThat(pod.get("containers").toString())
                .contains("\"flink:2.2\"", "\"cpu\":\"0.5\"", "\"memory\":\"1536Mi\"");
    }

    @ParameterizedTest
    @CsvSource({
        "kubernetes.pool.worklod, Did you mean kubernetes.pool.workload",
        "Kubernetes.Pool.Workload, keys are in lower case"
    })
    void aMisspeltFlagIsNotTakenForStockInSilence(String key, String hint) {
        Run run = Run.of("preview", "-D" + key + "=replicaset");

        assertThat(run.out()).contains(hint, "Flink's own driver").doesNotContain("kind:");
    }

    @Test
    void theRbacAloneCanBeApplied() {
        Run run =
                Run.withInput(
                        FLAT,
                        "preview",
                        "-f",
                        "-",
                        "--rbac",
                        "-n",
                        "shop",
                        "-Dkubernetes.service-account=runner");

        List<Map<?, ?>> objects = new YamlFile("output", run.out().getBytes(UTF_8)).documents();
        assertThat(objects)
                .map(object -> object.get("kind").toString())
                .containsExactly(
                        "ServiceAccount",
                        "Role",
                        "RoleBinding",
                        "ClusterRole",
                        "ClusterRoleBinding");
        assertThat(objects.get(4).get("subjects").toString())
                .contains("name=runner", "namespace=shop");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "kubernetes.pool.cache.datasets=images | true",
                "kubernetes.pool.node-pool.spot.patches=[{op: add, path: /spec/template/spec/volumes/-, value: {name: in, persistentVolumeClaim: {claimName: images}}}] | true",
                "kubernetes.pool.volume.size=1Gi | false"
            })
    void fluidsRightsAreShownWhereADatasetMayBeInUse(String setting, boolean shown) {
        Run run = Run.withInput(FLAT, "preview", "-f", "-", "--rbac", "-D" + setting);

        assertThat(run.exitCode()).isZero();
        assertThat(run.out().contains("data.fluid.io")).isEqualTo(shown);
    }

    private Run preview(String name, byte[] content) throws IOException {
        return Run.of(
                "preview",
                "-o",
                "json",
                "-f",
                Files.write(folder.resolve(name), content).toString());
    }

    private static Arguments saved(String how, String name, String text) {
        return Arguments.argumentSet(how, name, text.getBytes(UTF_8));
    }

    private static Arguments unclear(String name, String text, String cause) {
        return Arguments.of(name, text.getBytes(UTF_8), cause);
    }
}

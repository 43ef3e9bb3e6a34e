package dev.flinkpool.cli.input;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.cli.Run;
import dev.flinkpool.cli.Yaml;
import dev.flinkpool.config.PoolSettings;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A manifest is read as kubectl and then the operator read it. */
class FlinkDeploymentTest {
    private static final String POD = "/workloads/0/spec/template/spec";
    private static final String POOL = "kubernetes.pool.node-pool.spot.";
    private static final String HEAD = "kind: FlinkDeployment\nmetadata: {name: orders}\nspec:\n";
    private static final String SPEC =
            """
              flinkVersion: v2_2
              flinkConfiguration:
                taskmanager.memory.process.size: 1g
                kubernetes.pool.workload: deployment
                kubernetes.pool.node-pools: [spot, base]
            """;
    private static final String JOB = HEAD + SPEC;

    @Test
    void aBlueGreenDeploymentIsReadAsItsFirstFlinkDeployment() {
        String blueGreen =
                HEAD.replace("Flink", "FlinkBlueGreen")
                        + "  template:\n    spec:\n"
                        + SPEC.indent(4);

        assertThat(accepted(blueGreen)).isEqualTo(accepted(JOB.replace("orders", "orders-blue")));
    }

    @Test
    void aKeyMayBeRepeatedOnlyWithTheSameValue() {
        String again = JOB + "    kubernetes.pool.workload: ";

        assertThat(accepted(again + "deployment")).isEqualTo(accepted(JOB));
        assertRefused(again + "none", "Give 'kubernetes.pool.workload' only once. Line 9");
    }

    @ParameterizedTest
    @ValueSource(strings = {"v1_18", "v1_19", "1.20"})
    void anUnsupportedVersionIsRefused(String version) {
        assertRefused(
                JOB.replace("v2_2", version), "spec.flinkVersion", "v1_20, v2_0, v2_1, v2_2, v2_3");
    }

    @ParameterizedTest
    @CsvSource({"v1_18, none", "v2_4, deployment"})
    void aVersionThatMayStillRunGetsAWarning(String version, String workload) {
        JsonNode preview = accepted(JOB.replace("v2_2", version).replace("deployment", workload));

        assertThat(preview.get("warnings").toString()).contains("flinkVersion is '" + version);
    }

    @Test
    void resourcesSetTheRequestsAndTheLimits() {
        JsonNode preview =
                accepted(
                        JOB
                                + """
                                  taskManager:
                                    resource: {cpu: 4, memory: 8g}
                                    resources:
                                      requests: {cpu: 500m, memory: 2Gi, ephemeral-storage: 3Gi}
                                      limits: {cpu: 2, memory: 3Gi}
                                """);

        assertThat(preview.at(POD + "/containers/0/resources"))
                .isEqualTo(
                        Yaml.as(
                                JsonNode.class,
                                """
                                requests: {cpu: '0.5', memory: 2048Mi, ephemeral-storage: 3Gi}
                                limits: {cpu: '2.0', memory: 3072Mi}
                                """));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    resources: {limits: {memory: 3Gi}} | 3072Mi
                    resource: {memory: 2048m}          | 2048Mi
                    resource: {memory: 2G}             | 2048Mi
                    resource: {memory: 1.5g}           | 1430Mi
                    """)
    void memoryIsReadInFlinksUnitsAndThenInKubernetes(String field, String request) {
        JsonNode preview = accepted(JOB + "  taskManager: {" + field + "}");

        assertThat(preview.at(POD + "/containers/0/resources/requests/memory").asText())
                .isEqualTo(request);
    }

    @Test
    void anAmountThatIsNoneIsNamed() {
        assertRefused(JOB + "  taskManager: {resource: {cpu: half}}", "taskManager", "'half'");
    }

    @ParameterizedTest
    @CsvSource({"1.10, 1.1", "no, false", "0400, 256", "0x1F, 31", "1e3, 1000", "1_000, 1000"})
    void anUnquotedValueIsShownAsKubectlChangesIt(String written, String read) {
        JsonNode preview = accepted(JOB + "    " + POOL + "node-selector.v: " + written);

        assertThat(preview.at(POD + "/affinity/nodeAffinity").toString())
                .contains('"' + read + '"');
        assertThat(preview.get("warnings").toString()).contains("which kubectl reads as " + read);
    }

    @Test
    void aFileModeInAPodTemplateIsOctal() {
        JsonNode preview =
                accepted(
                        JOB
                                + "  podTemplate: {spec: {volumes: [{name: s, secret: {defaultMode: 0644}}]}}");

        assertThat(preview.at(POD + "/volumes/0/secret/defaultMode").asInt()).isEqualTo(0644);
    }

    @Test
    void twoVolumesThatThePositionalMergeJoinsAreNamed() {
        String templates =
                """
                  podTemplate: {spec: {volumes: [{name: data, emptyDir: {}}]}}
                  jobManager: {podTemplate: {spec: {volumes: [{name: jar, configMap: {name: jar}}]}}}
                """;
        String byName = "    " + PodTemplateMerge.BY_NAME + ": 'true'\n";

        assertThat(accepted(JOB + templates).get("warnings").get(0).asText())
                .contains(
                        "\"data\" of podTemplate and \"jar\" of jobManager",
                        PodTemplateMerge.BY_NAME);
        assertThat(accepted(JOB + byName + templates).get("warnings")).isEmpty();
    }

    @Test
    void ofTwoPlainItemsInOnePlaceTheCommonOneStays() {
        String template = "podTemplate: {spec: {containers: [{name: proxy, args: [%s]}]}}";

        JsonNode preview =
                accepted(
                        JOB
                                + "  %s\n  taskManager: {%s}"
                                        .formatted(
                                                template.formatted("a"),
                                                template.formatted("b, c")));

        assertThat(preview.at(POD + "/initContainers/0/args")).hasToString("[\"a\",\"c\"]");
        assertThat(preview.get("warnings").get(0).asText()).contains("drops \"b\" from the args");
    }

    @Test
    void aListOfMapsMustBeOneString() {
        String key = POOL + "tolerations";
        String list = "[{key: spot, operator: Exists}]";
        Configuration fromOperator =
                Configuration.fromMap(Map.of(key, "", "$internal.flink.version", "v2_2"));

        assertRefused(JOB + "    " + key + ": " + list, key, "Write it as one string");
        assertThat(PoolSettings.warningsOf(fromOperator).toString()).contains(key + " is empty");
        assertThat(accepted(JOB + "    " + key + ": '" + list + "'").at(POD + "/tolerations"))
                .hasSize(1);
    }

    @Test
    void onlyFlink2GetsAValueOfSeveralLines() {
        String job = JOB + "    " + POOL + "tolerations: |\n      - key: a\n      - key: b\n";

        assertThat(accepted(job).at(POD + "/tolerations")).hasSize(2);
        assertRefused(job.replace("v2_2", "v1_20"), "tolerations is cut at its first line break");
    }

    @Test
    void onlyFlink1GetsAKeyThatIsAPrefixOfAnother() {
        String job = JOB + "    state.backend: rocksdb\n    state.backend.incremental: 'true'";

        assertThat(accepted(job.replace("v2_2", "v1_20")).get("workloads")).hasSize(2);
        assertRefused(job, "state.backend and state.backend.incremental are both set");
    }

    private static JsonNode accepted(String manifest) {
        Run run = Run.withInput(manifest, "preview", "-f", "-", "-o", "json");

        assertThat(run.exitCode()).as(run.out()).isZero();
        return run.json();
    }

    private static void assertRefused(String manifest, String... words) {
        Run run = Run.withInput(manifest, "preview", "-f", "-");

        assertThat(run.exitCode()).isOne();
        assertThat(run.err()).contains(words);
    }
}

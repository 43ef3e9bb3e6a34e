package dev.flinkpool.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpool.cli.Manual.Excerpt;
import dev.flinkpool.cli.input.Blueprint;
import dev.flinkpool.cli.input.Input;
import dev.flinkpool.cli.input.Rbac;
import dev.flinkpool.cli.input.YamlFile;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.plan.Reason;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.rbac.Role;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every configuration example that we ship goes through the code that would read it. */
class ManualTest {
    private static final String WORKLOAD = "kubernetes.pool.workload";
    private static final Pattern INLINE_KEY =
            Pattern.compile("`(?:-D)?(kubernetes\\.pool\\.[^`]*)`");

    static Stream<Excerpt> yamlExamples() {
        return Stream.concat(
                Manual.blocks("ya?ml"),
                Manual.files(Manual.OVERLAY.resolve("examples"), ".yaml")
                        .map(file -> new Excerpt(file.toString(), Manual.read(file))));
    }

    @ParameterizedTest
    @MethodSource("yamlExamples")
    void aYamlExampleIsAccepted(Excerpt example) {
        List<Map<?, ?>> documents =
                new YamlFile(example.place(), example.text().getBytes(UTF_8)).documents();

        assertThat(documents).isNotEmpty();
        for (Map<?, ?> document : documents) {
            JsonNode tree = new ObjectMapper().valueToTree(document);
            switch (tree.path("kind").asText()) {
                case "", "FlinkDeployment" -> assertAccepted(tree.toString(), List.of());
                case "ConfigMap" ->
                        assertAcceptedLive(Yaml.as(ConfigMap.class, "%s", tree).getData());
                case "Pod" ->
                        assertAccepted(
                                "{kind: FlinkDeployment, metadata: {name: a}, spec: {podTemplate: "
                                        + tree
                                        + "}}",
                                List.of());
                default -> assertThat(tree.has("apiVersion")).as("a Kubernetes object").isTrue();
            }
        }
    }

    static Stream<Excerpt> scripts() {
        return Manual.blocks("sh|bash|console")
                .filter(script -> script.text().matches("(?s).*(-Dkubernetes|flink-pool ).*"));
    }

    @ParameterizedTest
    @MethodSource("scripts")
    void theFlagsOfACommandAreAccepted(Excerpt script) {
        for (List<String> words : Manual.commands(script.text())) {
            if (words.get(0).matches("(.*/)?flink-pool")) {
                assertThat(
                                new Arguments(words.subList(1, words.size()).toArray(String[]::new))
                                        .command())
                        .isNotNull();
            }
            if (words.stream().anyMatch(word -> word.startsWith("-Dkubernetes"))) {
                // The reader's own template is not here.
                assertAccepted(
                        "",
                        words.stream()
                                .filter(
                                        word ->
                                                word.startsWith("-D")
                                                        && !word.contains("pod-template-file"))
                                .toList());
            }
        }
    }

    static Stream<Excerpt> keysInProse() {
        return Manual.find(
                INLINE_KEY,
                key ->
                        key.group(1).matches(".*(\\.|\\*|\\.\\.\\..*)")
                                ? null
                                : key.group(1).replaceAll("<\\w+>", "spot"));
    }

    @ParameterizedTest
    @MethodSource("keysInProse")
    void aKeyInProseExistsAndItsValueIsValid(Excerpt mention) {
        String[] pair = mention.text().split("=|: ", 2);

        assertThat(PoolSettings.warningsOf(Configuration.fromMap(Map.of(pair[0], "")))).isEmpty();
        if (pair.length == 2 && !pair[1].equals("none")) {
            assertAccepted(
                    "kubernetes.pool.config-map: pools", List.of("-D" + pair[0] + "=" + pair[1]));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "kubernetes.pool.reserv: 1",
                "kubernetes.pool.reserve: some",
                "pool.reserve: 1",
                "reserve: 1"
            })
    void aWrongExampleWouldBeCaught(String example) {
        assertThatThrownBy(() -> assertAccepted(example, List.of()))
                .isInstanceOf(AssertionError.class);
    }

    @Test
    void everyReasonIsExplained() {
        String page = Manual.read(Manual.ROOT.resolve("docs/troubleshooting.md"));

        assertThat(Reason.values())
                .allSatisfy(
                        reason ->
                                assertThat(page)
                                        .as("a row for " + reason)
                                        .contains("| `" + reason + "` |"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"replicaset", "statefulset", "deployment"})
    void aShippedRoleGrantsWhatItsKindRequires(String kind) {
        Map<String, String> keys =
                Map.of(
                        WORKLOAD,
                        kind,
                        "high-availability.type",
                        "kubernetes",
                        "kubernetes.pool.config-map",
                        "pools");
        Rbac rbac =
                new Rbac(
                        new Blueprint(
                                Input.read(Optional.empty(), keys, InputStream.nullInputStream())));

        assertThat(grants(kind))
                .containsAll(
                        rbac.required().stream()
                                .flatMap(
                                        rule ->
                                                rule.verbs().stream()
                                                        .map(verb -> verb + " " + rule.resource()))
                                .toList());
    }

    @Test
    void theDeploymentRoleIsExactlyTheOperators() {
        assertThat(grants("deployment"))
                .containsExactlyInAnyOrderElementsOf(
                        pairs(
                                        List.of(
                                                "get", "list", "watch", "create", "update", "patch",
                                                "delete"),
                                        List.of(
                                                "pods",
                                                "configmaps",
                                                "deployments",
                                                "deployments/finalizers"))
                                .toList());
    }

    private static List<String> grants(String file) {
        return YamlFile.read(Manual.OVERLAY.resolve("rbac/" + file + ".yaml")).documents().stream()
                .filter(document -> document.get("kind").equals("Role"))
                .flatMap(
                        role ->
                                new ObjectMapper()
                                        .convertValue(role, Role.class).getRules().stream())
                .flatMap(rule -> pairs(rule.getVerbs(), rule.getResources()))
                .toList();
    }

    private static Stream<String> pairs(List<String> verbs, List<String> resources) {
        return verbs.stream()
                .flatMap(verb -> resources.stream().map(resource -> verb + " " + resource));
    }

    /** An example may leave the workload out. */
    private static void assertAccepted(String file, List<String> flags) {
        Map<String, String> given = new Arguments(flags.toArray(String[]::new)).overrides();
        Set<String> keys =
                new Input(new YamlFile("example", file.getBytes(UTF_8)), given)
                        .configuration()
                        .keySet();
        List<String> words = new ArrayList<>(List.of("preview", "-o", "json", "-f", "-"));
        words.addAll(flags);
        if (!keys.contains(WORKLOAD)) {
            words.add(
                    "-D"
                            + WORKLOAD
                            + "="
                            + (file.contains("volume") ? "statefulset" : "replicaset"));
        }

        Run run = Run.withInput(file, words.toArray(String[]::new));

        assertThat(run.exitCode()).as(run.out()).isZero();
        assertThat(run.json().get("warnings"))
                .map(JsonNode::asText)
                .noneMatch(warning -> warning.matches("Unknown key.*|.* is ignored\\..*"));
        assertThat(keys)
                .as("keys that have lost their prefix")
                .noneMatch(key -> key.startsWith("pool.") || isOursWithPrefix(key));
    }

    private static boolean isOursWithPrefix(String key) {
        return PoolSettings.warningsOf(
                        Configuration.fromMap(Map.of(PoolSettings.KEY_PREFIX + key, "")))
                .isEmpty();
    }

    private static void assertAcceptedLive(Map<String, String> data) {
        PoolSettings settings =
                PoolSettings.parse(
                        Configuration.fromMap(Map.of("kubernetes.pool.config-map", "pools")));

        assertThat(settings.catalog().overlaidWith(data).resolve(List.of())).isNotNull();
    }
}

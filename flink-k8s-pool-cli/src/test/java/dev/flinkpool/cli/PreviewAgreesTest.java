package dev.flinkpool.cli;

import static net.jqwik.api.Arbitraries.frequency;
import static net.jqwik.api.Arbitraries.frequencyOf;
import static net.jqwik.api.Arbitraries.just;
import static net.jqwik.api.Arbitraries.of;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.cli.input.FlinkKeys;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import net.jqwik.api.statistics.Statistics;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;

/**
 * The command refuses what the client or the JobManager would, and otherwise shows the JobManager's
 * workloads and warnings. It may refuse more only where Flink drops a part of the input in silence.
 */
class PreviewAgreesTest {
    private static final String POOL = "kubernetes.pool.node-pool.spot.";
    private static final String TAGGED = "! gpu";
    private static final String SCALARS =
            "a|1.10|'1.10'|True|\"True\"|no|0400|'0400'|0o17|0x1F|1e3|1_000|007|~|2024-01-01|a #b|''";

    /** Each key's values, as people type them. A '%s' takes any scalar. */
    private static final Map<String, String> VALUES = new LinkedHashMap<>();

    static {
        VALUES.put("kubernetes.pool.eviction.min-interval", "600|10 min|'90s'|1.5 h|0");
        VALUES.put("kubernetes.pool.handover.timeout", "60000|2 min|PT1M|1 h # long");
        VALUES.put("kubernetes.pool.handover.enabled", "true|False|FALSE|'true'|no");
        VALUES.put("kubernetes.pool.affinity.mode", "spread|None|\"pack\"");
        VALUES.put("kubernetes.pool.handover.timout", "%s");
        VALUES.put(POOL + "max", "8|'8'|010|0x10|8.0");
        VALUES.put(
                POOL + "node-selector",
                "{}|'{}'|{v: %s}|{matchLabels: {v: %s}}|{matchlabels: {v: a}}|v=1.10|'! gpu'|"
                        + TAGGED
                        + "|{matchExpressions: [{key: v, operator: In, values: [%s]}]}");
        VALUES.put(POOL + "node-selector.disk", "%s");
        VALUES.put(POOL + "tolerations", "[]|[{key: k, value: %s}]|key:k,operator:Exists");
        VALUES.put(POOL + "images.flink-main-container", "flink:2.2|%s");
        VALUES.put(
                POOL + "patches",
                "[{op: add, path: /spec/template/metadata/annotations/a, value: %s}]"
                        + "|[{op: add, path: /spec/template/spec/volumes/-, value: {name: s, secret: {defaultMode: %s}}}]"
                        + "|[{op: replace, path: /spec/template/spec/volumes, value: []}]");
        VALUES.put("kubernetes.taskmanager.labels", "{team: %s}|team:data|'team: data'");
        VALUES.put("kubernetes.taskmanager.labels.tier", "%s");
        VALUES.put("kubernetes.taskmanager.tolerations", "[{key: k, value: %s}]|key:k,value:v");
        VALUES.put("kubernetes.taskmanager.cpu.amount", "0.5|1|'2'|1e0|500m");
        VALUES.put("containerized.taskmanager.env.LEVEL", "%s");
        VALUES.put("state.backend", "rocksdb");
        VALUES.put("state.backend.incremental", "true");
    }

    private enum Place {
        FLAT,
        NESTED,
        FLAG
    }

    private record Setting(String key, String value, Place place) {}

    @Property(seed = "20260117", tries = 300, edgeCases = EdgeCasesMode.NONE)
    void previewGivesTheJobManagersVerdict(@ForAll("inputs") Written input) throws IOException {
        Run preview = input.preview();
        String verdict = compare(preview, input);

        Statistics.collect(verdict);
        Statistics.coverage(
                seen -> {
                    seen.check("both accept").percentage(share -> share > 30);
                    seen.check("both refuse").percentage(share -> share > 10);
                    seen.check("Flink drops input").count(count -> count > 0);
                });
    }

    private static String compare(Run preview, Written input) throws IOException {
        JobManagerStart start;
        try {
            start = input.start();
        } catch (RuntimeException refusal) {
            assertThat(preview.exitCode()).as("%s, but %s", refusal, preview.out()).isOne();
            return "both refuse";
        }
        if (preview.exitCode() != 0) {
            boolean skipsLines =
                    input.name().equals(FlinkKeys.LEGACY_FILE)
                            && input.text().lines().anyMatch(line -> line.endsWith(":"));
            boolean dropsTag =
                    input.name().equals(FlinkKeys.FILE) && input.text().contains(": " + TAGGED);
            assertThat(start.lostKeys() || skipsLines || dropsTag).as(preview.out()).isTrue();
            return "Flink drops input";
        }
        assertThat(preview.json().get("workloads")).isEqualTo(start.workloads());
        assertThat(preview.json().get("warnings"))
                .map(JsonNode::asText)
                .containsAll(start.warnings());
        return "both accept";
    }

    @Provide
    Arbitrary<Written> inputs() {
        Arbitrary<String> name =
                frequency(Tuple.of(3, FlinkKeys.FILE), Tuple.of(1, FlinkKeys.LEGACY_FILE));
        Arbitrary<List<Setting>> settings =
                of(VALUES.keySet())
                        .flatMap(PreviewAgreesTest::setting)
                        .list()
                        .uniqueElements(Setting::key)
                        .ofMaxSize(4);
        return Combinators.combine(
                        name,
                        settings,
                        mostly("", "---\n", "# Orders\n", "\uFEFF# Orders\n"),
                        mostly("", "---\n", "...\n", "80: http\n", "taskmanager.rpc.port: 6122\n"),
                        mostly("\n", "\r\n"),
                        templates())
                .as(
                        (file, chosen, start, end, newline, template) -> {
                            Map<String, String> flags = new LinkedHashMap<>();
                            String text = start + Written.BASE + lines(chosen, flags) + end;
                            return new Written(file, text.replace("\n", newline), flags, template);
                        });
    }

    private static String lines(List<Setting> settings, Map<String, String> flags) {
        StringBuilder text = new StringBuilder();
        for (Setting setting : settings) {
            String key = setting.key();
            if (setting.place() == Place.FLAG) {
                flags.put(key, setting.value());
            } else {
                boolean nested = setting.place() == Place.NESTED;
                text.append(nested ? key.replaceFirst("\\.([^.]+)$", ":\n  $1") : key);
                text.append(": ").append(setting.value()).append('\n');
            }
        }
        return text.toString();
    }

    private static Arbitrary<Setting> setting(String key) {
        return Combinators.combine(filled(VALUES.get(key)), of(Place.class))
                .as((value, place) -> new Setting(key, value, place));
    }

    private static Arbitrary<String> templates() {
        String pods =
                "spec: {volumes: [{name: t, secret: {secretName: t, defaultMode: %s}}]}"
                        + "|metadata: {labels: {version: %s}}\n---\n"
                        + "|spec: {containers: [{name: flink-main-container, env: [{name: A, value: %s}]}]}"
                        + "|{\"spec\": {\"containers\": [{\"name\": \"proxy\", \"image\": \"p\"}]}}"
                        + "|spec:\n  volumes:\n  nodeSelector:\n|spec:\n  containers:\n|spec: {hostIPC: %s}";
        return frequencyOf(Tuple.of(2, just("")), Tuple.of(1, filled(pods)));
    }

    private static Arbitrary<String> filled(String choices) {
        return Combinators.combine(of(choices.split("\\|")), of(SCALARS.split("\\|")))
                .as((choice, scalar) -> choice.replace("%s", scalar));
    }

    private static Arbitrary<String> mostly(String usual, String... others) {
        return frequencyOf(Tuple.of(5, just(usual)), Tuple.of(1, of(others)));
    }
}

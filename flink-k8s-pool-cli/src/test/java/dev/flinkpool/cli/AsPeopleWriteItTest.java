package dev.flinkpool.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpool.config.PoolSettings;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Input that is easy to misread, each given to both the command and a JobManager. */
class AsPeopleWriteItTest {
    private static final String SELECTOR = "kubernetes.pool.node-pool.spot.node-selector";
    private static final String PATCHES = "kubernetes.pool.node-pool.spot.patches";
    private static final String POD = "/workloads/0/spec/template/spec";

    @Test
    void aDurationWithNoUnitIsMillisecondsAndGetsAWarning() throws IOException {
        String line = "kubernetes.pool.eviction.min-interval: 600";

        bothAccept(Written.config(line));

        assertThat(PoolSettings.parse(Written.config(line).start().loaded()).evictionMinInterval())
                .hasMillis(600);
        assertThat(Written.config(line).start().warnings())
                .singleElement()
                .asString()
                .contains("eviction.min-interval is '600'", "600 milliseconds", "'600 s'");
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "600 s"})
    void aClearDurationGetsNoWarning(String value) throws IOException {
        JsonNode preview =
                bothAccept(Written.config("kubernetes.pool.eviction.min-interval: " + value));

        assertThat(preview.get("warnings")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    {matchlabels: {disk: ssd}}                               | Did you mean matchLabels?
                    {match_label: {disk: ssd}}                               | Did you mean matchLabels?
                    {selector: {matchLabels: {disk: ssd}}}                   | goes at the top
                    {matchExpression: [{key: a, operator: Exists}]}          | Did you mean matchExpressions?
                    {matchExpressions: [{key: a, operator: In, value: [b]}]} | key, operator and values
                    {key: disk, operator: Exists}                            | below matchExpressions
                    {nodeSelector: {disk: ssd}}                              | holds only labels
                    """)
    void aMisspeltFieldOfASelectorIsNoLabel(String selector, String fix) throws IOException {
        bothRefuseSaying(Written.config(SELECTOR + ": " + selector), SELECTOR, fix);
        bothRefuseSaying(Written.config("").withFlag(SELECTOR, selector), SELECTOR, fix);
    }

    @ParameterizedTest
    @ValueSource(strings = {"nodeSelector=a", "{matchLabels: {matchlabel: a}}"})
    void aLabelMayStillLookLikeAField(String selector) throws IOException {
        JsonNode preview = bothAccept(Written.config(SELECTOR + ": " + selector));

        assertThat(preview.at(POD + "/affinity/nodeAffinity").toString()).contains("[\"a\"]");
    }

    @Test
    void aSpaceAfterTheBangStillNegates() throws IOException {
        for (Written input :
                List.of(
                        Written.config(SELECTOR + ": '! gpu'"),
                        Written.config("").withFlag(SELECTOR, "! gpu"))) {
            assertThat(bothAccept(input).at(POD + "/affinity/nodeAffinity").toString())
                    .contains("{\"key\":\"gpu\",\"operator\":\"DoesNotExist\"}");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"! gpu", "!gpu", "&any ! gpu # no GPUs"})
    void aLiveDocumentNeedsNoQuotesAroundTheBang(String selector) {
        Map<String, String> data =
                Map.of("pools.yaml", "node-pools: spot\n" + SELECTOR + ": " + selector + "\n");

        var catalog = PoolSettings.parse(new Configuration()).catalog().overlaidWith(data);

        assertThat(catalog.resolve(List.of()).get(0).nodeSelector())
                .hasToString("[gpu DoesNotExist []]");
    }

    @Test
    void aBangThatFlinkWouldDropIsRefused() throws IOException {
        assertRefused(Written.config(SELECTOR + ": ! gpu"), "Line 6", "Put the value in quotes");
    }

    @ParameterizedTest
    @CsvSource({"1.10, 1.1", "True, true", "0400, 400"})
    void anUnquotedValueIsShownAsFlinkChangesIt(String written, String read) throws IOException {
        JsonNode bare = bothAccept(Written.config(SELECTOR + ": {v: " + written + "}"));
        JsonNode quoted = bothAccept(Written.config(SELECTOR + ": {v: '" + written + "'}"));

        assertThat(bare.at(POD + "/affinity/nodeAffinity").toString()).contains('"' + read + '"');
        assertThat(bare.get("warnings").toString())
                .contains("has " + written + ", which Flink reads as " + read);
        assertThat(quoted.at(POD + "/affinity/nodeAffinity").toString())
                .contains('"' + written + '"');
        assertThat(quoted.get("warnings")).isEmpty();
    }

    @Test
    void anUnquotedEmptyMapIsNotSet() throws IOException {
        JsonNode bare = bothAccept(Written.config(SELECTOR + ": {}"));
        JsonNode quoted = bothAccept(Written.config(SELECTOR + ": '{}'"));

        assertThat(bare.at(POD).toString()).contains("apps.openyurt.io/nodepool");
        assertThat(bare.get("warnings").toString()).contains("counts as not set", "'{}'");
        assertThat(quoted.at(POD).toString()).doesNotContain("apps.openyurt.io/nodepool");
    }

    @Test
    void aFileModeInAPatchThatLostItsZeroIsNamed() throws IOException {
        String patch =
                PATCHES
                        + ": [{op: add, path: /spec/template/spec/volumes/-, value: {name: s, secret: {defaultMode: MODE}}}]";

        bothRefuseSaying(Written.config(patch.replace("MODE", "0644")), "644 is decimal");
        assertThat(Written.config(patch.replace("MODE", "0400")).start().warnings().toString())
                .contains("write '0400' in quotes");
        assertThat(secretMode(Written.config(patch.replace("MODE", "'0644'")))).isEqualTo(0644);
    }

    @ParameterizedTest
    @CsvSource({"0644, 644, 1", "420, 420, 0"})
    void aFileModeInAPodTemplateIsFlinks(String mode, int read, int warnings) throws IOException {
        Written input =
                Written.config("")
                        .withTemplate(
                                "spec: {volumes: [{name: s, secret: {defaultMode: "
                                        + mode
                                        + "}}]}");

        assertThat(secretMode(input)).isEqualTo(read);
        assertThat(input.preview().json().get("warnings"))
                .hasSize(warnings)
                .allMatch(text -> text.asText().endsWith("reads as decimal. Write 420."));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    ---                        | several YAML documents
                    80: http                   | The key 80 is not text
                    ports: {80: http}          | The key ports.80 is not text
                    taskmanager.rpc.port: 6122 | duplicate key
                    """)
    void whatFlinksLoaderRefusesIsRefused(String line, String cause) throws IOException {
        Written input = Written.config(line);

        assertThatThrownBy(input::start).hasMessageContaining("YAML");
        assertRefused(input, cause);
    }

    @Test
    void aKeyThatIsAPrefixOfAnotherIsRefusedWhereOneWouldBeLost() throws IOException {
        String lines = SELECTOR + ": disk=ssd\n" + SELECTOR + ".zone: east";
        Written legacy = new Written("flink-conf.yaml", Written.BASE + lines, Map.of(), "");

        assertRefused(Written.config(lines), SELECTOR + " and " + SELECTOR + ".zone are both set");
        assertThat(bothAccept(legacy).at(POD).toString()).contains("\"ssd\"", "\"east\"");
    }

    @Test
    void aValueOfThousandsOfBracketsIsRefusedWithTheLimit() throws IOException {
        String brackets = "[".repeat(3000);

        assertRefused(Written.config(SELECTOR + ": " + brackets), "the limit is 100 levels");
        bothRefuseSaying(Written.config(SELECTOR + ": '" + brackets + "'"), "the limit is 50");
        assertRefused(Written.config("").withFlag("a.".repeat(3000) + "a", "b"), "100 levels");
    }

    @ParameterizedTest
    @Timeout(60)
    @CsvSource({
        "k#: v, 50000, ReplicaSet",
        "kubernetes.pool.k#: v, 10000, 9900 more keys are unknown",
        "kubernetes.pool.tweak.t#.pools: spot, 10000, ReplicaSet"
    })
    void manyKeysAreReadOrRefusedQuickly(String line, int count, String outcome)
            throws IOException {
        String lines =
                IntStream.range(0, count)
                        .mapToObj(i -> line.replace("#", String.valueOf(i)))
                        .collect(joining("\n"));

        assertThat(Written.config(lines).preview().out()).contains(outcome);
    }

    @Test
    void aConfigurationThatNoConfigMapHoldsIsRefused() throws IOException {
        assertRefused(Written.config("").withFlag("k", "v".repeat(1 << 20)), "over 1 MiB");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    {op: replace, path: /spec/template/spec/volumes, value: [{name: s, emptyDir: {}}]} | /volumes/-
                    {op: add, path: /spec/template/spec/volumes, value: []}                            | /volumes/-
                    {op: remove, path: /spec/template/spec/volumes/0}                                  | /volumes/-
                    {op: replace, path: /spec/template/spec/containers/0/volumeMounts, value: []}      | /volumeMounts/-
                    """)
    void aPatchMayNotDropFlinksVolumes(String step, String fix) throws IOException {
        bothRefuseSaying(Written.config(PATCHES + ": [" + step + "]"), "flink-config-volume", fix);
    }

    @Test
    void aPatchMayPutBackWhatItDropped() throws IOException {
        String steps =
                ": [{op: replace, path: /spec/template/spec/volumes, value: []},"
                        + " {op: add, path: /spec/template/spec/volumes/-, value: {name: flink-config-volume, configMap: {name: own}}}]";

        JsonNode preview = bothAccept(Written.config(PATCHES + steps));

        assertThat(preview.at(POD + "/volumes/0/configMap/name").asText()).isEqualTo("own");
    }

    private static int secretMode(Written input) throws IOException {
        return bothAccept(input).at(POD).findValue("secret").get("defaultMode").asInt();
    }

    private static JsonNode bothAccept(Written input) throws IOException {
        Run run = input.preview();
        JobManagerStart start = input.start();

        assertThat(run.exitCode()).as(run.out()).isZero();
        assertThat(run.json().get("workloads")).isEqualTo(start.workloads());
        assertThat(run.json().get("warnings")).map(JsonNode::asText).containsAll(start.warnings());
        return run.json();
    }

    private static void bothRefuseSaying(Written input, String... words) throws IOException {
        assertThatThrownBy(input::start).hasMessageContainingAll(words);
        assertRefused(input, words);
    }

    private static void assertRefused(Written input, String... words) throws IOException {
        Run run = input.preview();

        assertThat(run.exitCode()).isOne();
        assertThat(run.json().get("errors").toString()).contains(words);
    }
}

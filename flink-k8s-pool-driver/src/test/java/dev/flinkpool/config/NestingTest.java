package dev.flinkpool.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class NestingTest {
    private static final String LIMIT = "the limit is 50 levels";
    private static final String BRACKETS = "[".repeat(3000);

    static Stream<String> deepTexts() {
        StringBuilder aliases = new StringBuilder("- &a0 x\n");
        for (int i = 0; i < 40; i++) {
            aliases.append("- &a%d [[*a%d]]\n".formatted(i + 1, i));
        }
        return Stream.of(
                BRACKETS,
                BRACKETS + "]".repeat(3000),
                "[\t".repeat(3000),
                "{a: ".repeat(3000),
                "- ".repeat(3000) + "x",
                "? ".repeat(3000) + "x",
                "&a [*a]",
                aliases.toString());
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("deepTexts")
    void everyWayToNestIsRefusedInADocument(String text) {
        assertRefusedLive(Map.of("pools.yaml", text), "pools.yaml", LIMIT);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "node-pools",
                "node-pool-selector",
                "node-pool.a.node-selector",
                "node-pool.a.node-selector.matchExpressions",
                "node-pool.a.tolerations",
                "node-pool.a.images",
                "node-pool.a.patches"
            })
    void aDeepValueIsRefusedInFlinksConfigurationAndInTheConfigMap(String key) {
        assertThatThrownBy(() -> PoolSettings.parse(Submitted.flags(key + "=" + BRACKETS)))
                .isInstanceOf(IllegalConfigurationException.class)
                .hasMessageContaining(LIMIT);
        assertRefusedLive(Map.of(key, BRACKETS), LIMIT);
    }

    @Test
    void theLimitItselfPassesAndBracketsInTextDoNotCount() {
        assertThat(YamlText.tree("[".repeat(50) + "x" + "]".repeat(50)).isArray()).isTrue();
        assertThat(YamlText.tree("a: '" + BRACKETS + "'").get("a").asText()).isEqualTo(BRACKETS);
        assertThatThrownBy(() -> YamlText.tree("[".repeat(51) + "x" + "]".repeat(51)))
                .hasMessageContaining(LIMIT);
    }

    @Test
    void aPatchsPathAndADottedKeyAreNestingToo() {
        String patch = "[{op: add, path: /spec/template/spec" + "/a".repeat(48) + ", value: x}]";
        assertRefusedLive(Map.of("node-pools", "a", "node-pool.a.patches", patch), LIMIT);

        String key = "? node-pool" + ".a".repeat(50_000) + "\n: 1";
        assertRefusedLive(Map.of("pools.yaml", key), "the limit is 500 characters");
    }

    private static void assertRefusedLive(Map<String, String> data, String... texts) {
        PoolCatalog catalog = PoolSettings.parse(Submitted.flags("config-map=pools")).catalog();

        assertThatThrownBy(() -> catalog.overlaidWith(data))
                .isInstanceOf(IllegalConfigurationException.class)
                .hasMessageContainingAll(texts);
    }
}

package dev.flinkpool.cache;

import static dev.flinkpool.cache.CacheFixture.ZONE;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.stream.Stream;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class BadCacheInputTest {
    private static final String PROFILE =
            "kubernetes.pool.cache.profile is 'fluid-system/webhook-plugins'.";

    private final CacheFixture cluster = new CacheFixture();

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "cache.preferred | rack:0 | Tier 'rack' has the weight '0'. Use a whole number from 1 to 100.",
                "cache.preferred | rack:101 | from 1 to 100",
                "cache.preferred | rack:-5 | from 1 to 100",
                "cache.preferred | rack:1.5 | from 1 to 100",
                "cache.preferred | rack | as name:value",
                "cache.preferred | my rack:5 | not a valid key",
                "cache.required | a/b/c | not a valid key",
                "cache.datasets | ../secrets | not a valid name",
                "cache.datasets | a,a | only once",
                "cache.node-selector | {} | That is every node",
                "cache.profile | webhook-plugins | Write namespace/name",
                "cache.profile | a/b?c | not a valid name",
                "affinity.same-zone | true | none, preferred, required"
            })
    void aBadOptionIsNamedWithItsValueAndTheFix(String option, String value, String fix) {
        cluster.set(option, value);

        assertRefused("kubernetes.pool." + option + " is '" + value + "'.", fix);
    }

    static Stream<Arguments> malformedProfiles() {
        String good = FluidParityTest.profileWith();
        return Stream.of(
                Arguments.of("plugins: [", "The parser says"),
                Arguments.of("some text", "plugins.serverful"),
                Arguments.of("# only a comment", "malformed"),
                Arguments.of("null", "malformed"),
                Arguments.of(" ", "has no pluginsProfile"),
                Arguments.of(good.replace("weight: 50", "weight: 500"), "from 1 to 100"),
                Arguments.of(good.replace(", weight: 50", ""), "has the weight ''"),
                Arguments.of(good.replace("name: " + ZONE, "key: " + ZONE), "not a valid key"),
                Arguments.of(good.replace("args: |", "args:"), "a block of text"),
                Arguments.of(good.replace("- name: Node", "- name: Other"), "an entry named"),
                Arguments.of(
                        good.replace("[fluid.io/node]", "fluid.io/node"), "'required' as a list"),
                Arguments.of(good.replace("[fluid.io/node]", "[{name: a}]"), "a list of names"));
    }

    @ParameterizedTest
    @MethodSource("malformedProfiles")
    void aMalformedProfileIsRefused(String profile, String fix) {
        cluster.profile(profile);

        assertRefused(PROFILE, fix);
    }

    @Test
    void aProfileThatIsMissingOrForbiddenIsRefused() {
        cluster.set("cache.profile", "fluid-system/webhook-plugins");
        assertRefused(PROFILE, "no such ConfigMap");

        cluster.forbiddenKinds.add("configmaps");
        assertRefused(PROFILE, "pool/rbac/cache-profile.yaml");
    }

    @Test
    void aRequiredLabelNeedsItsDatasetMountedOrListed() {
        cluster.mount("logs").dataset("logs").dataset("lgos").require("lgos");

        assertRefused(
                "fluid.io/dataset.lgos.sched", "neither mounted nor listed", "cache.datasets");
    }

    @Test
    void anOrdinaryClaimCannotBeRequired() {
        cluster.mount("disk").claim("disk", "").require("disk");

        assertRefused("'disk' is neither mounted nor listed", "Fluid claim");
    }

    @Test
    void aLongNameWithNoObjectBehindItIsRefused() {
        cluster.set("cache.datasets", "d".repeat(44));

        assertRefused("UID", "pool/rbac/cache.yaml", "cache.node-selector");
    }

    private void assertRefused(String... texts) {
        assertThatThrownBy(cluster::template)
                .isInstanceOf(IllegalConfigurationException.class)
                .hasMessageContainingAll(texts);
    }
}

package dev.flinkpool.cache;

import static dev.flinkpool.cache.CacheFixture.REGION;
import static dev.flinkpool.cache.CacheFixture.ZONE;
import static dev.flinkpool.cache.CacheFixture.cacheKey;
import static dev.flinkpool.cache.CacheFixture.term;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeAffinity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.VolumeMount;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.Serialization;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** With no right to read nodes, a pod gets what Fluid's webhook would have given it. */
class FluidParityTest {
    private static final String DATASET = "demo-dataset";
    private static final String NODE_TERM = term(cacheKey(DATASET), "In", "'true'");
    private static final String ZONE_TERM = term(ZONE, "In", "cn-beijing-i");
    private static final String POOL = "alibabacloud.com/nodepool-id";

    private final CacheFixture cluster = new CacheFixture().mount(DATASET);

    @Test
    void anUnconstrainedDatasetGivesTheNodeTermAlone() {
        cluster.dataset(DATASET);

        assertNodeAffinity(preferences(weighted(100, NODE_TERM)));
    }

    @Test
    void aDatasetDeclaredInAZoneAlsoGivesTheZoneTerm() {
        cluster.dataset(DATASET, ZONE_TERM);

        assertNodeAffinity(preferences(weighted(100, NODE_TERM), weighted(50, ZONE_TERM)));
    }

    @Test
    void theRequiredLabelGivesOneRequiredTermAndNoPreference() {
        cluster.dataset(DATASET).require(DATASET);

        assertNodeAffinity(
                "requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: ["
                        + NODE_TERM
                        + "]}");
    }

    @Test
    void aProfileWithoutTheNodeTierGivesNoNodeTerm() {
        cluster.dataset(DATASET, ZONE_TERM)
                .profile(profileWith("#- name: fluid.io/node", "#  weight: 100"));

        assertNodeAffinity(preferences(weighted(50, ZONE_TERM)));
    }

    @Test
    void aProfileWithANodePoolTierGivesItsTermBetweenNodeAndZone() {
        String declared =
                String.format(
                        "{matchExpressions: [{key: %s, operator: In, values: [cn-beijing-i]},"
                                + " {key: %s, operator: In, values: [cn-beijing]},"
                                + " {key: %s, operator: In, values: [np-1]},"
                                + " {key: disk, operator: In, values: [ssd]}]}",
                        ZONE, REGION, POOL);
        cluster.dataset(DATASET, declared)
                .profile(
                        profileWith(
                                "- {name: fluid.io/node, weight: 100}",
                                "- {name: " + POOL + ", weight: 80}"));

        assertNodeAffinity(
                preferences(
                        weighted(100, NODE_TERM),
                        weighted(80, term(POOL, "In", "np-1")),
                        weighted(50, ZONE_TERM),
                        weighted(20, term(REGION, "In", "cn-beijing"))));
    }

    @Test
    void datasetMountsPropagateUnlessTheUserChoseOtherwise() {
        cluster.dataset(DATASET)
                .mount("own", "None")
                .dataset("own")
                .mount("disk")
                .claim("disk", "");

        assertThat(cluster.template().getSpec().getContainers().get(0).getVolumeMounts())
                .filteredOn(mount -> mount.getName().startsWith("volume-"))
                .extracting(VolumeMount::getMountPropagation)
                .containsExactly("HostToContainer", "None", null);
    }

    @Test
    void aProfileWithNoPluginsChangesNothing() {
        cluster.dataset(DATASET).profile("plugins: {serverful: {withDataset: []}}");

        assertThat(cluster.preferred()).isEmpty();
        assertThat(cluster.template().toString()).doesNotContain("HostToContainer");
        assertThat(cluster.log).singleElement().asString().contains("No cache tier applies");
    }

    @Test
    void aPodWithNoDatasetSparesCacheNodesOnlyIfTheProfileSaysSo() {
        assertThat(new CacheFixture().profile(profileWith()).preferred())
                .containsExactly("100 fluid.io/dataset-num DoesNotExist []");
        assertThat(
                        new CacheFixture()
                                .profile(profileWith().replace("PreferNodesWithoutCache", ""))
                                .preferred())
                .isEmpty();
    }

    @Test
    void aPodWhoseClaimMayBeADatasetIsNotKeptOffCacheNodes() {
        cluster.profile(profileWith()).forbiddenKinds.add("persistentvolumeclaims");

        assertThat(cluster.preferred()).isEmpty();
    }

    @Test
    void tiersInFlinksConfigurationReplaceThoseOfTheProfile() {
        cluster.dataset(DATASET, ZONE_TERM)
                .profile(profileWith())
                .set("cache.preferred", "fluid.io/node:7");

        assertNodeAffinity(preferences(weighted(7, NODE_TERM)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"fuse.serverful.fluid.io/inject", "serverless.fluid.io/inject"})
    void aPodLabelledForTheWebhookIsLeftToIt(String label) {
        cluster.dataset(DATASET).require(DATASET).label(label, "true");

        Pod pod = cluster.admitted();

        assertThat(pod.getSpec().getAffinity()).as("no terms of ours, and no packing").isNull();
        assertThat(pod.toString()).doesNotContain("HostToContainer");
        assertThat(cluster.reads).isEmpty();
        assertThat(cluster.log).singleElement().asString().contains("left to the webhook");
    }

    static Stream<String> ownRules() {
        String required =
                "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:"
                        + " {nodeSelectorTerms: [%s]}}}";
        return Stream.of(
                "nodeSelector: {" + ZONE + ": b}",
                String.format(required, term(ZONE, "NotIn", "a")),
                "affinity: {nodeAffinity: {" + preferences(weighted(1, ZONE_TERM)) + "}}");
    }

    @ParameterizedTest
    @MethodSource("ownRules")
    void theUsersOwnRuleOnATierWins(String spec) {
        cluster.spec(spec).mount("other").dataset("other").require("other");

        assertThat(cluster.admitted().getSpec().getAffinity().toString())
                .doesNotContain("fluid.io/s-");
        assertThat(cluster.template().toString()).contains("HostToContainer");
        assertThat(cluster.log).singleElement().asString().contains(ZONE, "That wins");
    }

    private void assertNodeAffinity(String yaml) {
        assertThat(
                        Serialization.asJson(
                                cluster.admitted().getSpec().getAffinity().getNodeAffinity()))
                .isEqualTo(Serialization.asJson(Serialization.unmarshal(yaml, NodeAffinity.class)));
    }

    private static String preferences(String... terms) {
        return "preferredDuringSchedulingIgnoredDuringExecution: [" + String.join(",", terms) + "]";
    }

    private static String weighted(int weight, String term) {
        return "{weight: " + weight + ", preference: " + term + "}";
    }

    /** A profile with the usual plugins, and these lines before the zone and region tiers. */
    static String profileWith(String... firstTiers) {
        return String.join(
                "\n",
                "plugins:",
                "  serverful:",
                "    withDataset: [RequireNodeWithFuse, NodeAffinityWithCache, MountPropagationInjector]",
                "    withoutDataset: [PreferNodesWithoutCache]",
                "  serverless: {withDataset: [FuseSidecar], withoutDataset: []}",
                "pluginConfig:",
                "- name: NodeAffinityWithCache",
                "  args: |",
                "    required: [fluid.io/node]",
                "    preferred:",
                "      " + String.join("\n      ", firstTiers),
                "      - {name: " + ZONE + ", weight: 50}",
                "      - {name: " + REGION + ", weight: 20}");
    }
}

package dev.flinkpool.cache;

import static dev.flinkpool.cache.CacheFixture.REGION;
import static dev.flinkpool.cache.CacheFixture.ZONE;
import static dev.flinkpool.cache.CacheFixture.onCache;
import static dev.flinkpool.cache.CacheFixture.term;
import static org.assertj.core.api.Assertions.assertThat;

import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodAffinity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TiersTest {
    private final CacheFixture cluster = new CacheFixture().set("cache.datasets", "logs");

    @Test
    void undeclaredValuesComeFromTheCacheNodesAndFollowThem() {
        cluster.node("n1", "a1", "logs").node("n2", "a2", "logs").node("n3", "b1", "other");
        PodTemplateSpec template = cluster.template();
        assertThat(cluster.preferred())
                .containsExactly(
                        "100 " + onCache("logs"),
                        "50 " + ZONE + " In [a1, a2]",
                        "20 " + REGION + " In [r-a]");

        cluster.node("n1", "a1").node("n2", "a2").node("n3", "b1", "logs");

        assertThat(cluster.preferred())
                .endsWith("50 " + ZONE + " In [b1]", "20 " + REGION + " In [r-b]");
        assertThat(cluster.template()).as("running pods are not outdated").isEqualTo(template);
    }

    @Test
    void aDeclaredValueWinsForItsOwnKeyOnly() {
        cluster.dataset("logs", term(ZONE, "In", "a1, a2")).node("n1", "a1", "logs");

        assertThat(cluster.preferred())
                .endsWith("50 " + ZONE + " In [a1, a2]", "20 " + REGION + " In [r-a]");
    }

    @Test
    void aDeclaredRuleThatKubernetesWouldRefuseIsPassedOver() {
        cluster.dataset("logs", term(ZONE, "in", "a1"));

        assertThat(cluster.preferred()).containsExactly("100 " + onCache("logs"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"rack:80,fluid.io/fuse:90", "{rack: 80, fluid.io/fuse: 90}"})
    void anyLabelMayBeATier(String tiers) {
        cluster.set("cache.preferred", tiers).node("n1", "a1", "logs");
        cluster.nodes.get("n1").put("rack", "7");

        assertThat(cluster.preferred())
                .containsExactly("90 fluid.io/f-default-logs In [true]", "80 rack In [7]");
    }

    @Test
    void tiersMayBeWrittenAsNestedKeys() {
        cluster.set("cache.preferred." + ZONE, "30").node("n1", "a1", "logs");

        assertThat(cluster.preferred()).containsExactly("30 " + ZONE + " In [a1]");
    }

    @Test
    void aNodeSelectorServesAnyOtherCache() {
        CacheFixture other = new CacheFixture().set("cache.node-selector", "cache=hdfs,!slow");
        other.node("n1", "a1").node("n2", "b1").nodes.get("n2").put("cache", "hdfs");

        assertThat(other.preferred())
                .containsExactly(
                        "100 cache In [hdfs] & slow DoesNotExist []",
                        "50 " + ZONE + " In [b1]",
                        "20 " + REGION + " In [r-b]");
        assertThat(other.reads).isEmpty();
    }

    @Test
    void requiredDatasetsAreAndedIntoEveryTermAndOthersStayPreferred() {
        cluster.spec(
                        "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:"
                                + " {nodeSelectorTerms: ["
                                + term("disk", "In", "ssd")
                                + ","
                                + term("disk", "In", "nvme")
                                + "]}}}")
                .set("cache.datasets", "logs,models,users")
                .require("logs")
                .require("models")
                .label("fluid.io/dataset.users.sched", "preferred");

        String both = " & " + onCache("logs") + " & " + onCache("models");
        assertThat(cluster.required())
                .containsExactly("disk In [ssd]" + both, "disk In [nvme]" + both);
        assertThat(cluster.preferred()).containsExactly("100 " + onCache("users"));
    }

    @Test
    void aPoolsZoneRuleIsNotTheUsers() {
        cluster.set("node-pools", "a1").set("node-pool-label", ZONE).require("logs");

        assertThat(cluster.required()).containsExactly(ZONE + " In [a1] & " + onCache("logs"));
    }

    @Test
    void aRequiredZoneIsTheUnionOfTheDeclaredAlternatives() {
        cluster.set("cache.required", ZONE)
                .require("logs")
                .dataset("logs", term(ZONE, "In", "a1"), term(ZONE, "In", "a2"));

        assertThat(cluster.required()).containsExactly(ZONE + " In [a1, a2]");
    }

    @Test
    void aRequiredZoneComesFromTheNodesIfOneAlternativeLeavesItOpen() {
        cluster.set("cache.required", ZONE)
                .require("logs")
                .dataset("logs", term(ZONE, "In", "a1"), term("disk", "In", "ssd"))
                .node("n1", "b1", "logs");

        assertThat(cluster.required()).containsExactly(ZONE + " In [b1]");
    }

    @Test
    void aRequiredZoneThatIsUnknownRequiresACacheNode() {
        cluster.set("cache.required", ZONE).require("logs");

        assertThat(cluster.required()).containsExactly(onCache("logs"));
        assertThat(cluster.log).anyMatch(line -> line.contains("a cache node itself is required"));
    }

    @Test
    void aPodThatRequiresACacheNodeIsNotTiedToTodaysZone() {
        cluster.set("cache.required", "fluid.io/node;" + ZONE)
                .require("logs")
                .node("n", "a1", "logs");

        assertThat(cluster.required()).containsExactly(onCache("logs"));
    }

    @Test
    void aPodThatFollowsACacheNeitherPacksNorIsDrawnByPackedPods() {
        PodTemplateSpec follower = cluster.template();
        PodAffinity packed = new CacheFixture().template().getSpec().getAffinity().getPodAffinity();

        assertThat(follower.getSpec().getAffinity()).isNull();
        assertThat(follower.getSpec().getTopologySpreadConstraints()).hasSize(1);
        assertThat(packed.getPreferredDuringSchedulingIgnoredDuringExecution())
                .flatMap(term -> term.getPodAffinityTerm().getLabelSelector().getMatchExpressions())
                .hasSize(2)
                .allSatisfy(
                        rule -> {
                            assertThat(rule.getOperator()).isEqualTo("NotIn");
                            assertThat(rule.getValues())
                                    .contains(
                                            follower.getMetadata().getLabels().get(rule.getKey()));
                        });
    }
}

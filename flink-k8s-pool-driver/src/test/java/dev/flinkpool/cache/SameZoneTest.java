package dev.flinkpool.cache;

import static dev.flinkpool.cache.CacheFixture.REGION;
import static dev.flinkpool.cache.CacheFixture.ZONE;
import static dev.flinkpool.cache.CacheFixture.onCache;
import static dev.flinkpool.cache.CacheFixture.term;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.pod.Marks;
import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodAffinity;
import org.junit.jupiter.api.Test;

class SameZoneTest {
    private final CacheFixture cluster =
            new CacheFixture()
                    .set("affinity.same-zone", "required")
                    .set("cache.datasets", "logs")
                    .node("n1", "a1", "logs")
                    .node("n2", "a2", "logs")
                    .node("n3", "a2", "logs")
                    .node("n4", "b1");

    @Test
    void withoutACacheOnlyTheOtherTaskManagersCount() {
        CacheFixture plain = new CacheFixture().set("affinity.same-zone", "required");
        Pod pod = plain.admitted();

        assertThat(pod.getSpec().getAffinity().getNodeAffinity()).isNull();
        assertThat(
                        pod.getSpec()
                                .getAffinity()
                                .getPodAffinity()
                                .getRequiredDuringSchedulingIgnoredDuringExecution())
                .singleElement()
                .satisfies(
                        term -> {
                            assertThat(term.getTopologyKey()).isEqualTo(ZONE);
                            assertThat(term.getLabelSelector().getMatchLabels())
                                    .isEqualTo(Map.of(Marks.OWNER_LABEL, "owner-uid"));
                        });
        assertThat(plain.reads).isEmpty();
    }

    @Test
    void aPreferredZoneStopsPackingWithOtherClusters() {
        PodAffinity affinity =
                new CacheFixture()
                        .set("affinity.same-zone", "preferred")
                        .template()
                        .getSpec()
                        .getAffinity()
                        .getPodAffinity();

        assertThat(affinity.getPreferredDuringSchedulingIgnoredDuringExecution())
                .map(term -> term.getPodAffinityTerm())
                .allMatch(term -> term.getNamespaceSelector() == null)
                .map(term -> term.getTopologyKey())
                .containsExactly(ZONE, "kubernetes.io/hostname");
    }

    @Test
    void theFirstPodsGoToTheZoneWithMostCacheNodes() {
        assertThat(cluster.required()).containsExactly(ZONE + " In [a2]");
    }

    @Test
    void aZoneThatThePoolRulesOutIsNotChosen() {
        cluster.set("node-pools", "p").set("node-pool.p.node-selector", ZONE + "!=a2");

        assertThat(cluster.required()).containsExactly(ZONE + " NotIn [a2] & " + ZONE + " In [a1]");
    }

    @Test
    void aRequiredDatasetChoosesBeforeAPreferredOne() {
        cluster.set("cache.datasets", "logs,models").require("models").node("n4", "b1", "models");

        assertThat(cluster.required())
                .containsExactly(onCache("models") + " & " + ZONE + " In [b1]");
    }

    @Test
    void withoutNodesOnlyASingleDeclaredZoneIsChosen() {
        cluster.nodes.clear();
        assertThat(cluster.dataset("logs", term(ZONE, "In", "a1")).required())
                .containsExactly(ZONE + " In [a1]");

        cluster.dataset("logs", term(ZONE, "In", "a1, a2")).letTimePass();
        assertThat(cluster.required()).isEmpty();
    }

    @Test
    void onceATaskManagerRunsTheCacheNoLongerPinsAZone() {
        cluster.occupiedNodes.add("n4");

        assertThat(cluster.required()).isEmpty();
    }

    @Test
    void aCacheElsewhereCountsOnlyFaintlyBesideAPreferredZone() {
        cluster.set("affinity.same-zone", "preferred")
                .occupiedNodes
                .addAll(List.of("n1", "n4", "n4"));

        String own = ZONE + " In [b1]";
        assertThat(cluster.required()).isEmpty();
        assertThat(cluster.preferred())
                .containsExactly(
                        "50 " + own,
                        "100 " + onCache("logs") + " & " + own,
                        "5 " + onCache("logs"),
                        "2 " + ZONE + " In [a1, a2]",
                        "20 " + REGION + " In [r-a] & " + own,
                        "1 " + REGION + " In [r-a]");
    }
}

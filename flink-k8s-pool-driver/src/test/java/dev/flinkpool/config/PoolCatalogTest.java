package dev.flinkpool.config;

import static dev.flinkpool.config.Submitted.nodePool;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class PoolCatalogTest {
    private static final List<NodePoolObject> OBJECTS =
            List.of(
                    nodePool("west", "{type: edge, gpu: 'yes'}", "[]"),
                    nodePool("east", "{type: edge}", "[]"),
                    nodePool("cloud", "{type: cloud}", "[]"));

    @Test
    void withoutPoolsThereIsOneThatTakesAnyNode() {
        assertThat(catalog().resolve(OBJECTS)).containsExactly(NodePool.DEFAULT);
    }

    @Test
    void namedPoolsComeFirstAndSelectedOnesFollowByName() {
        PoolCatalog catalog = catalog("node-pools=own,west", "node-pool-selector=type=edge");

        assertThat(catalog.resolve(OBJECTS))
                .extracting(NodePool::name)
                .containsExactly("own", "west", "east");
    }

    @Test
    void anEmptySelectorMatchesEveryObject() {
        assertThat(catalog("node-pool-selector={}").resolve(OBJECTS)).hasSize(3);
    }

    @Test
    void onlySelectorsNeedNodePoolObjects() {
        assertThat(catalog("node-pools=a", "tweak.t.pool-selector={}").needsNodePoolObjects())
                .isFalse();
        assertThat(catalog("node-pools=a", "tweak.t.pool-selector=gpu").needsNodePoolObjects())
                .isTrue();
        assertThat(catalog("node-pool-selector={}").needsNodePoolObjects()).isTrue();
    }

    @Test
    void tweaksApplyInIdOrderAndThePoolsOwnSettingsLast() {
        List<NodePool> pools =
                catalog(
                                "node-pool-selector=type=edge",
                                "tweak.a.pool-selector={}",
                                "tweak.a.max=1",
                                "tweak.a.weight=1",
                                "tweak.a.images=main:flink:{{nodepool-name}},proxy:envoy",
                                "tweak.a.patches={op: remove, path: /metadata/labels/first}",
                                "tweak.b.pool-selector=gpu",
                                "tweak.b.max=2",
                                "tweak.b.weight=2",
                                "node-pool.west.max=3",
                                "node-pool.west.images=main:cuda",
                                "node-pool.west.patches={op: remove, path: /metadata/labels/last}")
                        .resolve(OBJECTS);

        assertThat(pools)
                .extracting(NodePool::name, NodePool::max, NodePool::weight, NodePool::images)
                .containsExactly(
                        tuple("east", 1, 1, Map.of("main", "flink:east", "proxy", "envoy")),
                        tuple("west", 3, 2, Map.of("main", "cuda", "proxy", "envoy")));
        assertThat(pools.get(1).patches())
                .extracting(PatchStep::path)
                .containsExactly("/metadata/labels/first", "/metadata/labels/last");
    }

    @Test
    void onlyAChangeToThePodsMakesRunningOnesOutdated() {
        String plain = revision("node-pool.a.min=0");

        assertThat(List.of(revision("node-pool.a.max=3"), revision("node-pool.a.weight=3")))
                .containsOnly(plain);
        assertThat(
                        catalog("node-pool-selector={}")
                                .resolve(
                                        List.of(
                                                nodePool(
                                                        "a",
                                                        "{}",
                                                        "[{key: k, effect: NoSchedule}]")))
                                .get(0)
                                .revision())
                .isEqualTo(plain);
        assertThat(
                        List.of(
                                plain,
                                revision("node-pool.a.images=main:x"),
                                revision("node-pool.a.tolerations=key:x"),
                                revision("node-pool.a.node-selector=x"),
                                revision(
                                        "node-pool.a.patches={op: remove, path: /metadata/labels/x}")))
                .doesNotHaveDuplicates();
    }

    @Test
    void aConfigMapReplacesAnOptionAsAWholeAndKeepsTheRest() {
        PoolCatalog base =
                catalog(
                        "node-pools=a",
                        "node-pool.a.max=3",
                        "node-pool.a.images.one=x",
                        "node-pool.a.images.two=y");

        NodePool pool =
                base.overlaidWith(Map.of("node-pool.a.images.one", "z\n"))
                        .resolve(List.of())
                        .get(0);

        assertThat(pool.images()).isEqualTo(Map.of("one", "z"));
        assertThat(pool.max()).isEqualTo(3);
    }

    @Test
    void aConfigMapMayRemoveAPoolThatFlinksConfigurationHasSettingsFor() {
        PoolCatalog base = catalog("node-pools=a,b", "node-pool.b.max=3");

        assertThat(base.overlaidWith(Map.of("node-pools", "a")).resolve(List.of()))
                .extracting(NodePool::name)
                .containsExactly("a");
    }

    static Stream<Arguments> badEdits() {
        return Stream.of(
                arguments(
                        Map.of("node-pool.a.mx", "3"),
                        "Did you mean kubernetes.pool.node-pool.a.max?"),
                arguments(Map.of("node-pool.b.max", "3"), "List the pool"),
                arguments(Map.of("node-pool.a.min", "9"), "min 9 but max 3"),
                arguments(Map.of("handover.enabled", "false"), "only when the JobManager starts"),
                arguments(Map.of("p.yaml", "node-pools: [a"), "The entry p.yaml cannot be read"),
                arguments(Map.of("p.yaml", "- a"), "Write a map of keys"),
                arguments(Map.of("p.yaml", "node-pool.a.max:"), "Give 'node-pool.a.max' a value"),
                arguments(Map.of("p.yaml", "node-pools: a\n---\nnode-pools: b"), "single document"),
                arguments(
                        Map.of("p.yaml", "node-pools: a", "kubernetes.pool.node-pools", "b"),
                        "only once"),
                arguments(Map.of("p.yaml", "#".repeat(300_000)), "more than 262144 bytes"));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource("badEdits")
    void aBadEditIsRefusedWithItsReason(Map<String, String> data, String reason) {
        PoolCatalog base = catalog("node-pools=a", "node-pool.a.max=3");

        assertThatThrownBy(() -> base.overlaidWith(data))
                .isInstanceOf(IllegalConfigurationException.class)
                .hasMessageContaining(reason);
    }

    @Test
    void aDocumentOfCommentsChangesNothing() {
        PoolCatalog base = catalog("node-pools=a");

        assertThat(base.overlaidWith(Map.of("p.yaml", "# node-pools: b\n")).resolve(List.of()))
                .isEqualTo(base.resolve(List.of()));
    }

    @Test
    void anObjectWhoseNameCannotBeALabelIsNamed() {
        String name = "n".repeat(64);

        assertThatThrownBy(
                        () ->
                                catalog("node-pool-selector={}")
                                        .resolve(List.of(nodePool(name, "{}", "[]"))))
                .hasMessageContainingAll("matches the NodePool '" + name, "at most 63");
    }

    private static String revision(String setting) {
        return Submitted.pools("node-pools=a", setting).get(0).revision();
    }

    private static PoolCatalog catalog(String... flags) {
        return PoolSettings.parse(Submitted.flags(flags)).catalog();
    }
}

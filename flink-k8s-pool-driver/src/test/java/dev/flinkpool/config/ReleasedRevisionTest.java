package dev.flinkpool.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The revisions that the jar of commit 0f553e1 computes. Never change one: after an upgrade, a pool
 * whose revision differs has all its TaskManagers moved.
 */
class ReleasedRevisionTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            textBlock =
                    """
                    gtoitrsghn | workload=replicaset
                    gtoitrsghn | workload=statefulset & volume.size=5Gi & volume.storage-class=fast
                    n846fg7jeg | node-pools=spot
                    n846fg7jeg | node-pools=spot & node-pool.spot.min=2 & node-pool.spot.max=9 & node-pool.spot.weight=3
                    ljlvq984ms | node-pools=spot & node-pool-label=karpenter.sh/nodepool
                    gtoitrsghn | node-pools=spot & node-pool.spot.node-selector={}
                    nf0ix73x8a | node-pools=spot & node-pool.spot.node-selector=zone in (b,a),!gpu,disk=ssd,cores>4,cores<64,arm,tier!=old
                    c92cojf4tm | node-pools=spot & node-pool.spot.node-selector={matchLabels: {a: '', a-b: 1.10}, matchExpressions: [{key: a.b, operator: NotIn, values: [x, y]}]}
                    irsxpezmci | node-pools=spot & node-pool.spot.tolerations=key:spot,operator:Exists;value:a,key:b,effect:NoExecute,tolerationSeconds:5
                    vrhwr6n5f2 | node-pools=spot & node-pool.spot.images={proxy: 'envoy:1.30', flink-main-container: 'flink:{{nodepool-name}}'}
                    jj6afvpu69 | node-pools=spot & node-pool.spot.patches=[{op: remove, path: /spec/template/spec/hostname}, {operation: add, path: /metadata/labels/a~1b, value: 'é {{nodepool-name}}'}]
                    qxx82vhys7 | node-pools=spot & node-pool.spot.patches=[{op: add, path: /spec/template/spec/volumes/-, value: {name: s, secret: {optional: true, defaultMode: 0400, items: [], n: 7}}}]
                    2xgpxtexj3 | node-pools=spot & tweak.b.pools=spot & tweak.b.tolerations=key:b & tweak.a.pool-selector={} & tweak.a.tolerations=key:a & tweak.a.images=proxy:one & node-pool.spot.images=proxy:two
                    """)
    void theSameSettingsKeepTheirRevision(String revision, String flags) {
        assertThat(Submitted.pools(flags.split(" & ")))
                .map(NodePool::revision)
                .containsExactly(revision);
    }

    @Test
    void poolsFromAConfigMapAndNodePoolObjectsKeepTheirs() {
        String document =
                """
                node-pool-selector: type=flink
                tweak.edge: {pool-selector: site=edge, images: {flink-main-container: 'flink:edge'}}
                """;
        List<NodePoolObject> objects =
                List.of(
                        Submitted.nodePool("cloud", "{type: flink}", "[]"),
                        Submitted.nodePool(
                                "harbour",
                                "{type: flink, site: edge}",
                                "[{key: edge, effect: NoSchedule}]"));

        assertThat(
                        PoolSettings.parse(Submitted.flags("config-map=pools"))
                                .catalog()
                                .overlaidWith(Map.of("pools.yaml", document))
                                .resolve(objects))
                .map(NodePool::revision)
                .containsExactly("50uxdaw9i0", "rriwjjx8qk");
    }
}

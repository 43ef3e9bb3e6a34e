package dev.flinkpool.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The same settings give the same pools, however people write them. */
class WrittenFormsTest {
    private static final String NESTED =
            """
            kubernetes:
              pool:
                node-pools:
                  - on-demand
                  - spot
                node-pool:
                  on-demand:
                    min: 2
                  spot:
                    max: 8
                    node-selector:
                      karpenter.sh/capacity-type: spot
                    tolerations:
                      - key: spot
                        operator: Exists
                      - key: team
                        value: data
                    images:
                      flink-main-container: registry.example:5000/flink:2.2
                    patches:
                      - op: add
                        path: /spec/template/metadata/labels/site
                        value: "{{nodepool-name}}"
            """;
    private static final String FLAT =
            """
            kubernetes.pool.node-pools: [on-demand, spot]
            kubernetes.pool.node-pool.on-demand.min: "2"
            kubernetes.pool.node-pool.spot.max: 8
            kubernetes.pool.node-pool.spot.node-selector: karpenter.sh/capacity-type=spot
            kubernetes.pool.node-pool.spot.tolerations: [{key: spot, operator: Exists}, {key: team, value: data}]
            kubernetes.pool.node-pool.spot.images.flink-main-container: registry.example:5000/flink:2.2
            kubernetes.pool.node-pool.spot.patches: '[{"op": "add", "path": "/spec/template/metadata/labels/site", "value": "{{nodepool-name}}"}]'
            """;
    private static final String[] FLAGS = {
        "node-pools=on-demand;spot",
        "node-pool.on-demand.min=2",
        "node-pool.spot.max=8",
        "node-pool.spot.node-selector=karpenter.sh/capacity-type:spot",
        "node-pool.spot.tolerations=key:spot,operator:Exists;key:team,value:data",
        "node-pool.spot.images=flink-main-container:registry.example:5000/flink:2.2",
        "node-pool.spot.patches=[{op: add, path: /spec/template/metadata/labels/site, value: '{{nodepool-name}}'}]"
    };
    private static final String[] OPERATOR_STRINGS = {
        "node-pools=on-demand, spot",
        "node-pool.on-demand.min= 2 ",
        "node-pool.spot.max=8\n",
        "node-pool.spot.node-selector=matchLabels:\r\n  karpenter.sh/capacity-type: spot\r\n",
        "node-pool.spot.tolerations=# Spot nodes\n- key: spot\n  operator: Exists\n- key: team\n  value: data\n",
        "node-pool.spot.images=flink-main-container: registry.example:5000/flink:2.2\n",
        "node-pool.spot.patches=- operation: add\n  path: /spec/template/metadata/labels/site\n  value: '{{nodepool-name}}'\n"
    };

    static Stream<Named<List<NodePool>>> forms() {
        Map<String, String> entries = new HashMap<>();
        Stream.of(OPERATOR_STRINGS)
                .map(flag -> flag.split("=", 2))
                .forEach(pair -> entries.put(pair[0], pair[1]));
        return Stream.of(
                Named.of("nested YAML", PoolSettings.parse(Submitted.yaml(NESTED)).pools()),
                Named.of("flat keys", PoolSettings.parse(Submitted.yaml(FLAT)).pools()),
                Named.of("-D flags", Submitted.pools(FLAGS)),
                Named.of("the operator's strings", Submitted.pools(OPERATOR_STRINGS)),
                Named.of("ConfigMap entries", live(entries)),
                Named.of("a nested document", live(Map.of("pools.yaml", NESTED))),
                Named.of("a flat document", live(Map.of("pools.yml", "---\n" + FLAT))),
                Named.of(
                        "a Windows document",
                        live(Map.of("pools.yaml", "\uFEFF" + NESTED.replace("\n", "\r\n")))),
                Named.of(
                        "JSON with tabs",
                        live(
                                Map.of(
                                        "pools.json",
                                        YamlText.tree(NESTED)
                                                .toPrettyString()
                                                .replace("  ", "\t")))));
    }

    @ParameterizedTest
    @MethodSource("forms")
    void everyFormGivesTheSamePools(List<NodePool> pools) {
        assertThat(pools)
                .extracting(NodePool::name, NodePool::min, NodePool::max)
                .containsExactly(tuple("on-demand", 2, Integer.MAX_VALUE), tuple("spot", 0, 8));
        assertThat(pools.get(0).nodeSelector())
                .hasToString("[apps.openyurt.io/nodepool In [on-demand]]");
        NodePool spot = pools.get(1);
        assertThat(spot.nodeSelector()).hasToString("[karpenter.sh/capacity-type In [spot]]");
        assertThat(spot.tolerations())
                .containsExactly(
                        Map.of("key", "spot", "operator", "Exists"),
                        Map.of("key", "team", "value", "data"));
        assertThat(spot.images())
                .isEqualTo(Map.of("flink-main-container", "registry.example:5000/flink:2.2"));
        assertThat(spot.patches())
                .extracting(PatchStep::operation, PatchStep::path, PatchStep::valueJson)
                .containsExactly(tuple("add", "/spec/template/metadata/labels/site", "\"spot\""));
        assertThat(spot.revision()).isEqualTo(Submitted.pools(FLAGS).get(1).revision());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    disk=ssd                       | [disk In [ssd]]
                    disk == ssd , !gpu             | [disk In [ssd], gpu DoesNotExist []]
                    zone in (b, a),gpu             | [gpu Exists [], zone In [a, b]]
                    zone notin (a),os!=windows     | [os NotIn [windows], zone NotIn [a]]
                    cores>8,age<3                  | [age Lt [3], cores Gt [8]]
                    {}                             | []
                    {kernel: 5.10, id: 007, eu: no} | [eu In [no], id In [007], kernel In [5.10]]
                    {matchExpressions: [{key: v, operator: In, values: [1.10]}]} | [v In [1.10]]
                    """)
    void selectorsReadAsKubectlReadsThem(String written, String rules) {
        assertThat(
                        Submitted.pools("node-pools=a", "node-pool.a.node-selector=" + written)
                                .get(0)
                                .nodeSelector())
                .hasToString(rules);
    }

    @Test
    void aliasesAndMergeKeysShareSettings() {
        List<NodePool> pools =
                live(
                        Map.of(
                                "pools.yaml",
                                """
                        node-pools: [a, b]
                        node-pool:
                          a: &common {max: 3, weight: 2, images: {sidecar: &image "proxy:1"}}
                          b: {<<: *common, max: 5, images: {other: *image}}
                        """));

        assertThat(pools)
                .extracting(NodePool::max, NodePool::weight, NodePool::images)
                .containsExactly(
                        tuple(3, 2, Map.of("sidecar", "proxy:1")),
                        tuple(5, 2, Map.of("other", "proxy:1")));
    }

    @Test
    void patchValuesKeepTheirSpellingAndFileModesAreOctal() {
        String patch =
                "[{op: add, path: /spec/template/spec/volumes/-, value: {name: 1.10, size: 80, secret: {defaultMode: 0400}}}]";

        NodePool pool =
                live(Map.of("pools.yaml", "node-pools: a\nnode-pool.a.patches: " + patch)).get(0);

        assertThat(pool.patches().get(0).valueJson())
                .isEqualTo("{\"name\":\"1.10\",\"size\":80,\"secret\":{\"defaultMode\":256}}");
    }

    @Test
    void poolNamesMayHaveDots() {
        assertThat(Submitted.pools("node-pools=m5.large", "node-pool.m5.large.max=3"))
                .extracting(NodePool::name, NodePool::max)
                .containsExactly(tuple("m5.large", 3));
    }

    @Test
    void choicesIgnoreCaseAndDurationsTakeFlinksUnits() {
        PoolSettings settings =
                PoolSettings.parse(
                        Submitted.flags(
                                "workload=ReplicaSet",
                                "handover.timeout=90s",
                                "handover.enabled=FALSE"));

        assertThat(settings.workload()).isEqualTo(WorkloadKind.REPLICASET);
        assertThat(settings.handoverTimeout()).hasSeconds(90);
        assertThat(settings.handoverEnabled()).isFalse();
    }

    private static List<NodePool> live(Map<String, String> data) {
        return PoolSettings.parse(new Configuration())
                .catalog()
                .overlaidWith(data)
                .resolve(List.of());
    }
}

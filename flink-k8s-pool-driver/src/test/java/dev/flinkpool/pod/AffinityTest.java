package dev.flinkpool.pod;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.flinkpool.config.NodePoolObject;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.config.Submitted;
import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Affinity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.LabelSelector;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Toleration;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.TopologySpreadConstraint;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.WeightedPodAffinityTerm;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AffinityTest {
    private static final String TWO_TERMS =
            """
            metadata: {}
            spec:
              affinity:
                nodeAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution:
                    nodeSelectorTerms:
                      - matchExpressions: [{key: disk, operator: In, values: [ssd]}]
                      - matchFields: [{key: metadata.name, operator: In, values: [big]}]
                      - {}
            """;
    private static final String OWN_PREFERENCES =
            """
            metadata: {}
            spec:
              topologySpreadConstraints: [{topologyKey: zone, maxSkew: 2, whenUnsatisfiable: DoNotSchedule}]
              affinity:
                podAffinity:
                  preferredDuringSchedulingIgnoredDuringExecution:
                    - {weight: 7, podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: kafka}}}}
            """;

    @Test
    void aPoolsRuleIsInEachOfTheUsersTermsThatCanMatch() {
        PodSpec pod = new Workloads("node-pools=edge").template(TWO_TERMS).podSpec();

        NodeSelectorRequirement rule =
                NodeRules.rule("apps.openyurt.io/nodepool", "In", List.of("edge"));
        assertThat(requiredTerms(pod))
                .extracting(NodeSelectorTerm::getMatchExpressions)
                .containsExactly(
                        List.of(NodeRules.rule("disk", "In", List.of("ssd")), rule),
                        List.of(rule),
                        List.of());
        assertThat(requiredTerms(pod).get(1).getMatchFields()).hasSize(1);
    }

    @Test
    void blockedNodesNarrowTheUsersTerms() {
        PodSpec pod = Workloads.pod(TWO_TERMS).getSpec();

        NodeRules.avoidNodes(pod, List.of("b", "a"));

        assertThat(requiredTerms(pod).subList(0, 2))
                .allSatisfy(
                        term ->
                                assertThat(term.getMatchFields())
                                        .endsWith(
                                                NodeRules.rule(
                                                        "metadata.name", "NotIn", List.of("a")),
                                                NodeRules.rule(
                                                        "metadata.name", "NotIn", List.of("b"))));
    }

    @Test
    void aPoolToleratesWhatItListsAndItsNodePoolsTaints() {
        Workloads workloads =
                new Workloads(
                                "node-pool-selector={}",
                                "node-pool.edge.tolerations=key:listed,operator:Exists")
                        .set("kubernetes.taskmanager.tolerations", "key:own,operator:Exists");
        NodePoolObject edge =
                Submitted.nodePool(
                        "edge",
                        "{}",
                        "[{key: site, value: edge, effect: NoExecute, timeAdded: today}]");

        HasMetadata workload =
                workloads.build(
                        PoolSettings.parse(workloads.config)
                                .catalog()
                                .resolve(List.of(edge))
                                .get(0));

        assertThat(Workloads.podOf(workload).getSpec().getTolerations())
                .extracting(Toleration::getKey, Toleration::getValue, Toleration::getEffect)
                .containsExactly(
                        tuple("own", null, null),
                        tuple("listed", null, null),
                        tuple("site", "edge", "NoExecute"));
    }

    @Test
    void packPrefersItsOwnTaskManagersThenAnyAndTurnsDefaultSpreadingOff() {
        PodSpec pod = new Workloads().podSpec();

        List<WeightedPodAffinityTerm> terms =
                pod.getAffinity()
                        .getPodAffinity()
                        .getPreferredDuringSchedulingIgnoredDuringExecution();
        assertThat(terms)
                .extracting(
                        WeightedPodAffinityTerm::getWeight,
                        term ->
                                term.getPodAffinityTerm()
                                        .getLabelSelector()
                                        .getMatchLabels()
                                        .get("app"))
                .containsExactly(tuple(100, "orders"), tuple(50, null));
        assertThat(terms.get(1).getPodAffinityTerm().getNamespaceSelector())
                .as("every namespace")
                .isEqualTo(new LabelSelector());
        assertThat(pod.getTopologySpreadConstraints())
                .extracting(
                        TopologySpreadConstraint::getWhenUnsatisfiable,
                        constraint -> constraint.getLabelSelector().getMatchLabels())
                .containsExactly(
                        tuple("ScheduleAnyway", Map.of("flink-k8s-pool/selects", "nothing")));
    }

    @Test
    void packKeepsTheUsersPreferencesAndConstraints() {
        PodSpec pod = new Workloads().template(OWN_PREFERENCES).podSpec();

        assertThat(
                        pod.getAffinity()
                                .getPodAffinity()
                                .getPreferredDuringSchedulingIgnoredDuringExecution())
                .extracting(WeightedPodAffinityTerm::getWeight)
                .containsExactly(7, 100, 50);
        assertThat(pod.getTopologySpreadConstraints())
                .isEqualTo(Workloads.pod(OWN_PREFERENCES).getSpec().getTopologySpreadConstraints());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}]",
                "affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {topologyKey: zone}}]}}"
            })
    void aPodThatPrefersToKeepApartIsNeitherPackedNorDrawnByOthers(String own) {
        var template =
                Workloads.podOf(
                        new Workloads().template("metadata: {}\nspec: {" + own + "}").build());

        assertThat(ModelJson.tree(template).at("/spec/affinity/podAffinity").isMissingNode())
                .isTrue();
        String follows = template.getMetadata().getLabels().get(Marks.FOLLOWS_LABEL);
        assertThat(
                        new Workloads()
                                .podSpec()
                                .getAffinity()
                                .getPodAffinity()
                                .getPreferredDuringSchedulingIgnoredDuringExecution())
                .extracting(
                        term ->
                                term.getPodAffinityTerm()
                                        .getLabelSelector()
                                        .getMatchExpressions()
                                        .get(0))
                .allMatch(
                        rule ->
                                rule.getOperator().equals("NotIn")
                                        && rule.getValues().contains(follows));
    }

    @Test
    void spreadOnlyPrefersToKeepApart() {
        Affinity affinity = new Workloads("affinity.mode=spread").podSpec().getAffinity();

        assertThat(affinity.getPodAffinity()).isNull();
        assertThat(
                        affinity.getPodAntiAffinity()
                                .getRequiredDuringSchedulingIgnoredDuringExecution())
                .isEmpty();
        assertThat(
                        affinity.getPodAntiAffinity()
                                .getPreferredDuringSchedulingIgnoredDuringExecution())
                .extracting(
                        term ->
                                term.getPodAffinityTerm()
                                        .getLabelSelector()
                                        .getMatchLabels()
                                        .get("app"))
                .containsExactly("orders");
    }

    @Test
    void noneAddsNothing() {
        PodSpec pod = new Workloads("affinity.mode=none").podSpec();

        assertThat(pod.getAffinity()).isNull();
        assertThat(pod.getTopologySpreadConstraints()).isEmpty();
    }

    private static List<NodeSelectorTerm> requiredTerms(PodSpec pod) {
        return pod.getAffinity()
                .getNodeAffinity()
                .getRequiredDuringSchedulingIgnoredDuringExecution()
                .getNodeSelectorTerms();
    }
}

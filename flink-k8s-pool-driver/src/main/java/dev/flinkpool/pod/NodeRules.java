package dev.flinkpool.pod;

import dev.flinkpool.config.LabelRule;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Affinity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeAffinity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeSelector;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PreferredSchedulingTerm;
import org.jspecify.annotations.Nullable;

/**
 * Narrows where a pod may run, in place. What the user wrote stays, and additions go at the end of
 * each term, which is the only change that the API server allows on a gated pod.
 */
public final class NodeRules {
    public static final String ZONE_LABEL = "topology.kubernetes.io/zone";

    public static final String HOSTNAME_LABEL = "kubernetes.io/hostname";

    private NodeRules() {}

    /** Whether the pod lists the nodes that it may use, so that a new one would not help it. */
    public static boolean namesItsNodes(PodSpec pod) {
        List<NodeSelectorTerm> terms = requiredTerms(pod);
        return ModelJson.orEmpty(pod.getNodeSelector()).containsKey(HOSTNAME_LABEL)
                || (!terms.isEmpty() && terms.stream().allMatch(NodeRules::namesNodes));
    }

    private static boolean namesNodes(NodeSelectorTerm term) {
        return Stream.concat(
                        ModelJson.orEmpty(term.getMatchFields()).stream(),
                        ModelJson.orEmpty(term.getMatchExpressions()).stream()
                                .filter(rule -> HOSTNAME_LABEL.equals(rule.getKey())))
                .anyMatch(rule -> "In".equals(rule.getOperator()));
    }

    /** Terms are ORed, so the rule goes into every one. */
    public static void require(PodSpec pod, NodeSelectorRequirement rule) {
        for (NodeSelectorTerm term : termsToNarrow(pod)) {
            term.setMatchExpressions(withRule(term.getMatchExpressions(), rule));
        }
    }

    /**
     * Keeps the pod off these nodes by their object names, which a hostname label may not equal.
     */
    public static void avoidNodes(PodSpec pod, Collection<String> nodeNames) {
        // A field rule takes exactly one value.
        for (String name : new TreeSet<>(nodeNames)) {
            for (NodeSelectorTerm term : termsToNarrow(pod)) {
                term.setMatchFields(
                        withRule(
                                term.getMatchFields(),
                                rule("metadata.name", "NotIn", List.of(name))));
            }
        }
    }

    /** Adds a preference for nodes that meet all the rules, with a weight from 1 to 100. */
    public static void prefer(PodSpec pod, int weight, List<LabelRule> rules) {
        NodeSelectorTerm term = new NodeSelectorTerm();
        term.setMatchExpressions(rules.stream().map(NodeRules::rule).collect(Collectors.toList()));
        PreferredSchedulingTerm preference = new PreferredSchedulingTerm();
        preference.setWeight(weight);
        preference.setPreference(term);
        NodeAffinity affinity = nodeAffinity(pod);
        affinity.setPreferredDuringSchedulingIgnoredDuringExecution(
                ModelJson.plus(
                        affinity.getPreferredDuringSchedulingIgnoredDuringExecution(), preference));
    }

    /** The node labels that the pod's selector or affinity mentions. */
    public static Set<String> keysUsed(PodSpec pod) {
        Set<String> keys = new TreeSet<>(ModelJson.orEmpty(pod.getNodeSelector()).keySet());
        Stream<NodeSelectorTerm> preferred =
                preferences(pod).flatMap(term -> Stream.ofNullable(term.getPreference()));
        Stream.concat(requiredTerms(pod).stream(), preferred)
                .flatMap(term -> ModelJson.orEmpty(term.getMatchExpressions()).stream())
                .forEach(rule -> keys.add(String.valueOf(rule.getKey())));
        return keys;
    }

    /**
     * Whether the pod's requirements on this one label let it run where the label has this value.
     */
    public static boolean allows(PodSpec pod, String key, String value) {
        List<NodeSelectorTerm> terms = requiredTerms(pod);
        return ModelJson.orEmpty(pod.getNodeSelector()).getOrDefault(key, value).equals(value)
                && (terms.isEmpty() || terms.stream().anyMatch(term -> allows(term, key, value)));
    }

    private static boolean allows(NodeSelectorTerm term, String key, String value) {
        return ModelJson.orEmpty(term.getMatchExpressions()).stream()
                .filter(rule -> key.equals(rule.getKey()))
                .flatMap(
                        rule ->
                                LabelRule.ifValid(
                                        key,
                                        rule.getOperator(),
                                        ModelJson.orEmpty(rule.getValues()))
                                        .stream())
                .allMatch(rule -> rule.matches(Map.of(key, value)));
    }

    /** The sum of the weights of the pod's preferences that a node with these labels meets. */
    public static int score(PodSpec pod, Map<String, String> labels) {
        return preferences(pod)
                .filter(
                        term ->
                                Stream.ofNullable(term.getPreference())
                                        .flatMap(
                                                preference ->
                                                        ModelJson.orEmpty(
                                                                preference.getMatchExpressions())
                                                                .stream())
                                        .flatMap(
                                                rule ->
                                                        LabelRule.ifValid(
                                                                rule.getKey(),
                                                                rule.getOperator(),
                                                                ModelJson.orEmpty(rule.getValues()))
                                                                .stream())
                                        .allMatch(rule -> rule.matches(labels)))
                .mapToInt(PreferredSchedulingTerm::getWeight)
                .sum();
    }

    public static void copyNodeAffinity(PodSpec from, PodSpec to) {
        existingAffinity(from).ifPresent(rules -> affinity(to).setNodeAffinity(rules));
    }

    private static Stream<PreferredSchedulingTerm> preferences(PodSpec pod) {
        return existingAffinity(pod)
                .map(NodeAffinity::getPreferredDuringSchedulingIgnoredDuringExecution)
                .orElse(List.of())
                .stream();
    }

    private static List<NodeSelectorTerm> requiredTerms(PodSpec pod) {
        return existingAffinity(pod)
                .map(NodeAffinity::getRequiredDuringSchedulingIgnoredDuringExecution)
                .map(NodeSelector::getNodeSelectorTerms)
                .orElse(List.of());
    }

    private static Optional<NodeAffinity> existingAffinity(PodSpec pod) {
        return Optional.ofNullable(pod.getAffinity()).map(Affinity::getNodeAffinity);
    }

    public static NodeSelectorRequirement rule(LabelRule rule) {
        return rule(rule.key(), rule.operator(), rule.values());
    }

    public static NodeSelectorRequirement rule(String key, String operator, List<String> values) {
        NodeSelectorRequirement rule = new NodeSelectorRequirement();
        rule.setKey(key);
        rule.setOperator(operator);
        rule.setValues(new ArrayList<>(values));
        return rule;
    }

    static Affinity affinity(PodSpec pod) {
        if (pod.getAffinity() == null) {
            pod.setAffinity(new Affinity());
        }
        return pod.getAffinity();
    }

    private static NodeAffinity nodeAffinity(PodSpec pod) {
        Affinity affinity = affinity(pod);
        if (affinity.getNodeAffinity() == null) {
            affinity.setNodeAffinity(new NodeAffinity());
        }
        return affinity.getNodeAffinity();
    }

    private static List<NodeSelectorTerm> termsToNarrow(PodSpec pod) {
        NodeAffinity affinity = nodeAffinity(pod);
        NodeSelector required = affinity.getRequiredDuringSchedulingIgnoredDuringExecution();
        if (required == null || ModelJson.orEmpty(required.getNodeSelectorTerms()).isEmpty()) {
            required = new NodeSelector();
            required.setNodeSelectorTerms(ModelJson.plus(null, new NodeSelectorTerm()));
            affinity.setRequiredDuringSchedulingIgnoredDuringExecution(required);
            return required.getNodeSelectorTerms();
        }
        // An empty term matches no node. With our rule in it, it would match some.
        return required.getNodeSelectorTerms().stream()
                .filter(
                        term ->
                                !ModelJson.orEmpty(term.getMatchExpressions()).isEmpty()
                                        || !ModelJson.orEmpty(term.getMatchFields()).isEmpty())
                .collect(Collectors.toList());
    }

    private static List<NodeSelectorRequirement> withRule(
            @Nullable List<NodeSelectorRequirement> rules, NodeSelectorRequirement rule) {
        return rules != null && rules.contains(rule) ? rules : ModelJson.plus(rules, rule);
    }
}

package dev.flinkpool.cli.scheduling;

import dev.flinkpool.cli.eviction.EvictionRules;
import dev.flinkpool.cli.eviction.Stage;
import dev.flinkpool.cli.eviction.Survey;
import dev.flinkpool.cli.eviction.Tolerations;
import dev.flinkpool.config.LabelRule;
import dev.flinkpool.pod.NodeRules;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Affinity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeAffinity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Quantity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ResourceRequirements;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Toleration;
import org.jspecify.annotations.Nullable;

/** As much of a pod as says where it could run. */
public final class Tenant {
    /** Only the fabric8 of later Flinks has it. An earlier one keeps the field as an unknown. */
    private static final @Nullable Method POD_RESOURCES =
            MethodUtils.getAccessibleMethod(PodSpec.class, "getResources");

    private static final ObjectMapper JSON = new ObjectMapper();

    public final String namespace;
    public final String name;
    public final Map<String, String> labels;
    public final Affinity affinity;
    public final boolean goesWithItsNode;

    /** In the units of {@link Host#amounts}. */
    public final Map<String, Long> requests;

    private final Map<String, String> nodeSelector;
    private final List<Toleration> tolerations;
    private final boolean hasClaim;

    /** When it may be evicted. */
    public Stage stage = Stage.NOW;

    /** The key of its cluster, if it is Flink's. */
    public @Nullable String cluster;

    public Tenant(Pod pod) {
        PodSpec spec = pod.getSpec();
        namespace = pod.getMetadata().getNamespace();
        name = Survey.key(pod);
        labels = pod.getMetadata().getLabels();
        affinity = Objects.requireNonNullElseGet(spec.getAffinity(), Affinity::new);
        goesWithItsNode = EvictionRules.goesWithItsNode(pod);
        requests = requestsOf(spec);
        nodeSelector = spec.getNodeSelector();
        tolerations = spec.getTolerations();
        hasClaim = spec.getVolumes().stream().anyMatch(v -> v.getPersistentVolumeClaim() != null);
    }

    /** As the scheduler counts: the most that runs at one time, and the overhead. */
    private static Map<String, Long> requestsOf(PodSpec pod) {
        Map<String, Long> lasting = new HashMap<>();
        Map<String, Long> peak = new HashMap<>();
        for (Container container : pod.getInitContainers()) {
            Map<String, Long> meanwhile =
                    "Always".equals(container.getRestartPolicy())
                            ? lasting
                            : new HashMap<>(lasting);
            add(container, meanwhile, peak);
        }
        for (Container container : pod.getContainers()) {
            add(container, lasting, peak);
        }
        peak.putAll(Host.amounts(ownRequestsOf(pod)));
        Host.amounts(pod.getOverhead()).forEach((name, more) -> peak.merge(name, more, Long::sum));
        peak.put("pods", 1L);
        return peak;
    }

    private static Map<String, Quantity> ownRequestsOf(PodSpec pod) {
        try {
            Object resources =
                    POD_RESOURCES == null
                            ? pod.getAdditionalProperties().get("resources")
                            : POD_RESOURCES.invoke(pod);
            return resources == null
                    ? Map.of()
                    : JSON.convertValue(resources, ResourceRequirements.class).getRequests();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Cannot call " + POD_RESOURCES, e);
        }
    }

    private static void add(Container container, Map<String, Long> sum, Map<String, Long> peak) {
        if (container.getResources() != null) {
            Host.amounts(container.getResources().getRequests())
                    .forEach(
                            (name, more) ->
                                    peak.merge(name, sum.merge(name, more, Long::sum), Long::max));
        }
    }

    /** The {@link #allowed} nodes that its volumes can reach. */
    public Predicate<Host> allowedOnLeaving(Host old) {
        Map<String, String> selector = new HashMap<>(nodeSelector);
        String zone = old.labels.get(NodeRules.ZONE_LABEL);
        if (hasClaim && zone != null) {
            // Most volumes cannot leave their zone.
            selector.put(NodeRules.ZONE_LABEL, zone);
        }
        return allowedBy(selector);
    }

    /** The nodes that its selector, node affinity and tolerations allow. */
    public Predicate<Host> allowed() {
        return allowedBy(nodeSelector);
    }

    private Predicate<Host> allowedBy(Map<String, String> selector) {
        Predicate<Host> terms = requiredTerms();
        return host ->
                host.labels.entrySet().containsAll(selector.entrySet())
                        && host.taints.stream()
                                .allMatch(taint -> Tolerations.cover(tolerations, taint))
                        && terms.test(host);
    }

    private Predicate<Host> requiredTerms() {
        NodeAffinity nodes = affinity.getNodeAffinity();
        if (nodes == null || nodes.getRequiredDuringSchedulingIgnoredDuringExecution() == null) {
            return host -> true;
        }
        Predicate<Host> any = host -> false;
        for (NodeSelectorTerm term :
                nodes.getRequiredDuringSchedulingIgnoredDuringExecution().getNodeSelectorTerms()) {
            List<Predicate<Host>> all = new ArrayList<>();
            for (NodeSelectorRequirement rule : term.getMatchExpressions()) {
                LabelRule valid =
                        LabelRule.ifValid(rule.getKey(), rule.getOperator(), rule.getValues())
                                .orElse(null);
                all.add(host -> valid != null && valid.matches(host.labels));
            }
            // The only field is the node's name, and its only operators are In and NotIn.
            for (NodeSelectorRequirement rule : term.getMatchFields()) {
                all.add(
                        host ->
                                rule.getValues().contains(host.name)
                                        == rule.getOperator().equals("In"));
            }
            // An empty term matches no node.
            any = all.stream().reduce(Predicate::and).map(any::or).orElse(any);
        }
        return any;
    }
}

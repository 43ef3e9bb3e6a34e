package dev.flinkpool.pod;

import dev.flinkpool.config.AffinityMode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Affinity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.LabelSelector;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.LabelSelectorBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.LabelSelectorRequirementBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodAffinity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodAntiAffinity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.TopologySpreadConstraint;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.WeightedPodAffinityTerm;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.WeightedPodAffinityTermBuilder;
import org.apache.flink.kubernetes.utils.Constants;
import org.apache.flink.kubernetes.utils.KubernetesUtils;

/** Packs or spreads TaskManagers. It only adds preferences, so it never keeps a pod from a node. */
final class NeighbourAffinity implements PodDecorator {
    private static final String HOSTNAME = NodeRules.HOSTNAME_LABEL;
    private static final int OWN_CLUSTER_WEIGHT = 100;
    private static final int ANY_CLUSTER_WEIGHT = 50;

    /** A value of {@link Marks#FOLLOWS_LABEL}. */
    private static final String FOLLOWS_SPREADING = "spreading";

    private static final String SOFT = "ScheduleAnyway";

    /** No pod has this label. */
    private static final Map<String, String> NO_POD = Map.of(Marks.PREFIX + "selects", "nothing");

    private final AffinityMode mode;
    private final boolean redundant;
    private final Map<String, String> ownTaskManagers;

    /**
     * @param redundant whether Flink keeps TaskManagers in reserve, which must not share a fate
     *     with the busy ones
     */
    NeighbourAffinity(AffinityMode mode, String clusterId, boolean redundant) {
        this.redundant = redundant;
        this.mode = mode;
        this.ownTaskManagers = KubernetesUtils.getTaskManagerSelectors(clusterId);
    }

    @Override
    public void decorate(PodTemplateSpec template) {
        PodSpec pod = template.getSpec();
        String follows = template.getMetadata().getLabels().getOrDefault(Marks.FOLLOWS_LABEL, "");
        if (mode == AffinityMode.PACK && follows.isEmpty() && mustKeepApart(pod)) {
            // The scheduler's default spreading is left on. Unlike an anti-affinity, it makes
            // Karpenter start no node.
            template.getMetadata().getLabels().put(Marks.FOLLOWS_LABEL, FOLLOWS_SPREADING);
            return;
        }
        if (mode == AffinityMode.PACK && (prefersToKeepApart(pod) || mustKeepApart(pod))) {
            template.getMetadata().getLabels().putIfAbsent(Marks.FOLLOWS_LABEL, FOLLOWS_SPREADING);
        } else if (mode == AffinityMode.PACK && !follows.equals(Marks.FOLLOWS_CACHE)) {
            // Pod affinity is scored apart from node affinity, so no weight could keep it below a
            // cache.
            pack(pod, follows.isEmpty());
        } else if (mode == AffinityMode.SPREAD) {
            spread(pod);
        }
        if (mode == AffinityMode.PACK || !follows.isEmpty()) {
            stopDefaultSpreading(pod);
        }
    }

    /** Pods on the host's network may want the same port. */
    private boolean mustKeepApart(PodSpec pod) {
        return redundant || Objects.equals(pod.getHostNetwork(), true);
    }

    /** A requirement beats packing by itself. A preference would have to outweigh it. */
    private static boolean prefersToKeepApart(PodSpec pod) {
        return Optional.ofNullable(pod.getAffinity())
                        .map(Affinity::getPodAntiAffinity)
                        .map(PodAntiAffinity::getPreferredDuringSchedulingIgnoredDuringExecution)
                        .filter(terms -> !terms.isEmpty())
                        .isPresent()
                || ModelJson.orEmpty(pod.getTopologySpreadConstraints()).stream()
                        .anyMatch(constraint -> SOFT.equals(constraint.getWhenUnsatisfiable()));
    }

    /** A running pod's terms also draw the pods that they select, so followers are left out. */
    private void pack(PodSpec pod, boolean withOtherClusters) {
        WeightedPodAffinityTerm nearOwn = near(HOSTNAME, OWN_CLUSTER_WEIGHT, ownTaskManagers);
        leaveOut(nearOwn, List.of(Marks.FOLLOWS_CACHE, FOLLOWS_SPREADING));
        Map<String, String> anyTaskManager = new HashMap<>(ownTaskManagers);
        anyTaskManager.remove(Constants.LABEL_APP_KEY);
        WeightedPodAffinityTerm nearAny = near(HOSTNAME, ANY_CLUSTER_WEIGHT, anyTaskManager);
        nearAny.getPodAffinityTerm().setNamespaceSelector(new LabelSelector());
        leaveOut(nearAny, List.of(Marks.FOLLOWS_CACHE, Marks.FOLLOWS_ZONE, FOLLOWS_SPREADING));

        Affinity affinity = NodeRules.affinity(pod);
        PodAffinity near =
                Objects.requireNonNullElseGet(affinity.getPodAffinity(), PodAffinity::new);
        for (WeightedPodAffinityTerm term :
                withOtherClusters ? List.of(nearOwn, nearAny) : List.of(nearOwn)) {
            near.setPreferredDuringSchedulingIgnoredDuringExecution(
                    ModelJson.plus(
                            near.getPreferredDuringSchedulingIgnoredDuringExecution(), term));
        }
        affinity.setPodAffinity(near);
    }

    private static void leaveOut(WeightedPodAffinityTerm term, List<String> followed) {
        term.getPodAffinityTerm()
                .getLabelSelector()
                .setMatchExpressions(
                        ModelJson.plus(
                                null,
                                new LabelSelectorRequirementBuilder()
                                        .withKey(Marks.FOLLOWS_LABEL)
                                        .withOperator("NotIn")
                                        .withValues(followed)
                                        .build()));
    }

    private static void stopDefaultSpreading(PodSpec pod) {
        // The scheduler spreads a controller's pods unless they declare a constraint of their own.
        // This one counts no pod, and so scores all nodes alike. With no selector at all, Karpenter
        // would count every pod.
        if (ModelJson.orEmpty(pod.getTopologySpreadConstraints()).isEmpty()) {
            TopologySpreadConstraint neutral = new TopologySpreadConstraint();
            neutral.setTopologyKey(HOSTNAME);
            neutral.setMaxSkew(1);
            neutral.setWhenUnsatisfiable(SOFT);
            neutral.setLabelSelector(new LabelSelectorBuilder().withMatchLabels(NO_POD).build());
            pod.setTopologySpreadConstraints(ModelJson.plus(null, neutral));
        }
    }

    private void spread(PodSpec pod) {
        Affinity affinity = NodeRules.affinity(pod);
        PodAntiAffinity apart =
                Objects.requireNonNullElseGet(affinity.getPodAntiAffinity(), PodAntiAffinity::new);
        apart.setPreferredDuringSchedulingIgnoredDuringExecution(
                ModelJson.plus(
                        apart.getPreferredDuringSchedulingIgnoredDuringExecution(),
                        near(HOSTNAME, OWN_CLUSTER_WEIGHT, ownTaskManagers)));
        affinity.setPodAntiAffinity(apart);
    }

    static WeightedPodAffinityTerm near(
            String topologyKey, int weight, Map<String, String> labels) {
        return new WeightedPodAffinityTermBuilder()
                .withWeight(weight)
                .withNewPodAffinityTerm()
                .withTopologyKey(topologyKey)
                .withNewLabelSelector()
                .addToMatchLabels(labels)
                .endLabelSelector()
                .endPodAffinityTerm()
                .build();
    }
}

package dev.flinkpool.pod;

import dev.flinkpool.config.SameZone;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Affinity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodAffinity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.WeightedPodAffinityTerm;

/**
 * Draws a pod to the zone of the cluster's other TaskManagers, leaving ones included. They are the
 * only record of the zone, so it outlives a JobManager and needs no right to read nodes.
 */
final class SameZoneAffinity implements PodDecorator {
    private static final int WEIGHT = 100;

    private final SameZone mode;
    private final String ownerUid;

    SameZoneAffinity(SameZone mode, String ownerUid) {
        this.mode = mode;
        this.ownerUid = ownerUid;
    }

    @Override
    public void decorate(PodTemplateSpec template) {
        if (mode == SameZone.NONE) {
            return;
        }
        // By owner: the last pods of an earlier cluster with this id have no say.
        WeightedPodAffinityTerm term =
                NeighbourAffinity.near(
                        NodeRules.ZONE_LABEL, WEIGHT, Map.of(Marks.OWNER_LABEL, ownerUid));
        Affinity affinity = NodeRules.affinity(template.getSpec());
        PodAffinity near =
                Objects.requireNonNullElseGet(affinity.getPodAffinity(), PodAffinity::new);
        if (mode == SameZone.REQUIRED) {
            // The scheduler lets the first pod go anywhere, since it matches its own term.
            near.setRequiredDuringSchedulingIgnoredDuringExecution(
                    ModelJson.plus(
                            near.getRequiredDuringSchedulingIgnoredDuringExecution(),
                            term.getPodAffinityTerm()));
        } else {
            near.setPreferredDuringSchedulingIgnoredDuringExecution(
                    ModelJson.plus(
                            near.getPreferredDuringSchedulingIgnoredDuringExecution(), term));
            template.getMetadata().getLabels().putIfAbsent(Marks.FOLLOWS_LABEL, Marks.FOLLOWS_ZONE);
        }
        affinity.setPodAffinity(near);
    }
}

package dev.flinkpool.kube;

import dev.flinkpool.plan.Blockage;
import dev.flinkpool.pod.Marks;
import dev.flinkpool.pod.NodeRules;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;

/** Tells what a starting pod waits for that another pod of its template may have. */
public final class PodWaits {

    private PodWaits() {}

    /**
     * @param refusal the scheduler's words, if it has found no node
     */
    static Optional<Blockage.Cause> of(Pod pod, Optional<String> refusal) {

        if (refusal.isEmpty()) {
            return hasExclusiveClaim(pod) && awaitsItsVolumes(pod)
                    ? Optional.of(Blockage.Cause.CLAIM)
                    : Optional.empty();
        }
        String words = refusal.get();
        return words.contains("ReadWriteOncePod")
                ? Optional.of(Blockage.Cause.CLAIM)
                : withNoNode(pod, words.contains("anti-affinity"), words.contains("free ports"));
    }

    /** For a pod that no node takes. `flink-pool check` asks this ahead of time. */
    public static Optional<Blockage.Cause> withNoNode(
            Pod pod, boolean shunned, boolean portIsTaken) {
        if (hasExclusiveClaim(pod)) {
            return Optional.of(Blockage.Cause.CLAIM);
        }
        if (NodeRules.namesItsNodes(pod.getSpec()) || (shunned && shunsWholeZones(pod))) {
            return Optional.of(Blockage.Cause.PLACE);
        }
        return shunned || portIsTaken ? Optional.of(Blockage.Cause.NEIGHBOURS) : Optional.empty();
    }

    public static boolean hasExclusiveClaim(Pod pod) {
        return !Metadata.annotation(pod, Marks.EXCLUSIVE_CLAIM_ANNOTATION).isEmpty();
    }

    /** The kubelet makes a pod's sandbox once its volumes are mounted. */
    private static boolean awaitsItsVolumes(Pod pod) {
        return Stream.ofNullable(pod.getStatus())
                .flatMap(status -> Metadata.each(status.getConditions()))
                .anyMatch(
                        state ->
                                "PodReadyToStartContainers".equals(state.getType())
                                        && "False".equals(state.getStatus()));
    }

    /** A new node would be in one of them. */
    private static boolean shunsWholeZones(Pod pod) {
        return Stream.ofNullable(pod.getSpec().getAffinity())
                .flatMap(affinity -> Stream.ofNullable(affinity.getPodAntiAffinity()))
                .flatMap(
                        apart ->
                                Metadata.each(
                                        apart.getRequiredDuringSchedulingIgnoredDuringExecution()))
                .anyMatch(term -> !NodeRules.HOSTNAME_LABEL.equals(term.getTopologyKey()));
    }
}

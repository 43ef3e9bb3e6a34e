package dev.flinkpool.model;

import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.plan.Reason;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A TaskManager pod. */
public final class Pod extends ApiObject {
    public int ordinal = -1;
    public boolean gated = true;
    public int deletionCost;
    public long leader;
    public Optional<Protection> protection = Optional.empty();
    public Set<String> avoidedNodes = Set.of();

    public boolean unschedulable;
    public String node;

    /** The number of its disk, once it is on a node. 0 if it has none. */
    public int disk;

    public boolean running;
    public boolean ready;

    /** Set once its main container has exited. */
    public Integer exitCode;

    /** The phase Failed, in which the kubelet restarts nothing. */
    public boolean failed;

    /** When its grace period ends, or -1 if it has not been deleted. */
    public long deletionDue = -1;

    public long deletionGrace;

    /** Stands for the ages and UIDs by which a ReplicaSet ranks pods that are otherwise equal. */
    int luck;

    public boolean isTerminating() {
        return deletionDue >= 0;
    }

    public boolean isActive() {
        return !isTerminating() && !failed;
    }

    PodView view() {
        return PodView.builder()
                .uid(uid)
                .name(name)
                .workload(workload)
                .lineage(lineage == null || owner.isEmpty() ? owner : lineage)
                .ordinal(ordinal)
                .version(version)
                .phase(phase())
                .ended(failed)
                .node(node)
                .deletionDue(isTerminating() ? Timeline.instantAt(deletionDue) : null)
                .deletionGrace(Duration.ofMillis(deletionGrace))
                .trouble(trouble())
                .leader(leader)
                .moves(protection.map(Protection::moves).orElse(Map.of()))
                .build();
    }

    private PodView.Phase phase() {
        if (failed || exitCode != null) {
            return PodView.Phase.DEAD;
        }
        if (node == null) {
            return gated ? PodView.Phase.PARKED : PodView.Phase.ADMITTED;
        }
        return running ? PodView.Phase.RUNNING : PodView.Phase.SCHEDULED;
    }

    private Notice trouble() {
        if (failed) {
            return Notice.of(Reason.WORKER_DIED, "the kubelet evicted it");
        }
        if (exitCode != null) {
            return Notice.of(Reason.WORKER_DIED, "it exited with code " + exitCode);
        }
        return unschedulable ? Notice.of(Reason.UNSCHEDULABLE, "fits on no node") : null;
    }

    @Override
    public String toString() {
        return String.format(
                "pod %s (%s v%d of %s) %s%s%s",
                name,
                uid,
                version,
                owner,
                phase(),
                node == null ? "" : " on " + node,
                isTerminating() ? " terminating" : "");
    }
}

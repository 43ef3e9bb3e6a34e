package dev.flinkpool.plan;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Decides when a starting pod is given up. Time on a node counts from when the pod got there, since
 * an autoscaler may just have started that machine for it. Tests override a rule to show its need.
 */
public class StartPlanner {
    private final Duration startTimeout;
    private final Duration spillOverTimeout;

    /**
     * @param startTimeout how long a pod may take to boot on its node
     */
    public StartPlanner(Duration startTimeout, Duration spillOverTimeout) {
        this.startTimeout = startTimeout;
        this.spillOverTimeout = spillOverTimeout;
    }

    /** Whether its pod has got a node that it would soon have to leave again. */
    public boolean isOnTheWrongNode(Start start, NodeNews nodes) {
        PodView pod = start.podIfAny();
        return pod != null
                && (nodes.of(pod.node()).isGoing()
                        || (start.replaces() != null && nodes.isDraining(pod)));
    }

    /**
     * A pod's node rules cannot change once it is admitted, so a new pod must take its place.
     *
     * @param toAvoid the nodes that a new pod would be told to keep off
     */
    public boolean hasOutdatedRules(Start start, Set<String> toAvoid, NodeNews nodes, Instant now) {
        PodView pod = start.podIfAny();
        // One that has called has a node, however late the watch is.
        if (pod == null || pod.node() != null || start.progress() == Progress.BOOTED) {
            return false;
        }
        // The cache may have moved meanwhile.
        return (pod.tiedToCache() && hasPassed(start.podSince(), spillOverTimeout, now))
                || start.avoidedNodes().stream()
                        .anyMatch(node -> !toAvoid.contains(node) && !nodes.isGone(node));
    }

    /**
     * Why a standby cannot start while its leaver is there. Empty where a new node could help.
     *
     * @param pools how many there are, since the next one may have other rules
     * @param needsHostPort whether it keeps off every node where its port is taken
     */
    public Optional<Blockage.Cause> blockage(
            PodView standby, PodView leaver, NodeNews nodes, int pools, boolean needsHostPort) {
        Blockage.Cause waitsFor = standby.waitsFor();
        if (waitsFor == Blockage.Cause.CLAIM) {
            return Optional.of(waitsFor);
        }
        if (!standby.isUnschedulable()) {
            return Optional.empty();
        }
        if (leaver.preempted()) {
            return Optional.of(Blockage.Cause.PREEMPTION);
        }
        if (needsHostPort) {
            return Optional.of(Blockage.Cause.HOST_PORT);
        }
        return Optional.ofNullable(waitsFor).filter(cause -> cause.lasts(pools, nodes.isFixed()));
    }

    /** As Flink has it for a worker that does not register: another node may do better. */
    public boolean isStuckOnItsNode(Start start, Instant now) {
        return start.progress().hasReached(Progress.STARTING)
                && start.progress() != Progress.BOOTED
                && hasPassed(start.podSince(), startTimeout, now);
    }

    /** Whether another pool should be tried. */
    public boolean isStuckInItsPool(Start start, int pools, Instant now) {
        Instant firstNodeAt = start.firstNodeAt();
        Instant since = isUnderWay(start) && firstNodeAt != null ? firstNodeAt : start.placedAt();
        return !start.progress().hasReached(Progress.RUNNING)
                && hasPassed(since, patience(start, pools), now);
    }

    /**
     * A standby shares the time to its deadline among the pools, with one share left to boot. Once
     * it has a node and nothing is wrong it may take half, however many pools there are.
     */
    public Duration patience(Start start, int pools) {
        Exit exit = start.replaces();
        if (exit == null || exit.deadline() == null) {
            return spillOverTimeout;
        }
        Duration window = Duration.between(exit.since(), exit.deadline());
        long shares = isUnderWay(start) ? 2 : pools + 1L;
        return Collections.min(List.of(spillOverTimeout, window.dividedBy(shares)));
    }

    /** Whether its volume claim may be what has kept its pod from starting for this long. */
    public boolean isStuckOnItsClaim(
            Start start, boolean returning, Duration patience, Instant now) {
        PodView pod = start.podIfAny();
        if (pod == null || start.progress().hasReached(Progress.RUNNING)) {
            return false;
        }
        Notice trouble = pod.trouble();
        boolean unschedulable = trouble != null && trouble.reason() == Reason.UNSCHEDULABLE;
        // The wait for a returning worker's earlier pod counts as well.
        Instant since = unschedulable && returning ? start.placedAt() : start.podSince();
        return (unschedulable || isUnderWay(start)) && now.isAfter(since.plus(patience));
    }

    private static boolean isUnderWay(Start start) {
        PodView pod = start.podIfAny();
        return pod != null && pod.node() != null && pod.trouble() == null;
    }

    private static boolean hasPassed(Instant since, Duration time, Instant now) {
        return !now.isBefore(since.plus(time));
    }
}

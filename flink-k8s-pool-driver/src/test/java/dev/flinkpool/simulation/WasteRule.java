package dev.flinkpool.simulation;

import dev.flinkpool.model.Pod;
import dev.flinkpool.model.Timeline;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Bounds the healthy pods that the driver admits and deletes before Flink has had them. Each needs
 * a cause of its own: in the pod's life, or an event that ends the need for one pod.
 */
final class WasteRule {
    static final String WASTED = "A pod was wasted: ";

    private static final long SPARE_TIME = 11_000;
    private static final Set<Reason> COST_A_POD =
            Set.of(Reason.HANDOVER_STARTED, Reason.SPILL_OVER, Reason.VOLUME_GIVEN_UP);

    private final World world;
    private final Timeline time;
    private final Map<String, Long> bornAt = new HashMap<>();
    private final Map<String, Long> onNodeAt = new HashMap<>();
    private final Map<String, Long> nodeChangedAt = new HashMap<>();
    private final Set<String> evictedFrom = new HashSet<>();
    private final Set<String> granted = new HashSet<>();
    private long upheavalUntil = -1;
    private int allowance;
    private long calmSince;

    WasteRule(World world) {
        this.world = world;
        this.time = world.time;
        world.api.pods.onWrite(
                pod -> {
                    bornAt.putIfAbsent(pod.uid, time.now());
                    if (pod.node != null && pod.isTerminating()) {
                        evictedFrom.add(pod.node);
                    }
                    if (pod.node != null) {
                        onNodeAt.putIfAbsent(pod.uid, time.now());
                    }
                });
    }

    void granted(String podUid) {
        granted.add(podUid);
    }

    void allowOne() {
        allowance++;
    }

    void heard(Notice notice) {
        if (COST_A_POD.contains(notice.reason())) {
            allowOne();
        } else if (notice.reason() == Reason.WORKLOAD_CONTESTED) {
            upheaval(0);
        }
    }

    /**
     * New pools, a new leader or a contested workload: any pod born up to then may be of no more
     * use.
     */
    void upheaval(long lasting) {
        upheavalUntil = Math.max(upheavalUntil, time.now() + lasting);
    }

    void nodeChanged(String node) {
        nodeChangedAt.put(node, time.now());
    }

    /** What was allowed lapses once nothing has been on its way for as long as a spare is kept. */
    void tick(boolean calm) {
        if (!calm || allowance == 0 || world.api.pods.all().stream().anyMatch(this::isStarting)) {
            calmSince = time.now();
        } else if (time.now() > calmSince + SPARE_TIME) {
            allowance = 0;
        }
    }

    void deleted(Pod pod) {
        if (isStarting(pod) && pod.isActive() && pod.exitCode == null && !hasItsOwnCause(pod)) {
            time.check(allowance-- > 0, () -> WASTED + pod);
        }
    }

    private boolean isStarting(Pod pod) {
        return !pod.gated && !granted.contains(pod.uid);
    }

    private boolean hasItsOwnCause(Pod pod) {
        long born = bornAt.get(pod.uid);
        if (born <= upheavalUntil
                || pod.avoidedNodes.stream()
                        .anyMatch(
                                node ->
                                        nodeChangedAt.getOrDefault(node, -1L) >= born
                                                || (pod.node == null
                                                        && evictedFrom.contains(node)))) {
            return true;
        }
        return pod.node != null
                && (time.now() - onNodeAt.get(pod.uid) >= world.startTimeout.toMillis()
                        || world.nodes.get(pod.node).isDraining()
                        || nodeChangedAt.getOrDefault(pod.node, -1L) >= born);
    }
}

package dev.flinkpool.plan;

/** How far a worker has come, in order. The least advanced one is the cheapest to give up. */
public enum Progress {
    /** It has no pool. */
    UNPLACED,
    /** It has a pool, and waits for a parked pod. */
    PLACED,
    /** Its pod is still gated. */
    ADMITTING,
    /** Its pod waits for a node. */
    PENDING,
    /** Its pod has a node, and no process yet. */
    STARTING,
    /** Its process runs, so Flink may have it. */
    RUNNING,
    /** Its process has tried to register. */
    BOOTED;

    public static Progress of(PodView pod) {
        if (pod.node() == null) {
            return pod.isParked() ? ADMITTING : PENDING;
        }
        return pod.phase() == PodView.Phase.RUNNING ? RUNNING : STARTING;
    }

    public boolean hasReached(Progress other) {
        return compareTo(other) >= 0;
    }
}

package dev.flinkpool.plan;

/** How a worker that Flink has comes to its end. */
public enum WorkerEnd {
    /** A handover ends it. */
    CUT_OVER,
    /** It has ended, and not by our doing. */
    DIED,
    /** It was evicted before it had registered, so Flink still wants one like it. */
    UNSTARTED,
    /** It has no work, and nothing waits for a replacement. */
    IDLE
}

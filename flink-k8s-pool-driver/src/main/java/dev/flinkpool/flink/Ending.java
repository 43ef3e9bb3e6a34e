package dev.flinkpool.flink;

/** How a worker that Flink has comes to its end. */
public enum Ending {
    /** A handover ends it, and its standby has booted. */
    HANDED_OVER,
    /** A handover ends it, and its successor has yet to boot. */
    CUT_OVER,
    /** It has ended, and not by our doing. */
    DIED,
    /** It was evicted before it had registered, so Flink still wants one like it. */
    UNSTARTED,
    /** It has no work, and nothing waits for a replacement. */
    IDLE
}

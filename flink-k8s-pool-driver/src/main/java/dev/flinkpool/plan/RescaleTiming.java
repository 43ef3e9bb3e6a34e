package dev.flinkpool.plan;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/** Decides when a held rescale takes its last checkpoint, and restarts the job. */
public final class RescaleTiming {
    /**
     * Flink 1.20 decides at the first new slot. The others are worth a wait that costs no pause.
     */
    static final Duration SLOT_PATIENCE = Duration.ofSeconds(30);

    private static final Duration LEAST_CHECKPOINT_PATIENCE = Duration.ofSeconds(10);
    private static final Duration MOST_CHECKPOINT_PATIENCE = Duration.ofSeconds(30);

    private final Duration timeout;

    public RescaleTiming(Duration timeout) {
        this.timeout = timeout;
    }

    /**
     * Whether that is to be now.
     *
     * @param prepared whether no TaskManager has anything left to fetch
     * @param leavers the job's TaskManagers that are being handed over. If the layout needs one,
     *     their cutover is the rescale's too
     */
    public boolean isDue(RescaleView rescale, boolean prepared, Set<PodId> leavers, Instant now) {
        return rescale.version() > 0
                && rescale.activity() == Activity.UNDISTURBED
                && (isShortOfTime(rescale, now)
                        || (prepared
                                && !awaitsSlots(rescale, now)
                                && Collections.disjoint(leavers, rescale.targets().keySet())));
    }

    /**
     * A job mostly scales out because it is under back-pressure, where a checkpoint can take
     * minutes. Stock Flink does not wait so long.
     *
     * @param upload the time that a TaskManager's whole state would take
     */
    public static Duration patienceForCheckpoint(Duration upload) {
        return Collections.min(
                List.of(LEAST_CHECKPOINT_PATIENCE.plus(upload), MOST_CHECKPOINT_PATIENCE));
    }

    /** The last fifth is left for the checkpoint. */
    public boolean isShortOfTime(RescaleView rescale, Instant now) {
        return now.isAfter(rescale.since().plus(timeout).minus(timeout.dividedBy(5)));
    }

    private static boolean awaitsSlots(RescaleView rescale, Instant now) {
        return !rescale.hasAllSlots() && now.isBefore(rescale.since().plus(SLOT_PATIENCE));
    }
}

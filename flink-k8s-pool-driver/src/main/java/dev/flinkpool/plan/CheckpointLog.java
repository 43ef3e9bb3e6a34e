package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

/** The checkpoints of one job that a handover has asked for. */
@AutoValue
public abstract class CheckpointLog {
    public static final CheckpointLog EMPTY =
            new AutoValue_CheckpointLog(false, Instant.MIN, Duration.ZERO, 0, Instant.MIN, "");

    private static final Duration LEAST_INTERVAL = Duration.ofSeconds(10);

    /** A slow checkpoint takes no more than a fifth of its job's time. */
    private static final int INTERVAL_IN_CHECKPOINTS = 5;

    public abstract boolean running();

    /** When the last completed one was asked for. It holds everything up to then. */
    abstract Instant covered();

    abstract Duration took();

    abstract int failuresInARow();

    abstract Instant lastFailure();

    /** Why the last attempt failed. Empty if it did not. */
    abstract String error();

    public CheckpointLog started() {
        return new AutoValue_CheckpointLog(
                true, covered(), took(), failuresInARow(), lastFailure(), error());
    }

    public CheckpointLog completed(Instant askedAt, Instant now) {
        return new AutoValue_CheckpointLog(
                false, askedAt, Duration.between(askedAt, now), 0, lastFailure(), "");
    }

    public CheckpointLog failed(Instant now, String cause) {
        return new AutoValue_CheckpointLog(
                false, covered(), took(), failuresInARow() + 1, now, cause);
    }

    public boolean isFailing() {
        return failuresInARow() > 0;
    }

    boolean covers(Instant moment) {
        return !covered().isBefore(moment);
    }

    boolean isStale(Instant now) {
        return !covers(
                now.minus(
                        Collections.max(
                                List.of(
                                        LEAST_INTERVAL,
                                        took().multipliedBy(INTERVAL_IN_CHECKPOINTS)))));
    }

    boolean rests(Instant now, Duration pauseAfterFailure) {
        return isFailing() && lastFailure().plus(pauseAfterFailure).isAfter(now);
    }
}

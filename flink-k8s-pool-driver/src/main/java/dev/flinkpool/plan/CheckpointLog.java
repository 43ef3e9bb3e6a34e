package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Duration;
import java.time.Instant;

/** The checkpoints of one job that a handover has asked for. */
@AutoValue
public abstract class CheckpointLog {
    public static final CheckpointLog EMPTY =
            new AutoValue_CheckpointLog(false, Instant.MIN, Duration.ZERO, 0, Instant.MIN, "");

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

    boolean rests(Instant now, Duration pauseAfterFailure) {
        return isFailing() && lastFailure().plus(pauseAfterFailure).isAfter(now);
    }
}

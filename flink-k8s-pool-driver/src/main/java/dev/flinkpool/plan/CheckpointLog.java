package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** The checkpoints of one job that a handover has asked for. */
@AutoValue
public abstract class CheckpointLog {
    public static final CheckpointLog EMPTY =
            new AutoValue_CheckpointLog(false, Instant.MIN, Duration.ZERO, List.of(), "");

    static final int ATTEMPTS = 3;

    public abstract boolean running();

    /** When the last completed one was asked for. It holds everything up to then. */
    abstract Instant covered();

    abstract Duration took();

    /** When the last few attempts failed. */
    abstract List<Instant> failures();

    /** Why the last attempt failed. Empty if it did not. */
    abstract String error();

    public CheckpointLog started() {
        return new AutoValue_CheckpointLog(true, covered(), took(), failures(), error());
    }

    public CheckpointLog completed(Instant askedAt, Instant now) {
        return new AutoValue_CheckpointLog(
                false, askedAt, Duration.between(askedAt, now), failures(), "");
    }

    public CheckpointLog failed(Instant now, String cause) {
        List<Instant> latest = new ArrayList<>(isFailing() ? failures() : List.of());
        latest.add(now);
        if (latest.size() > ATTEMPTS) {
            latest.remove(0);
        }
        return new AutoValue_CheckpointLog(false, covered(), took(), latest, cause);
    }

    public boolean isFailing() {
        return !error().isEmpty();
    }

    boolean covers(Instant moment) {
        return !covered().isBefore(moment);
    }

    Instant lastFailure() {
        return failures().isEmpty() ? Instant.MIN : failures().get(failures().size() - 1);
    }

    boolean keptFailingSince(Instant moment) {
        return isFailing() && failures().size() == ATTEMPTS && !failures().get(0).isBefore(moment);
    }

    boolean rests(Instant now, Duration pauseAfterFailure) {
        return isFailing() && lastFailure().plus(pauseAfterFailure).isAfter(now);
    }
}

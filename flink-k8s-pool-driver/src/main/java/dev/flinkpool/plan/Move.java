package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A busy worker that is to give way to a standby. */
@AutoValue
public abstract class Move {
    public enum Cause {
        /** Its pod was deleted. It goes by its deadline, whatever happens. */
        EVICTED,
        /** Its node is about to be drained, and its jobs are restarting anyway. */
        WAVE,
        /** Its pool's pods have changed. The standby must come from the same pool. */
        OUTDATED,
        /** Its pool is gone, or is over its maximum. */
        DISPLACED
    }

    public abstract String worker();

    public abstract Cause cause();

    public abstract Map<String, JobState> jobs();

    public abstract Instant since();

    /** Set for evicted workers only. */
    public abstract @Nullable Instant deadline();

    /** When its standby first tried to register. */
    public abstract @Nullable Instant warmSince();

    public static Move of(
            String worker,
            Cause cause,
            Map<String, JobState> jobs,
            Instant since,
            @Nullable Instant deadline,
            @Nullable Instant warmSince) {
        return new AutoValue_Move(worker, cause, jobs, since, deadline, warmSince);
    }
}

package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Why a worker is to leave, and by when. */
@AutoValue
public abstract class Exit {
    /** A notice that is seen late still gets its checkpoint. */
    static final Duration LEAST_NOTICE = Duration.ofSeconds(7);

    public enum Cause {
        EVICTED("its pod was evicted or deleted"),
        NODE_ENDING("its machine is about to end"),
        /** As in a node shutdown, or after a failed probe. */
        STOPPED("the kubelet is stopping it"),
        /** For a JobManager that is held. */
        UNFIT("it can no longer do its work"),
        /** Its jobs are restarting anyway. */
        WAVE("its node is about to be drained"),
        /** The standby must come from the same pool. */
        OUTDATED("its pool's settings have changed"),
        DISPLACED("its pool is removed or over its max"),
        /** A StatefulSet sheds only its highest ordinals. */
        ABOVE_GAP("a parked pod below it keeps a disruption budget at zero");

        private final String explanation;

        Cause(String explanation) {
            this.explanation = explanation;
        }

        public String explanation() {
            return explanation;
        }
    }

    public abstract Cause cause();

    public abstract Instant since();

    /** Set if it goes then, whatever happens. Otherwise it goes only if that loses no work. */
    public abstract @Nullable Instant deadline();

    /** Whether its machine may end before that, unannounced. */
    abstract boolean mayVanish();

    public final boolean isForced() {
        return deadline() != null;
    }

    public static Exit of(Cause cause, Instant since, @Nullable Instant deadline) {
        return new AutoValue_Exit(cause, since, deadline, false);
    }

    static Exit forced(Cause cause, Instant since, Instant deadline, boolean mayVanish) {
        return new AutoValue_Exit(cause, since, deadline, mayVanish);
    }
}

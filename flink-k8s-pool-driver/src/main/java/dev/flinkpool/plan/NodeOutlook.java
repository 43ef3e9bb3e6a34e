package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What one Node says of its future. */
@AutoValue
public abstract class NodeOutlook {
    public static final NodeOutlook PLAIN =
            new AutoValue_NodeOutlook.Builder()
                    .draining(false)
                    .deleted(false)
                    .spot(false)
                    .provisioned(false)
                    .build();

    /** It is cordoned, or announces a drain. */
    abstract boolean draining();

    /** Its Node is being deleted. That is no notice: its finalizer waits for protected pods. */
    abstract boolean deleted();

    abstract boolean spot();

    /** It has a provider id, without which no autoscaler manages a node. */
    abstract boolean provisioned();

    public abstract @Nullable Ending ending();

    final boolean isGoing() {
        return deleted() || ending() != null;
    }

    public abstract Builder toBuilder();

    @AutoValue.Builder
    public abstract static class Builder {
        public abstract Builder draining(boolean value);

        public abstract Builder deleted(boolean value);

        public abstract Builder spot(boolean value);

        public abstract Builder provisioned(boolean value);

        public abstract Builder ending(@Nullable Ending value);

        public abstract NodeOutlook build();
    }

    /** A notice that a machine will end, whether or not its pods have left. */
    @AutoValue
    public abstract static class Ending {
        /** When the notice was given, if the node says so. */
        abstract @Nullable Instant since();

        /** How long the machine lives after it, if that is known. */
        abstract @Nullable Duration lead();

        public static Ending of(@Nullable Instant since, @Nullable Duration lead) {
            return new AutoValue_NodeOutlook_Ending(since, lead);
        }

        /** A machine that had outlived its notice before we saw it gets the whole notice again. */
        final Optional<Instant> at(Instant seen) {
            Duration lead = lead();
            if (lead == null) {
                return Optional.empty();
            }
            Instant given = Objects.requireNonNullElse(since(), seen);
            Instant end = given.plus(lead);
            return Optional.of(
                    given.isAfter(seen) || !end.isAfter(seen)
                            ? seen.plus(lead)
                            : Collections.max(List.of(end, seen.plus(Exit.LEAST_NOTICE))));
        }
    }
}

package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A worker that has a pool, and that Flink does not have yet. */
@AutoValue
public abstract class Start {
    public abstract Progress progress();

    /** When it was put into its pool. */
    public abstract Instant placedAt();

    /** When a pod of it first got a node in this pool. */
    public abstract @Nullable Instant firstNodeAt();

    public abstract @Nullable PodView pod();

    /** When its pod was chosen, or got its node once it has one. */
    public abstract Instant podSince();

    /** The nodes that its pod was told to keep off. */
    public abstract Set<String> avoidedNodes();

    /** Set for a standby: the exit of the worker that it replaces. */
    public abstract @Nullable Exit replaces();

    public abstract Builder toBuilder();

    public static Builder builder() {
        return new AutoValue_Start.Builder().podSince(Instant.MIN).avoidedNodes(Set.of());
    }

    @AutoValue.Builder
    public abstract static class Builder {
        public abstract Builder progress(Progress value);

        public abstract Builder placedAt(Instant value);

        public abstract Builder firstNodeAt(@Nullable Instant value);

        public abstract Builder pod(@Nullable PodView value);

        public abstract Builder podSince(Instant value);

        public abstract Builder avoidedNodes(Set<String> value);

        public abstract Builder replaces(@Nullable Exit value);

        public abstract Start build();
    }
}

package dev.flinkpool.plan;

import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A worker that has a pool, and that Flink does not have yet. */
public interface Start {
    Progress progress();

    /** When it was put into its pool. */
    Instant placedAt();

    /** When a pod of it first got a node in this pool. */
    @Nullable Instant firstNodeAt();

    @Nullable PodView podIfAny();

    /** When its pod was chosen, or got its node once it has one. */
    Instant podSince();

    /** The nodes that its pod was told to keep off. */
    Set<String> avoidedNodes();

    /** Set for a standby: the exit of the worker that it replaces. */
    @Nullable Exit replaces();
}

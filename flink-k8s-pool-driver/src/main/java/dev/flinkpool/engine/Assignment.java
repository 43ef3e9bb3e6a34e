package dev.flinkpool.engine;

import dev.flinkpool.config.NodePool;
import java.time.Instant;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A worker's place in a pool. It outlasts pods that are given up. */
final class Assignment {
    final String pool;
    final String revision;
    final String workload;
    final Instant since;

    /** Present if only the pod of this ordinal will do, because of its volume claim. */
    final OptionalInt ordinal;

    /**
     * The settings by which its workload was chosen. Null if that was by an earlier leader, or by a
     * volume.
     */
    @Nullable NodePool chosenBy;

    @Nullable Instant firstNodeAt;

    Assignment(String pool, String revision, String workload, Instant since) {
        this(pool, revision, workload, since, OptionalInt.empty());
    }

    Assignment(String pool, String revision, String workload, Instant since, OptionalInt ordinal) {
        this.ordinal = ordinal;
        this.pool = pool;
        this.revision = revision;
        this.workload = workload;
        this.since = since;
    }
}

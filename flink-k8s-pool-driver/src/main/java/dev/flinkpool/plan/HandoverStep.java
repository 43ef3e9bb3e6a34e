package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.util.List;
import java.util.Set;

/** The next step for workers that move together. */
@AutoValue
public abstract class HandoverStep {
    public abstract List<Move> group();

    /** Ids of the jobs to checkpoint now. */
    public abstract Set<String> checkpoint();

    /** The workers to report as terminated now. Empty while the group waits. */
    public abstract List<Move> cutOver();

    /** What the group waits for, or how its handover ends. */
    public abstract Reason reason();

    public abstract String detail();

    static HandoverStep waitFor(List<Move> group, Set<String> checkpoint, String what) {
        return new AutoValue_HandoverStep(
                group, checkpoint, List.of(), Reason.HANDOVER_WAITING, what);
    }

    static HandoverStep finish(List<Move> group, List<Move> going, Reason reason, String detail) {
        return new AutoValue_HandoverStep(group, Set.of(), going, reason, detail);
    }
}

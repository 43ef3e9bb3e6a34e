package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The next step of a handover whose leavers still work. */
@AutoValue
public abstract class HandoverStep {
    public abstract HandoverPhase phase();

    /** Ids of the jobs to checkpoint now. */
    public abstract Set<String> checkpoint();

    /** The workers to end now. */
    public abstract List<LeaverView> cutOver();

    /** What it waits for, or the grounds for the outcome. */
    public abstract String detail();

    /** Set unless it waits. */
    public abstract @Nullable Outcome outcome();

    static HandoverStep waitIn(HandoverPhase phase, Set<String> checkpoint, String what) {
        return new AutoValue_HandoverStep(phase, checkpoint, List.of(), what, null);
    }

    static HandoverStep cutOver(List<LeaverView> going, Outcome outcome, String detail) {
        return new AutoValue_HandoverStep(
                HandoverPhase.CUTTING_OVER, Set.of(), going, detail, outcome);
    }

    static HandoverStep timeOut(String what) {
        return new AutoValue_HandoverStep(
                HandoverPhase.ABORTED, Set.of(), List.of(), what, Outcome.TIMED_OUT);
    }
}

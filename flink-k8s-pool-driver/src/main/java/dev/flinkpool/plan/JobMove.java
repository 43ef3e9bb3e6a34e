package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One restart of one job, in which these leavers give way to their successors. */
@AutoValue
public abstract class JobMove {
    public abstract String job();

    /** By leaver. A rescale has none. */
    public abstract Map<PodId, Successor> successors();

    /** Null while the leavers still work. */
    public abstract @Nullable Instant cutAt();

    public final boolean changesLeader() {
        return successors().containsKey(PodId.JOB_MANAGER);
    }

    public static JobMove of(
            String job, Map<PodId, Successor> successors, @Nullable Instant cutAt) {
        return new AutoValue_JobMove(job, successors, cutAt);
    }
}

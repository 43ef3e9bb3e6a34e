package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.util.List;

/** What to do next with one workload. */
@AutoValue
public abstract class ScalePlan {
    /** Parked pods to admit, at most one for each waiting worker. */
    public abstract List<PodView> admit();

    /** Parked pods to delete. */
    public abstract List<PodView> discard();

    public abstract int replicas();

    public static ScalePlan of(List<PodView> admit, List<PodView> discard, int replicas) {
        return new AutoValue_ScalePlan(admit, discard, replicas);
    }
}

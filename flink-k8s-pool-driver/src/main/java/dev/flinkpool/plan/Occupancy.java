package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.util.Map;

/** What runs on the cluster. */
@AutoValue
public abstract class Occupancy {
    /** Flink's state of each job, by id. */
    public abstract Map<String, String> jobs();

    public abstract int slotsInUse();

    public abstract int slots();

    public static Occupancy of(Map<String, String> jobs, int slotsInUse, int slots) {
        return new AutoValue_Occupancy(jobs, slotsInUse, slots);
    }
}

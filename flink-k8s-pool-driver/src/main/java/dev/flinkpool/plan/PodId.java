package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;

/** One pod. The name alone would not do, since a StatefulSet's next pod has the same. */
@AutoValue
public abstract class PodId {
    /** The leader's own, as a leaver. */
    public static final PodId JOB_MANAGER = of("the JobManager", "");

    public abstract String name();

    public abstract String uid();

    public static PodId of(String name, String uid) {
        return new AutoValue_PodId(name, uid);
    }
}

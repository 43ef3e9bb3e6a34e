package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;

/**
 * A point after which the controller is known to work from the current replica count. A parked pod
 * from before it may already be the controller's victim.
 */
@AutoValue
public abstract class Fence {
    /** For a workload that has never had a pod. */
    public static final Fence NONE = at(0, 0);

    /** A resource version of the pods, read after the controller had caught up. */
    public abstract long podVersion();

    public abstract int replicas();

    public static Fence at(long podVersion, int replicas) {
        return new AutoValue_Fence(podVersion, replicas);
    }
}

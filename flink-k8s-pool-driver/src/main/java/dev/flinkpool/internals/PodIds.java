package dev.flinkpool.internals;

import dev.flinkpool.plan.PodId;
import org.apache.flink.runtime.clusterframework.types.ResourceID;

/** A TaskManager's id is its pod's name, with the UID as metadata. Flink compares the name only. */
public final class PodIds {
    private PodIds() {}

    public static PodId of(ResourceID id) {
        return PodId.of(id.getResourceIdString(), id.getMetadata());
    }

    public static ResourceID toFlink(PodId pod) {
        return new ResourceID(pod.name(), pod.uid());
    }

    static boolean areSame(ResourceID one, ResourceID other) {
        return of(one).equals(of(other));
    }
}

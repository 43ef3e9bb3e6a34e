package dev.flinkpool.flink;

import dev.flinkpool.internals.PodIds;
import dev.flinkpool.plan.PodView;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.clusterframework.types.ResourceIDRetrievable;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;
import org.jspecify.annotations.Nullable;

/** A TaskManager that Flink has been given: one incarnation of one pod. */
public final class PoolWorker implements ResourceIDRetrievable {
    private final ResourceID id;

    /** Null for a worker that was adopted from an earlier JobManager. */
    final @Nullable WorkerResourceSpec requestedAs;

    final boolean wasStandby;

    PoolWorker(PodView pod, @Nullable WorkerResourceSpec requestedAs, boolean wasStandby) {
        this.id = PodIds.toFlink(pod.id());
        this.requestedAs = requestedAs;
        this.wasStandby = wasStandby;
    }

    @Override
    public ResourceID getResourceID() {
        return id;
    }

    public String podName() {
        return id.getResourceIdString();
    }

    public String podUid() {
        return id.getMetadata();
    }
}

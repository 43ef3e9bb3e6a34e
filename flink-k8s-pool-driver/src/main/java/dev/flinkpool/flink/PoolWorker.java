package dev.flinkpool.flink;

import dev.flinkpool.plan.PodView;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.clusterframework.types.ResourceIDRetrievable;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;
import org.jspecify.annotations.Nullable;

/** A TaskManager that Flink has been given: one incarnation of one pod. */
public final class PoolWorker implements ResourceIDRetrievable {
    private final ResourceID id;
    private final @Nullable WorkerResourceSpec requestedAs;
    private final boolean wasStandby;

    PoolWorker(PodView pod, @Nullable WorkerResourceSpec requestedAs, boolean wasStandby) {
        this.id = new ResourceID(pod.name(), pod.uid());
        this.requestedAs = requestedAs;
        this.wasStandby = wasStandby;
    }

    /** The pod's name, with its UID as metadata. Flink compares the name only. */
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

    /** Null for a worker that was adopted from an earlier JobManager. */
    @Nullable WorkerResourceSpec requestedAs() {
        return requestedAs;
    }

    boolean wasStandby() {
        return wasStandby;
    }
}

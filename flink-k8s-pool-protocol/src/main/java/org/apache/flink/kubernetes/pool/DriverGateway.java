package org.apache.flink.kubernetes.pool;

import java.util.concurrent.CompletableFuture;
import org.apache.flink.runtime.resourcemanager.ResourceManagerId;
import org.apache.flink.runtime.rpc.FencedRpcGateway;
import org.jspecify.annotations.NullMarked;

/**
 * What an agent may ask of the leading driver. It is in a package of Flink's, since the class
 * loader of Flink's RPC sees no others. Both jars hold it, and a driver meets the agents of earlier
 * jars, so methods may only be added.
 */
@NullMarked
public interface DriverGateway extends FencedRpcGateway<ResourceManagerId> {
    /** Says that the kubelet is stopping this pod's TaskManager. True while it should work on. */
    CompletableFuture<Boolean> holdsStoppingPod(String podUid);

    /** Whether this leader has resigned, and has left the hold of this pod to the next. */
    CompletableFuture<Boolean> leavesToNextLeader(String podUid);
}

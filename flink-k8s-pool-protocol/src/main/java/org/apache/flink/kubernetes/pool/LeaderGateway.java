package org.apache.flink.kubernetes.pool;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.runtime.rpc.RpcGateway;
import org.jspecify.annotations.NullMarked;

/**
 * What a JobManager that waits for the lease may ask of the leader. Change the version in its name
 * with any method or message: a leader of another version is then not found, and Flink's own
 * election decides.
 */
@NullMarked
public interface LeaderGateway extends RpcGateway {
    String ENDPOINT = "flink-k8s-pool-leader-v2";

    CompletableFuture<String[]> loadedClasses();

    /**
     * Answers with the transfer the moment that the leader resigns, or after a second with none.
     *
     * @param podAddress by which the leader sees whether the caller is leaving too
     * @param warm whether the caller has loaded those classes
     */
    CompletableFuture<List<LeaderTransfer>> standBy(String podAddress, boolean warm);
}

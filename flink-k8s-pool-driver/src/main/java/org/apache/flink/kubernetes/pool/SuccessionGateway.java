package org.apache.flink.kubernetes.pool;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.runtime.rpc.RpcGateway;
import org.jspecify.annotations.NullMarked;

/**
 * What a JobManager that waits for the lease may ask of the leader. If their jars differ in these
 * methods, the calls fail, and Flink's own election decides.
 */
@NullMarked
public interface SuccessionGateway extends RpcGateway {
    String ENDPOINT = "flink-k8s-pool-succession";

    CompletableFuture<String[]> loadedClasses();

    /**
     * Answers with the bequest the moment that the leader resigns, or after a second with none.
     *
     * @param podAddress by which the leader sees whether the caller is leaving too
     * @param warm whether the caller has loaded those classes
     */
    CompletableFuture<List<Bequest>> standBy(String podAddress, boolean warm);
}

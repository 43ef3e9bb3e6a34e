package dev.flinkpool.flink;

import dev.flinkpool.engine.ClusterPort;
import dev.flinkpool.engine.Engine;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.apache.flink.kubernetes.pool.LeaderTransfer;

/** The driver's way to a cluster. A test may put a model here. */
public interface Backend {
    /**
     * Checks that the driver can work here, and creates nothing. It may block.
     *
     * @param engineThread runs a task on the engine's thread, and then a pass; for any thread
     * @param observers hears of all that happens; the backend may add to them
     */
    ClusterPort connect(Executor engineThread, Observers observers) throws Exception;

    /** The key of the configured TaskManager size. */
    String defaultSpec();

    /** Starts to feed the engine. On return, the first lists are with the engine's thread. */
    void watch(Engine engine) throws Exception;

    /**
     * The last leader's move, as far as it can be told from the cluster. Ask after {@link #watch}.
     */
    default Optional<LeaderTransfer> lastLeadersMove() {
        return Optional.empty();
    }

    /** Deletes the JobManager's Deployment, and with it all that it owns. */
    void deleteCluster();

    /** Ends every watch and call, and changes nothing in a cluster that is to go on. */
    void close();
}

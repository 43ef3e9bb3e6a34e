package dev.flinkpool.flink;

import dev.flinkpool.engine.JobsPort;
import dev.flinkpool.plan.Usage;
import dev.flinkpool.plan.WorkerEnd;
import java.util.Optional;

/**
 * What the ResourceManager adds to the driver. The defaults are for a plain one, where no worker is
 * known to have work.
 */
public interface ResourceManagerAdapter {
    ResourceManagerAdapter NONE = new ResourceManagerAdapter() {};

    default JobsPort jobsPort() {
        return JobsPort.NONE;
    }

    /** Empty if this JobManager cannot be handed over. */
    default Optional<LeaderSession> session() {
        return Optional.empty();
    }

    default Usage usage(PoolWorker worker) {
        return Usage.slotless(Usage.Kind.STARTING);
    }

    /**
     * Wraps the report that a worker is gone.
     *
     * @param tellFlink reports the worker as terminated; it must be run exactly once
     */
    default void terminate(PoolWorker worker, WorkerEnd how, Runnable tellFlink) {
        tellFlink.run();
    }

    /** Makes the worker's process end, with its slots kept. Otherwise its pod's deadline does. */
    default void stop(PoolWorker worker) {}

    /** Flink has let the worker go. */
    default void released(PoolWorker worker) {}

    default void afterPass() {}
}

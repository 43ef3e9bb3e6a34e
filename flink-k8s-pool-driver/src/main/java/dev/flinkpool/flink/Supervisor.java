package dev.flinkpool.flink;

import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Readiness;
import dev.flinkpool.plan.Recovery;
import dev.flinkpool.plan.Usage;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.kubernetes.pool.Bequest;

/** What the ResourceManager adds to the driver: it knows the jobs, and keeps Flink's books. */
public interface Supervisor {
    /** For a driver under a plain ResourceManager, where no worker is known to have work. */
    Supervisor NONE =
            new Supervisor() {
                @Override
                public Usage usage(PoolWorker worker) {
                    return Usage.slotless(Usage.Kind.STARTING);
                }

                @Override
                public CompletableFuture<?> checkpoint(String jobId) {
                    return CompletableFuture.failedFuture(
                            new IllegalStateException("No job is known."));
                }
            };

    Usage usage(PoolWorker worker);

    /** Completes on the main thread. */
    CompletableFuture<?> checkpoint(String jobId);

    /** See {@link dev.flinkpool.engine.FlinkPort#prepare}. */
    default Readiness prepare(PoolWorker leaver, PodView standby) {
        return Readiness.ALWAYS;
    }

    /** See {@link dev.flinkpool.engine.FlinkPort#activity}. */
    default Activity activity(String jobId) {
        return Activity.UNDISTURBED;
    }

    /** See {@link dev.flinkpool.engine.FlinkPort#reserve}. */
    default boolean reserve(String jobId) {
        return true;
    }

    /** See {@link dev.flinkpool.engine.FlinkPort#applicationHasEnded}. */
    default boolean applicationHasEnded() {
        return false;
    }

    /** The Deployment is deleted, and Flink deletes its HA data next. It may block. */
    default void clusterDeleted() {}

    /** See {@link dev.flinkpool.engine.FlinkPort#jobs}. */
    default Map<String, JobState> jobs() {
        return Map.of();
    }

    /** See {@link dev.flinkpool.engine.FlinkPort#keepStateAtHand}. */
    default Readiness keepStateAtHand() {
        return Readiness.ALWAYS;
    }

    /** See {@link dev.flinkpool.engine.FlinkPort#resign}. */
    default boolean resign(Bequest bequest) {
        return false;
    }

    /** See {@link dev.flinkpool.engine.FlinkPort#recovery}. A job that is not known has ended. */
    default Recovery recovery(String jobId, Set<String> gone, Instant since) {
        return Recovery.ENDED;
    }

    /**
     * Wraps the report that a worker is gone.
     *
     * @param tellFlink reports the worker as terminated; it must be run exactly once
     */
    default void terminate(PoolWorker worker, Ending how, Runnable tellFlink) {
        tellFlink.run();
    }

    /** Makes the worker's process end, with its slots kept. Otherwise its pod's deadline does. */
    default void stop(PoolWorker worker) {}

    /** Flink has let the worker go. */
    default void released(PoolWorker worker) {}

    default void afterPass() {}

    /** The driver starts. Returns what the last leader has left for it to finish. */
    default Optional<Bequest> lead() {
        return Optional.empty();
    }

    /** No more passes will come. */
    default void stepDown() {}
}

package dev.flinkpool.engine;

import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Readiness;
import dev.flinkpool.plan.Recovery;
import dev.flinkpool.plan.Usage;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.kubernetes.pool.Bequest;

/**
 * What the engine may ask of Flink, and tell it. A call may re-enter the engine. The end of a
 * worker that Flink was given is told once, unless Flink has released that worker first.
 */
public interface FlinkPort {
    Usage usage(String podName);

    Set<String> blockedNodes();

    /** Completes on the engine's thread; exceptionally if the checkpoint fails. */
    CompletableFuture<?> checkpoint(String jobId);

    /**
     * Gets a booted standby ready for its leaver's tasks. That goes on for as long as each pass
     * asks. A standby that was ready may fall behind again at a checkpoint.
     */
    Readiness prepare(PodView leaver, PodView standby);

    /**
     * It is followed for as long as each pass asks, and may be out of date unless it is reserved.
     */
    Activity activity(String jobId);

    /**
     * Ask just before a cutover, in each pass until it is true. In that pass the job's {@link
     * #activity} is current, and no savepoint or stop can begin.
     */
    boolean reserve(String jobId);

    /** Whether Flink is about to delete the cluster, so that no other JobManager should follow. */
    default boolean applicationHasEnded() {
        return false;
    }

    /** Every job that this JobManager runs. */
    default Map<String, JobState> jobs() {
        return Map.of();
    }

    /**
     * Has all workers keep their next checkpoints on their disks, for as long as each pass asks.
     */
    default Readiness keepStateAtHand() {
        return Readiness.ALWAYS;
    }

    /** This JobManager may stop now. Returns whether another is there to finish its handover. */
    default boolean resign(Bequest bequest) {
        return false;
    }

    /** A handover ends this busy worker. */
    void cutOver(PodView pod, String diagnostics, boolean standbyHasBooted);

    /** The worker has ended, and not by our doing. */
    void died(PodView pod, String diagnostics);

    /**
     * A worker with no work leaves.
     *
     * @param replace false for an idle worker, which nothing is waiting for
     */
    void letGo(PodView pod, String diagnostics, boolean replace);

    /**
     * Makes the worker's process end, with its slots and their local state kept on disk. A {@link
     * #cutOver} follows, unless Flink notices first.
     */
    void stop(PodView pod);

    /**
     * How the job has fared since it lost these workers. Each pass asks until it knows.
     *
     * @param gone the UIDs of their pods
     */
    Recovery recovery(String jobId, Set<String> gone, Instant since);
}

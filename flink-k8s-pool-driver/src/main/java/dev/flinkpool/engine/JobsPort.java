package dev.flinkpool.engine;

import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.JobMove;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.MoveStatus;
import dev.flinkpool.plan.Recovery;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** What the engine may ask of the jobs. The defaults are for jobs of which nothing is known. */
public interface JobsPort {
    JobsPort NONE = new JobsPort() {};

    /** Every job that this JobManager runs. */
    default Map<String, JobState> jobs() {
        return Map.of();
    }

    /**
     * Each pass ends by stating all moves. Their successors are prepared, and what was done for a
     * move that is missing is undone.
     */
    default void want(List<JobMove> moves) {}

    /** A standby that was ready may fall behind again at a checkpoint. */
    default MoveStatus status(JobMove move) {
        return move.cutAt() == null
                ? MoveStatus.before(Activity.UNDISTURBED, Map.of())
                : MoveStatus.after(Recovery.ENDED);
    }

    /** Completes on the engine's thread; exceptionally if the checkpoint fails. */
    default CompletableFuture<?> checkpoint(String job) {
        return CompletableFuture.failedFuture(new IllegalStateException("No job is known."));
    }

    /**
     * Ask just before a cutover, in each pass until it is true. In that pass the job's activity is
     * current, and no savepoint or stop can begin.
     */
    default boolean reserve(String job) {
        return true;
    }

    /**
     * Stops the tasks on these TaskManagers, before Flink hears that they go. All that are named in
     * one pass share one restart.
     */
    default void cutOver(JobMove move) {}

    /** Told once for each move, when the job runs again. */
    default void resumed(String job) {}
}

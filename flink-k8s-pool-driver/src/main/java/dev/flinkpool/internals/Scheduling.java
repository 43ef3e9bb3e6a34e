package dev.flinkpool.internals;

import java.time.Duration;
import java.util.Optional;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.runtime.executiongraph.Execution;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.executiongraph.failover.RestartBackoffTimeStrategy;

/** One job's scheduler. Every method needs its JobMaster's main thread. */
interface Scheduling {
    /** Tasks that are stopped, and wait to be let run again. */
    interface Interruption {
        /**
         * Returns false if it has to be tried again.
         *
         * @param awaitSlots whether the leavers' slots are still expected to be replaced
         */
        boolean tryResume(boolean awaitSlots);

        /**
         * Nobody will try again. By default the tasks resume after the longest time that was named.
         */
        default void abandon() {}
    }

    /** Empty while the job has no tasks that a move could stop. */
    Optional<ExecutionGraph> runningGraph();

    /**
     * The running graph, or the one that has ended. Empty while a first or next one is being made.
     */
    Optional<ExecutionGraph> latestGraph();

    RestartBackoffTimeStrategy strategy();

    void useStrategy(RestartBackoffTimeStrategy strategy);

    /**
     * Stops the task, and those that have to restart with it. That uses no attempt, and shows
     * neither in {@code numRestarts} nor in the exception history.
     *
     * @param longest by when the caller will have resumed it
     */
    Interruption interrupt(Execution task, PlannedMove cause, Duration longest);

    /**
     * Keeps back a restart of the job's own, while all of its tasks are still being cancelled.
     * Flink stops waiting for those of a TaskManager that it loses. The restart keeps its back-off.
     */
    Interruption holdRestart(PlannedMove cause, Duration longest);

    /** The job has been given this free slot, while it may still have the one that it replaces. */
    default void adopt(AllocationID slot) {}
}

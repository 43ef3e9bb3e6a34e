package dev.flinkpool.engine;

import dev.flinkpool.plan.MoveReport;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Occupancy;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.plan.ProtectionCause;
import dev.flinkpool.plan.Status;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Hears what the driver does. It is called on the engine's thread, and must not block. */
public interface Observer {
    enum Counted {

        /** Bytes of keyed state that restarted tasks had to wait for. */
        FETCHED_AFTER_CUTOVER,
        /** API calls that were refused or went unanswered. */
        API_ERRORS
    }

    /** The engine does not repeat itself about a worker. */
    default void notice(Notice notice) {}

    /** Called when the status has changed, at most once a second. */
    default void status(Status status) {}

    /** Called when it has changed whether a move of this JobManager would cost its jobs much. */
    default void leaderProtection(Protection protection) {}

    /** How many TaskManagers are protected for each cause. Called at most once a second. */
    default void protectedWorkers(Map<ProtectionCause, Integer> counts) {}

    default void count(Counted what, long more) {}

    /** Called for a move that is under way when it has changed, and once when it has ended. */
    default void moved(MoveReport move) {}

    default void fetchedAhead(String job, long moreBytes) {}

    /**
     * Called when a moved job runs again.
     *
     * @param shareBytes one TaskManager's share of its state
     * @param downloadedBytes null if no agent has counted them
     */
    default void restored(
            String job, long shareBytes, @Nullable Long downloadedBytes, boolean cold) {}

    /** Called at most once a second. */
    default void occupancy(Occupancy occupancy) {}

    /**
     * Something has failed that should not have.
     *
     * @param purpose completes "Could not ..."
     */
    default void fault(String purpose, Throwable cause) {}

    /** A fault of ours must stop neither the other steps nor the JobManager and its jobs. */
    default void guard(String purpose, Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | LinkageError | StackOverflowError e) {
            fault(purpose, e);
        }
    }
}

package dev.flinkpool.engine;

import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.plan.ProtectionCause;
import dev.flinkpool.plan.Status;
import java.util.Map;

/** Hears what the driver does. It is called on the engine's thread, and must not block. */
public interface Observer {
    enum Counted {
        /** Bytes that standbys have read from checkpoint storage while their jobs ran. */
        FETCHED_AHEAD,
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

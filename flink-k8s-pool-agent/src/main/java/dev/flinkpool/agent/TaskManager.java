package dev.flinkpool.agent;

import java.util.Optional;

/** What the hold needs to know. No call takes more than a moment. */
interface TaskManager {
    /** Whether the driver wants it to work on. Empty if no leader has answered. */
    Optional<Boolean> askDriver() throws Exception;

    /** Whether the last leader to answer has passed the hold on to its successor. */
    boolean awaitsNextLeader();

    /** Whether a job uses one of its slots, or it keeps shuffle data. */
    boolean hasWork() throws Exception;

    boolean hasStopped();

    /** Whether it is shutting down, and only its tasks are left. */
    boolean awaitsItsTasks() throws Exception;

    /** Ends the process at once. */
    void halt();
}

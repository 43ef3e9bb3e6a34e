package dev.flinkpool.plan;

/** What is happening to a job, apart from its move. A move yields to it until its deadline. */
public enum Activity {
    UNDISTURBED("running"),
    SAVEPOINT("taking a savepoint"),
    STOPPING("stopping with a savepoint"),
    /** It is being cancelled, fails for good, or has ended. */
    ENDING("ending"),
    /** Its input has ended. */
    FINISHING("finishing"),
    /** Some of its regions restart, and others run on. */
    RESTARTING("restarting"),
    /**
     * After a failure or for a rescale. No task runs, so a move costs no restart and needs no
     * checkpoint.
     */
    AWAITING_RESTART("waiting to restart"),
    RESTORING("restoring");

    private final String explanation;

    Activity(String explanation) {
        this.explanation = explanation;
    }

    /** Completes "The job is ...". */
    public String explanation() {
        return explanation;
    }

    /** Whether the job is between two runs of its tasks. */
    public boolean isRecovery() {
        return this == RESTARTING || this == AWAITING_RESTART || this == RESTORING;
    }

    public boolean allowsCutover() {
        return this == UNDISTURBED || this == AWAITING_RESTART;
    }
}

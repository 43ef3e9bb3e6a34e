package dev.flinkpool.plan;

/** How a handover ended. Each has exactly one. */
public enum Outcome {
    COMPLETED("completed", Reason.HANDOVER_COMPLETED, HandoverPhase.DONE),
    IDLE("idle", Reason.IDLE_WORKER_LEFT, HandoverPhase.DONE),
    NO_STANDBY("noStandby", Reason.HANDOVER_NO_STANDBY, HandoverPhase.DONE),
    NO_CHECKPOINT("noCheckpoint", Reason.HANDOVER_NO_CHECKPOINT, HandoverPhase.DONE),
    ENDED_EARLY("endedEarly", Reason.HOLD_ENDED_EARLY, HandoverPhase.DONE),
    LOST_SHUFFLE_DATA("lostShuffleData", Reason.HANDOVER_LOST_SHUFFLE_DATA, HandoverPhase.DONE),
    JOB_FAILED("jobFailed", Reason.HANDOVER_JOB_FAILED, HandoverPhase.DONE),
    NOT_RESUMED("notResumed", Reason.HANDOVER_NOT_RESUMED, HandoverPhase.DONE),
    CALLED_OFF("calledOff", Reason.HANDOVER_CALLED_OFF, HandoverPhase.ABORTED),
    TIMED_OUT("timedOut", Reason.HANDOVER_TIMED_OUT, HandoverPhase.ABORTED),
    INTERRUPTED("interrupted", Reason.HANDOVER_INTERRUPTED, HandoverPhase.ABORTED);

    private final String label;
    private final Reason reason;
    private final HandoverPhase phase;

    Outcome(String label, Reason reason, HandoverPhase phase) {
        this.label = label;
        this.reason = reason;
        this.phase = phase;
    }

    /** Its name in the metrics. */
    public String label() {
        return label;
    }

    public Reason reason() {
        return reason;
    }

    /** The phase that a handover with this outcome ends in. */
    public HandoverPhase phase() {
        return phase;
    }
}

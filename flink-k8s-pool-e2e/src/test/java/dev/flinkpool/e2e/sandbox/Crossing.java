package dev.flinkpool.e2e.sandbox;

import java.util.ArrayList;
import java.util.List;

/** One thing that happens to a job, in one phase of one move, on one kind of cluster. */
record Crossing(Setup setup, Leaver leaver, Phase phase, Action action) {
    record Setup(boolean session, boolean adaptive) {
        @Override
        public String toString() {
            return (session ? "session" : "application")
                    + ", "
                    + (adaptive ? "adaptive" : "default")
                    + " scheduler";
        }
    }

    enum Leaver {
        TASK_MANAGER,
        JOB_MANAGER
    }

    /** With the line of the log that tells of it. */
    enum Phase {
        STARTING("[HandoverStarted]"),
        PREPARING("until the standbys have fetched"),
        CHECKPOINTING("until a checkpoint completes"),
        CUTTING_OVER("[HandoverCutOver]"),
        RESUMING("Restoring job ");

        final String sign;

        Phase(String sign) {
            this.sign = sign;
        }
    }

    /** With what stock Flink makes of it: how the job ends, if it does, and the attempts used. */
    enum Action {
        SAVEPOINT(null, 0),
        STOP("FINISHED", 0),
        STOP_WITH_DRAIN("FINISHED", 0),
        CANCEL("CANCELED", 0),
        END_OF_INPUT("FINISHED", 0),
        FAILURE_FOR_GOOD("FAILED", 0),
        RESCALE(null, 0),
        TASK_FAILURE(null, 1),
        CRASH(null, 1),
        /** The operator's, from the last state. */
        UPGRADE(null, 0);

        final String ending;
        final int attempts;

        Action(String ending, int attempts) {
            this.ending = ending;
            this.attempts = attempts;
        }
    }

    static final List<Setup> SETUPS =
            List.of(
                    new Setup(false, false),
                    new Setup(false, true),
                    new Setup(true, false),
                    new Setup(true, true));

    static List<Crossing> allOf(Setup setup) {
        List<Crossing> all = new ArrayList<>();
        for (Leaver leaver : Leaver.values()) {
            for (Phase phase : Phase.values()) {
                for (Action action : Action.values()) {
                    // The default scheduler cannot rescale.
                    if (action != Action.RESCALE || setup.adaptive()) {
                        all.add(new Crossing(setup, leaver, phase, action));
                    }
                }
            }
        }
        return all;
    }

    /**
     * Flink's in-process cluster has no pods to upgrade, and no application to end with its
     * JobManager held.
     */
    boolean needsKubernetes() {
        return action == Action.UPGRADE
                || (!setup.session() && leaver == Leaver.JOB_MANAGER && action.ending != null);
    }

    @Override
    public String toString() {
        return action + " while the " + leaver + " is " + phase + " (" + setup + ")";
    }
}

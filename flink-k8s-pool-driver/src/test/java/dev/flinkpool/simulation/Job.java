package dev.flinkpool.simulation;

import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.JobState;
import java.util.ArrayList;
import java.util.List;

/** A Flink job. It outlives JobManagers, as under HA. Times are in milliseconds. */
final class Job {
    /** One restart: when, and how much work since the last checkpoint it threw away. */
    record Restart(long at, long replayed) {}

    final String id;
    final String spec;
    int parallelism;

    /** MOVABLE for a streaming job that checkpoints and may restart, or else what it lacks. */
    JobState nature = JobState.MOVABLE;

    long checkpointTime = 500;
    boolean checkpointsFail;

    /** What its restart strategy does with a lost TaskManager. */
    int attemptsLeft = Integer.MAX_VALUE;

    long backOff;
    long backOffUntil;

    /** A job asks for no slots while it backs off, unless the driver has reported the loss. */
    boolean requirementsHeld;

    long restoreTime = JobMasters.RESTART_TIME;

    /** A savepoint, a stop or an end that is under way, or else UNDISTURBED. */
    Activity request = Activity.UNDISTURBED;

    /** Until then a savepoint or a stop is put off. */
    long reservedUntil;

    /** When its last request or restore began. */
    long busySince;

    boolean running;
    long runningSince;
    int starts;
    boolean hasCheckpoint;

    /** When its last completed checkpoint began. */
    long savedUpTo;

    /** When each checkpoint that the driver asked for began. */
    final List<Long> checkpointsAsked = new ArrayList<>();

    final List<Restart> restarts = new ArrayList<>();

    Job(String id, String spec, int parallelism) {
        this.id = id;
        this.spec = spec;
        this.parallelism = parallelism;
    }

    JobState state() {
        if (nature != JobState.MOVABLE) {
            return nature;
        }
        if (!running) {
            return JobState.RESTORING;
        }
        return hasCheckpoint ? JobState.MOVABLE : JobState.NO_CHECKPOINT_YET;
    }

    void fail(long now) {
        if (running) {
            running = false;
            restarts.add(new Restart(now, now - Math.max(savedUpTo, runningSince)));
        }
    }

    Restart lastRestart() {
        return restarts.get(restarts.size() - 1);
    }

    /** How long the last restart kept it from running. */
    long lastOutage() {
        return runningSince - lastRestart().at();
    }

    @Override
    public String toString() {
        return id + " (" + parallelism + " x " + spec + ", " + nature + ")";
    }
}

package dev.flinkpool.simulation;

import dev.flinkpool.model.Pod;
import dev.flinkpool.model.Timeline;
import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.JobState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The driver ends a busy worker only just after a checkpoint of each of its jobs. One that is
 * forced out is excused only by its deadline. So is one that cuts short what a user has asked of a
 * job, or a restore.
 */
final class CheckpointRule {
    static final String VOLUNTARY = "A busy worker was dismissed with no handover: ";
    static final String FORCED = "A worker that had time for a checkpoint went without: ";

    static final String DISTURBED = "A move that had time did not yield to its job: ";

    private static final long EXIT_MARGIN = 2000;

    /** What a job does by itself may be this much newer than the driver's last look. */
    private static final long MOMENT = 1500;

    private static final int TRIES = 3;

    private final World world;
    private final Timeline time;
    private final Collection<ModelFlink.Worker> workers;
    private final long skew;
    private final Map<Job, Long> lastBegun = new HashMap<>();

    /** The earliest deadline among the workers that have gone in this very cutover. */
    private long wentBy;

    private long wentAt = -1;

    /** A hold that was passed on began by that leader's clock. */
    long lastLeadersSkew;

    /** Workers go with an evicted JobManager. */
    long leaderGoesBy = Long.MAX_VALUE;

    CheckpointRule(World world, Collection<ModelFlink.Worker> workers, long skew) {
        this.world = world;
        this.time = world.time;
        this.workers = workers;
        this.skew = skew;
    }

    void completed(Job job, long began) {
        lastBegun.put(job, began);
    }

    /** Call for each worker of a cutover, alive or not, before it leaves the books. */
    void noteDeadline() {
        wentBy = firstDeadline();
        wentAt = time.now();
    }

    void check(ModelFlink.Worker worker, Pod pod) {
        boolean forced = world.forcedOutBy.containsKey(pod.uid);
        for (Job job : worker.slots) {
            if (world.jobs.get(job.id) != job) {
                // It was cancelled a moment ago, and has no work to lose.
                continue;
            }
            // A slot that was given out during this cutover has no task yet.
            boolean hasTasks = worker.firstSlotAt.get(job) < time.now();
            if (hasTasks) {
                checkYields(job, forced ? wentBy : Long.MAX_VALUE);
            }
            if (!job.running || time.now() <= job.runningSince + MOMENT) {
                // The move shares its restart.
                continue;
            }
            // The slowest job may need to wait for a running checkpoint, and then all its tries.
            long oldest = time.now() - (TRIES + 1) * (world.slowestCheckpoint + 1500);
            boolean fresh = lastBegun.getOrDefault(job, Long.MIN_VALUE) >= oldest;
            if (!forced) {
                time.check(
                        fresh && job.nature == JobState.MOVABLE,
                        () -> VOLUNTARY + pod + " of " + job);
            } else if (job.nature.takesCheckpoints() && hasTasks) {
                time.check(
                        fresh || time.now() + job.checkpointTime + EXIT_MARGIN >= wentBy,
                        () -> FORCED + pod + " of " + job);
            }
        }
    }

    void checkYields(Job job, long deadline) {
        boolean asked = job.request == Activity.SAVEPOINT || job.request == Activity.STOPPING;
        boolean longBusy =
                time.now() > job.busySince + MOMENT
                        && !world.leader.flink.jobs.activityOf(job).allowsCutover();
        time.check(
                !(asked || longBusy) || time.now() + EXIT_MARGIN >= deadline,
                () -> DISTURBED + job + " is " + world.leader.flink.jobs.activityOf(job));
    }

    /** Workers that share a job go together, so any worker's deadline may be the reason. */
    private long firstDeadline() {
        List<Long> deadlines =
                new ArrayList<>(
                        List.of(wentAt == time.now() ? wentBy : Long.MAX_VALUE, leaderGoesBy));
        for (ModelFlink.Worker worker : workers) {
            Long by = world.forcedOutBy.get(worker.pod.uid());
            if (by != null) {
                deadlines.add(by - Math.max(0, Math.max(skew, skew - lastLeadersSkew)));
            }
        }
        return deadlines.stream().min(Long::compare).orElseThrow();
    }
}

package dev.flinkpool.simulation;

import dev.flinkpool.model.Timeline;
import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.Recovery;
import dev.flinkpool.simulation.ModelFlink.Worker;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Runs the jobs of one JobManager: takes slots for them, deploys them and checkpoints them. */
final class JobMasters {
    static final long RESTART_TIME = 1000;
    private static final long FIRST_CHECKPOINT = 3000;

    final CheckpointRule rule;

    private final World world;
    private final Timeline time;
    private final JobManager host;
    private final Collection<Worker> workers;
    private final Set<Job> deploying = new HashSet<>();

    JobMasters(World world, JobManager host, Collection<Worker> workers) {
        this.world = world;
        this.time = world.time;
        this.host = host;
        this.workers = workers;
        this.rule = new CheckpointRule(world, workers, host.skew);
    }

    /** Returns whether it freed any. Which slots a shrinking job gives up is left to chance. */
    boolean freeSurplusSlots(Worker worker) {
        boolean freed = false;
        for (int i = worker.slots.size() - 1; i >= 0; i--) {
            Job job = worker.slots.get(i);
            if (world.jobs.get(job.id) != job
                    || (slotsOf(job) > job.parallelism && time.chance(0.5))) {
                worker.slots.remove(i);
                freed = true;
            }
        }
        return freed;
    }

    /** The job loses a TaskManager. It backs off, or fails for good if it has no attempt left. */
    void interrupt(Job job) {
        if (!job.running) {
            return;
        }
        job.fail(time.now());
        job.requirementsHeld = false;
        job.backOffUntil = time.now() + job.backOff;
        if (job.attemptsLeft-- == 0) {
            time.log(() -> job.id + " fails for good");
            world.failedJobs.add(job.id);
            world.cancel(job);
        } else if (job.backOff > 0) {
            time.after(job.backOff, () -> world.tellLeader(ModelFlink::allocateSoon));
        }
    }

    /** Returns how many slots the job still lacks: less than 0 if it has too many. */
    int fillSlots(Job job) {
        boolean backingOff = time.now() < job.backOffUntil;
        if (backingOff && !job.requirementsHeld) {
            return 0;
        }
        int missing = job.parallelism - slotsOf(job);
        for (Worker worker : workers) {
            while (missing > 0
                    && worker.registered
                    && !host.engine.isClosed(worker.pod.uid())
                    && worker.spec.equals(job.spec)
                    && worker.slots.size() < world.slotsPerWorker) {
                if (!worker.slots.contains(job)) {
                    worker.firstSlotAt.put(job, time.now());
                }
                worker.slots.add(job);
                missing--;
                time.log(() -> host.name + ": " + job.id + " takes a slot on " + worker.pod.name());
            }
        }
        if (missing <= 0 && !job.running && !backingOff && deploying.add(job)) {
            job.busySince = time.now();
            host.after(job.restoreTime, () -> deploy(job));
        }
        return missing;
    }

    int slotsOf(Job job) {
        int slots = 0;
        for (Worker worker : workers) {
            for (Job holder : worker.slots) {
                slots += holder == job ? 1 : 0;
            }
        }
        return slots;
    }

    Activity activityOf(Job job) {
        if (job == null || job.request != Activity.UNDISTURBED) {
            return job == null ? Activity.ENDING : job.request;
        }
        if (job.running || job.nature == JobState.BATCH) {
            return Activity.UNDISTURBED;
        }
        return deploying.contains(job) ? Activity.RESTORING : Activity.AWAITING_RESTART;
    }

    CompletableFuture<?> checkpoint(String jobId) {
        Job job = world.jobs.get(jobId);
        if (job == null || !job.running || !job.nature.takesCheckpoints() || !host.isLeader()) {
            return CompletableFuture.failedFuture(new IllegalStateException("not running"));
        }
        CompletableFuture<Void> result = new CompletableFuture<>();
        long began = time.now();
        job.checkpointsAsked.add(began);
        world.slowestCheckpoint = Math.max(world.slowestCheckpoint, job.checkpointTime);
        host.after(
                job.checkpointTime,
                () -> {
                    if (job.running
                            && job.runningSince <= began
                            && !job.checkpointsFail
                            && job.request == Activity.UNDISTURBED) {
                        job.savedUpTo = Math.max(job.savedUpTo, began);
                        rule.completed(job, began);
                        result.complete(null);
                    } else {

                        result.completeExceptionally(new IllegalStateException("declined"));
                    }
                });
        return result;
    }

    Recovery recovery(String jobId, Set<String> gone) {
        Job job = world.jobs.get(jobId);
        if (job == null) {
            return world.failedJobs.contains(jobId) ? Recovery.FAILED : Recovery.ENDED;
        }
        boolean stillThere =
                workers.stream().anyMatch(w -> gone.contains(w.pod.uid()) && w.slots.contains(job));
        return job.running && !stillThere
                ? Recovery.running(Timeline.instantAt(job.runningSince + host.skew))
                : Recovery.PENDING;
    }

    private void deploy(Job job) {
        deploying.remove(job);
        boolean alive =
                workers.stream()
                        .allMatch(w -> !w.slots.contains(job) || world.nodes.isBooted(w.pod.uid()));
        if (host.isLeader()
                && alive
                && world.jobs.get(job.id) == job
                && slotsOf(job) >= job.parallelism) {
            job.running = true;
            job.starts++;
            job.runningSince = time.now();
            host.after(FIRST_CHECKPOINT, () -> job.hasCheckpoint |= job.running);
        }
    }
}

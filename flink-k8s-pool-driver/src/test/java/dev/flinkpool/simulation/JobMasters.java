package dev.flinkpool.simulation;

import dev.flinkpool.model.Timeline;
import dev.flinkpool.simulation.ModelFlink.Worker;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Runs the jobs of one JobManager: takes slots for them, deploys them and checkpoints them. */
final class JobMasters {
    static final long RESTART_TIME = 1000;
    private static final long FIRST_CHECKPOINT = 3000;

    /** The jobs for which the driver has had a checkpoint taken. */
    final Set<Job> checkpointed = new HashSet<>();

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

    /** Returns how many slots the job still lacks: less than 0 if it has too many. */
    int fillSlots(Job job) {
        int missing = job.parallelism - slotsOf(job);
        for (Worker worker : workers) {
            while (missing > 0
                    && worker.registered
                    && worker.spec.equals(job.spec)
                    && worker.slots.size() < world.slotsPerWorker) {
                worker.slots.add(job);
                missing--;
                time.log(() -> host.name + ": " + job.id + " takes a slot on " + worker.pod.name());
            }
        }
        if (missing <= 0 && !job.running && deploying.add(job)) {
            host.after(RESTART_TIME, () -> deploy(job));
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

    CompletableFuture<?> checkpoint(String jobId) {
        Job job = world.jobs.get(jobId);
        if (job == null || !job.running || !job.nature.takesCheckpoints() || !host.isLeader()) {
            return CompletableFuture.failedFuture(new IllegalStateException("not running"));
        }
        CompletableFuture<Void> result = new CompletableFuture<>();
        long began = time.now();
        job.checkpointsAsked.add(began);
        host.after(
                job.checkpointTime,
                () -> {
                    if (job.running && job.runningSince <= began && !job.checkpointsFail) {
                        job.savedUpTo = Math.max(job.savedUpTo, began);
                        checkpointed.add(job);
                        result.complete(null);
                    } else {
                        result.completeExceptionally(new IllegalStateException("declined"));
                    }
                });
        return result;
    }

    private void deploy(Job job) {
        deploying.remove(job);
        boolean alive =
                workers.stream()
                        .allMatch(w -> !w.slots.contains(job) || world.nodes.isBooted(w.pod.uid()));
        if (host.isLeader() && alive && slotsOf(job) >= job.parallelism) {
            job.running = true;
            job.runningSince = time.now();
            host.after(FIRST_CHECKPOINT, () -> job.hasCheckpoint |= job.running);
        }
    }
}

package dev.flinkpool.jobs;

import dev.flinkpool.engine.Observer;
import dev.flinkpool.internals.JobControl;
import dev.flinkpool.internals.WarmControl;
import dev.flinkpool.plan.Reason;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.flink.kubernetes.pool.JobOutline;
import org.apache.flink.kubernetes.pool.RestoreTally;

/** Tells where each moved job has found its state. */
final class RestoreReports {
    /** Less is downloaded in a moment. */
    private static final long LEAST_COLD_BYTES = 16 << 20;

    private final MoveContext context;
    private final Jobs jobs;
    private final Set<String> resumed = new HashSet<>();

    RestoreReports(MoveContext context, Jobs jobs) {
        this.context = context;
        this.jobs = jobs;
    }

    void resumed(String job) {
        resumed.add(job);
    }

    void moveEnded(String job, CompletableFuture<RestoreTally> tally) {
        boolean hasRestarted = resumed.remove(job);
        CompletableFuture<?> unused =
                tally.whenCompleteAsync(
                        (counted, failure) -> {
                            if (failure != null) {
                                context.observer.fault(
                                        "ask where a job has found its state", failure);
                            } else {
                                report(job, counted, hasRestarted);
                            }
                        },
                        context.mainThread);
    }

    /** The agents of a job that this leader has not prepared may have been told by the last. */
    void askAboutTheOthers(Predicate<String> isPrepared) {
        for (String job : Set.copyOf(resumed)) {
            if (!isPrepared.test(job)) {
                moveEnded(
                        job,
                        jobs.control(job)
                                .flatMap(JobControl::warm)
                                .map(this::ask)
                                .orElse(CompletableFuture.completedFuture(RestoreTally.NOTHING)));
            }
        }
    }

    private CompletableFuture<RestoreTally> ask(WarmControl control) {
        return control.outline()
                .thenCompose(
                        outline ->
                                outline.map(job -> askAgents(control, job))
                                        .orElse(
                                                CompletableFuture.completedFuture(
                                                        RestoreTally.NOTHING)));
    }

    private CompletableFuture<RestoreTally> askAgents(WarmControl control, JobOutline job) {
        return control.taskManagers()
                .thenComposeAsync(
                        taskManagers -> {
                            JobAgents agents = new JobAgents(context, control, job);
                            taskManagers.forEach(
                                    (id, address) -> {
                                        CompletableFuture<?> unused = agents.agentOf(id, address);
                                    });
                            return agents.finish();
                        },
                        context.mainThread);
    }

    private void report(String job, RestoreTally tally, boolean hasRestarted) {
        boolean counted = tally.localBytes + tally.downloadedBytes > 0;
        if (counted) {
            context.observer.count(Observer.Counted.FETCHED_AFTER_CUTOVER, tally.downloadedBytes);
            context.say(
                    Reason.STATE_RESTORED,
                    "Job %s found %s of its state on local disks, and downloaded %s after the cutover.%s",
                    job,
                    MoveContext.mebibytes(tally.localBytes),
                    MoveContext.mebibytes(tally.downloadedBytes),
                    tally.fallback.isEmpty()
                            ? ""
                            : " Flink downloaded a task's state itself, since "
                                    + tally.fallback
                                    + ".");
        }
        if (!hasRestarted) {
            return;
        }
        long share = jobs.stateShare(job);
        // With no agent, only a volume keeps a moved TaskManager's state.
        long downloaded =
                counted ? tally.downloadedBytes : context.settings.volume().isPresent() ? 0 : share;
        boolean cold = downloaded >= Math.max(LEAST_COLD_BYTES, share / 2);
        if (cold) {
            context.say(
                    Reason.COLD_MOVE,
                    counted
                            ? "Job %s stood still while %s of its state were downloaded."
                            : "No agent had the state of job %s at hand, so it stood still for Flink's own restore of %s on a TaskManager.",
                    job,
                    MoveContext.mebibytes(downloaded));
        }
        context.observer.restored(job, share, counted ? Long.valueOf(downloaded) : null, cold);
    }
}

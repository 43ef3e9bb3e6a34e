package dev.flinkpool.jobs;

import dev.flinkpool.engine.Observer;
import dev.flinkpool.internals.JobActivity;
import dev.flinkpool.plan.Activity;
import java.time.Clock;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Follows what is happening to one job, for as long as each pass asks. For the main thread. */
final class ActivityWatch {
    private final JobActivity job;
    private final Executor engineThread;
    private final Observer observer;
    private final Clock clock;
    private Activity latest = Activity.UNDISTURBED;
    private boolean watching;
    private boolean reserving;
    private Instant reservedUntil = Instant.MIN;
    private boolean forgiving;
    private boolean faulty;

    /**
     * @param engineThread runs a task on the main thread, and then a pass
     */
    ActivityWatch(JobActivity job, Executor engineThread, Observer observer, Clock clock) {
        this.job = job;
        this.engineThread = engineThread;
        this.observer = observer;
        this.clock = clock;
    }

    /** It may be out of date, unless the job is {@link #reserve reserved}. */
    Activity activity() {
        if (!watching && !faulty) {
            watching = true;
            hear(job.watch(latest), () -> watching = false);
        }
        return latest;
    }

    boolean reserve() {
        if (faulty || clock.instant().isBefore(reservedUntil)) {
            return true;
        }
        if (!reserving) {
            reserving = true;
            hear(
                    job.reserve(),
                    () -> {
                        reserving = false;
                        reservedUntil = clock.instant().plus(JobActivity.RESERVATION);
                    });
        }
        return false;
    }

    void forgiveFailures(Runnable onFailure) {
        if (!forgiving) {
            forgiving = true;
            job.forgiveFailures(onFailure);
        }
    }

    private void hear(CompletableFuture<Activity> answer, Runnable afterwards) {
        CompletableFuture<?> unused =
                answer.whenCompleteAsync(
                        (activity, failure) -> {
                            afterwards.run();
                            latest = failure == null ? activity : Activity.UNDISTURBED;
                            if (failure != null) {
                                faulty = true;
                                observer.fault("find out what a job is doing", failure);
                            }
                        },
                        engineThread);
    }
}

package dev.flinkpool.internals;

import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.CheckpointLog;
import dev.flinkpool.plan.Exit;
import dev.flinkpool.plan.HandoverPhase;
import dev.flinkpool.plan.HandoverPlanner;
import dev.flinkpool.plan.HandoverStep;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.LeaverView;
import dev.flinkpool.plan.Usage;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.flink.runtime.clusterframework.types.ResourceID;

/**
 * One move of a {@link MiniJob}, as the real planner decides it. It stands in for the engine's
 * passes.
 */
final class Mover {
    enum Leaver {
        TASK_MANAGER,
        JOB_MANAGER
    }

    enum Moment {
        STARTING,
        PREPARING,
        CHECKPOINTING,
        /** The job has given its last word, and still runs. */
        RESERVED,
        CUTTING_OVER,
        RESUMING
    }

    private static final String JOB = "job";

    private final MiniJob job;
    private final Leaver leaver;
    private final ResourceID taskManager;
    private final Consumer<Moment> onMoment;
    private final Exit exit =
            Exit.of(Exit.Cause.EVICTED, Instant.now(), Instant.now().plus(Duration.ofHours(1)));
    private volatile CheckpointLog log = CheckpointLog.EMPTY;
    private volatile boolean forgaveAFailure;
    private Instant checkpointingSince;

    /**
     * @param onMoment called at least once for each, in order, unless the job ends first
     */
    Mover(MiniJob job, Leaver leaver, ResourceID taskManager, Consumer<Moment> onMoment) {
        this.job = job;
        this.leaver = leaver;
        this.taskManager = taskManager;
        this.onMoment = onMoment;
    }

    void run() throws Exception {
        if (leaver == Leaver.JOB_MANAGER) {
            job.control.activity().forgiveFailures(() -> forgaveAFailure = true);
        }
        plan(null, Activity.UNDISTURBED);
        onMoment.accept(Moment.STARTING);
        job.addTaskManager();
        onMoment.accept(Moment.PREPARING);
        Instant ready = Instant.now();
        for (Activity activity = Activity.UNDISTURBED;
                !job.status().isTerminalState();
                Thread.sleep(10)) {
            if (plan(ready, activity).phase() != HandoverPhase.CUTTING_OVER) {
                // A watch for an ending job answers at once for any other.
                activity = orEnded(job.control.activity().watch(Activity.ENDING));
                continue;
            }
            activity = orEnded(job.control.activity().reserve());
            if (plan(ready, activity).phase() == HandoverPhase.CUTTING_OVER) {
                onMoment.accept(Moment.RESERVED);
                cutOver();
                return;
            }
        }
    }

    private HandoverStep plan(Instant ready, Activity activity) {
        Instant now = Instant.now();
        Exit why =
                forgaveAFailure ? Exit.of(Exit.Cause.UNFIT, exit.since(), exit.deadline()) : exit;
        LeaverView move =
                LeaverView.of("", why, Usage.busy(Map.of(JOB, JobState.MOVABLE)), ready, null)
                        .during(Map.of(JOB, activity), false);
        Instant freshFrom = Objects.requireNonNullElse(checkpointingSince, now);
        HandoverStep step =
                new HandoverPlanner()
                        .next(List.of(move), Map.of(JOB, log), exit.deadline(), freshFrom, now);
        if (step.phase() != HandoverPhase.CUTTING_OVER) {
            checkpointingSince = step.phase() == HandoverPhase.CHECKPOINTING ? freshFrom : null;
        }
        if (!step.checkpoint().isEmpty()) {
            log = log.started();
            job.control
                    .checkpoint()
                    .whenComplete(
                            (done, failure) ->
                                    log =
                                            failure == null
                                                    ? log.completed(now, Instant.now())
                                                    : log.failed(
                                                            Instant.now(), failure.toString()));
            if (checkpointingSince != null) {
                onMoment.accept(Moment.CHECKPOINTING);
            }
        }
        return step;
    }

    private void cutOver() throws Exception {
        if (leaver == Leaver.TASK_MANAGER) {
            job.vacate(taskManager, Duration.ofSeconds(10), Runnable::run);
            job.dismiss(taskManager);
            onMoment.accept(Moment.CUTTING_OVER);
        } else {
            CompletableFuture<Boolean> ending = job.control.leaveToNextLeader();
            job.status();
            onMoment.accept(Moment.CUTTING_OVER);
            if (ending.applyToEither(job.result().thenApply(ended -> true), answer -> answer)
                    .join()) {
                return;
            }
            job.changeLeader();
        }
        MiniJob.await().until(() -> job.status().isTerminalState() || job.isOpeningTasks());
        onMoment.accept(Moment.RESUMING);
    }

    /** The master of a job that has ended answers no more. */
    private Activity orEnded(CompletableFuture<Activity> answer) {
        return answer.applyToEither(job.result().thenApply(ended -> Activity.ENDING), seen -> seen)
                .join();
    }
}

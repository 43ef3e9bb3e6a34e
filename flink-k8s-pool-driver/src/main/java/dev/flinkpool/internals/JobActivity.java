package dev.flinkpool.internals;

import dev.flinkpool.plan.Activity;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.runtime.concurrent.ComponentMainThreadExecutor;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.Execution;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.executiongraph.ExecutionVertex;
import org.apache.flink.runtime.jobgraph.JobType;

/**
 * Tells what is happening to one job, and keeps that from changing under a cutover. Its public
 * methods may be called from any thread, and do their work on the JobMaster's.
 */
public final class JobActivity {
    /** How long the answer of {@link #reserve} may be acted on. */
    public static final Duration RESERVATION = Duration.ofSeconds(1);

    private static final Duration LONGEST_WATCH = Duration.ofSeconds(1);
    private static final long POLL_MILLIS = 50;

    /** After that a savepoint or a stop meets the restart, as it would under stock Flink. */
    private static final Duration LONGEST_DEFERRAL = Duration.ofMinutes(1);

    private static final Duration BACKOFF_IN_A_HOLD = Duration.ofSeconds(1);

    private final ComponentMainThreadExecutor mainThread;
    private final Scheduling scheduling;
    private final UserRequests requests;

    JobActivity(
            ComponentMainThreadExecutor mainThread, Scheduling scheduling, UserRequests requests) {
        this.mainThread = mainThread;
        this.scheduling = scheduling;
        this.requests = requests;
    }

    /** Answers as soon as it is another than the known one, and otherwise after a second. */
    public CompletableFuture<Activity> watch(Activity known) {
        return watchUntil(known, Deadline.fromNow(LONGEST_WATCH), mainThread);
    }

    /**
     * Answers at once. No savepoint or stop begins for the next moment, so a cutover meets none.
     */
    public CompletableFuture<Activity> reserve() {
        return CompletableFuture.supplyAsync(
                () -> {
                    Deadline end = Deadline.fromNow(RESERVATION.multipliedBy(2));
                    requests.deferWhile(end::hasTimeLeft);
                    return now();
                },
                mainThread);
    }

    /**
     * For a JobManager that is held, and may be the cause of a failure itself. From now on none
     * meets the job's restart strategy. One that recurs under the next leader does.
     *
     * @param onFailure called on the JobMaster's thread
     */
    public void forgiveFailures(Runnable onFailure) {
        BooleanSupplier filedAsUsual =
                () -> {
                    onFailure.run();
                    return true;
                };
        mainThread.execute(
                () -> scheduling.useStrategy(new StandInStrategy(BACKOFF_IN_A_HOLD, filedAsUsual)));
    }

    /** A savepoint or a stop that comes during this restart is taken when the job runs again. */
    void deferRequestsUntilRunning() {
        Deadline end = Deadline.fromNow(LONGEST_DEFERRAL);
        requests.deferWhile(() -> end.hasTimeLeft() && now().isRecovery());
    }

    void deferNothing() {
        requests.deferWhile(() -> false);
    }

    boolean isStopping() {
        return requests.hasStopUnderWay();
    }

    void refuseCancel() {
        requests.refuseCancel();
    }

    Activity now() {
        JobStatus status = requests.scheduler.requestJobStatus();
        if (status.isTerminalState()
                || status == JobStatus.CANCELLING
                || status == JobStatus.FAILING) {
            return Activity.ENDING;
        }
        if (requests.hasStopUnderWay()) {
            return Activity.STOPPING;
        }
        if (requests.hasSavepointUnderWay()) {
            return Activity.SAVEPOINT;
        }
        return scheduling.latestGraph().map(this::ofTasks).orElse(Activity.AWAITING_RESTART);
    }

    private Activity ofTasks(ExecutionGraph graph) {
        // Its later stages always wait, and its leaver is held until it has no more work.
        if (graph.getJobType() == JobType.BATCH) {
            return Activity.UNDISTURBED;
        }
        Set<ExecutionState> states = EnumSet.noneOf(ExecutionState.class);
        boolean inputHasEnded = true;
        for (ExecutionVertex vertex : graph.getAllExecutionVertices()) {
            Execution task = vertex.getCurrentExecutionAttempt();
            states.add(task.getState());
            if (vertex.getJobVertex().getJobVertex().isInputVertex()) {
                inputHasEnded &= requests.hasReadAllInput(task);
            }
        }

        if (states.contains(ExecutionState.DEPLOYING)
                || states.contains(ExecutionState.INITIALIZING)) {
            return Activity.RESTORING;
        }
        states.remove(ExecutionState.FINISHED);
        boolean someRun = states.remove(ExecutionState.RUNNING);
        if (!states.isEmpty()) {
            return someRun ? Activity.RESTARTING : Activity.AWAITING_RESTART;
        }
        return inputHasEnded ? Activity.FINISHING : Activity.UNDISTURBED;
    }

    private CompletableFuture<Activity> watchUntil(Activity known, Deadline end, Executor thread) {
        Executor later =
                step -> {
                    Future<?> unused =
                            mainThread.schedule(step, POLL_MILLIS, TimeUnit.MILLISECONDS);
                };
        return CompletableFuture.supplyAsync(this::now, thread)
                .thenCompose(
                        seen ->
                                seen != known || end.isOverdue()
                                        ? CompletableFuture.completedFuture(seen)
                                        : watchUntil(known, end, later));
    }
}

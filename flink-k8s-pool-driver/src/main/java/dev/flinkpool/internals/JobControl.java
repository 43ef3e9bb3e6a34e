package dev.flinkpool.internals;

import dev.flinkpool.plan.Activity;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.runtime.checkpoint.CheckpointException;
import org.apache.flink.runtime.checkpoint.CheckpointFailureReason;
import org.apache.flink.runtime.checkpoint.CompletedCheckpoint;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.concurrent.ComponentMainThreadExecutor;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.Execution;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.taskmanager.TaskManagerLocation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves one job off a TaskManager without a failure. Its methods may be called from any thread, and
 * do their work on the JobMaster's.
 *
 * <p>No failure has to be told from a planned one. We stop the leaver's tasks ourselves, in one
 * step of that thread, before anyone hears that it leaves. Whatever fails outside that step meets
 * the user's restart strategy. The leaver's peers are being cancelled by the time they lose it.
 */
public final class JobControl {
    static final class Members {
        final OwnCheckpoints.Members checkpoints = new OwnCheckpoints.Members();
        final ClosingTasks.Members closing = new ClosingTasks.Members();
        final RestartRule rule = new RestartRule();

        Members() throws ReflectiveOperationException {}
    }

    private static final Logger LOG = LoggerFactory.getLogger(JobControl.class);

    /** Flink's lease. Under stock Flink the next leader opens its tasks no sooner. */
    private static final Duration CLOSING_BEFORE_THE_NEXT_LEADER = Duration.ofSeconds(15);

    private static final long POLL_MILLIS = 5;
    private static final String JOB_MANAGER = "the JobManager";

    private final ComponentMainThreadExecutor mainThread;
    private final Scheduling scheduling;
    private final JobActivity activity;
    private final JobSlots slots;
    private final Members members;
    private final @Nullable WarmControl warm;
    private @Nullable RescaleControl rescaling;
    private final CompletableFuture<Boolean> left = new CompletableFuture<>();
    private @Nullable Pause pause;
    private @Nullable Deadline leaveBy;

    JobControl(
            ComponentMainThreadExecutor mainThread,
            Scheduling scheduling,
            JobActivity activity,
            JobSlots slots,
            Members members,
            @Nullable WarmControl warm) {
        this.mainThread = mainThread;
        this.scheduling = scheduling;
        this.activity = activity;
        this.slots = slots;
        this.members = members;
        this.warm = warm;
    }

    public JobActivity activity() {
        return activity;
    }

    /** Empty if this job's standbys cannot be prepared. */
    public Optional<WarmControl> warm() {
        return Optional.ofNullable(warm);
    }

    /** Empty if Flink rescales this job by itself. */
    public Optional<RescaleControl> rescaling() {
        return Optional.ofNullable(rescaling);
    }

    /** Call before anyone else has this object. */
    void holdRescalesWith(RescaleControl control) {
        rescaling = control;
    }

    /**
     * Restarts the job for its held rescale.
     *
     * @return false if that version of the layout is void, or something else has come first
     */
    public CompletableFuture<Boolean> rescale(int version) {
        return CompletableFuture.supplyAsync(
                () -> {
                    if (pause != null || !rescaling().orElseThrow().release(version)) {
                        return false;
                    }
                    Pause current = currentPause();
                    activity.deferRequestsUntilRunning();
                    // Or else Flink would wait for any slots that are missing, with the tasks down.
                    holdItsOwnRestart(current, "a rescale", Duration.ZERO);
                    current.allLeaversAreNamed();
                    return true;
                },
                mainThread);
    }

    /** Takes a checkpoint whose failure does not count against the job's tolerable failures. */
    public CompletableFuture<CompletedCheckpoint> checkpoint() {
        return CompletableFuture.completedFuture(scheduling)
                .thenComposeAsync(this::triggerCheckpoint, mainThread);
    }

    /**
     * Stops the tasks on a TaskManager that the caller is about to end. They restart once they have
     * closed, and it has disconnected or a standby has {@link WarmControl#takeOver taken over} its
     * slots. A job that awaits a restart of its own keeps that one, with its back-off.
     *
     * @param slotPatience how long the adaptive scheduler is to wait for the successor's slots
     * @param callersThread all leavers that are named in one of its steps share one restart
     * @return whether this began a restart
     */
    public CompletableFuture<Boolean> vacate(
            ResourceID leaver, Duration slotPatience, Executor callersThread) {
        CompletableFuture<Boolean> began =
                CompletableFuture.supplyAsync(() -> vacate(leaver, slotPatience), mainThread);
        callersThread.execute(
                () ->
                        mainThread.execute(
                                () ->
                                        Optional.ofNullable(pause)
                                                .ifPresent(Pause::allLeaversAreNamed)));
        return began;
    }

    /**
     * This JobManager resigns. The slots stay as they are, and the tasks stop, since whatever they
     * did while Flink shuts down would be replayed. It completes when they have closed.
     *
     * @return whether the job is ending, so that no leader should follow for its sake
     */
    public CompletableFuture<Boolean> leaveToNextLeader() {
        mainThread.execute(
                () -> {
                    leaveBy = Deadline.fromNow(CLOSING_BEFORE_THE_NEXT_LEADER);
                    slots.keepBeyondTheMaster();
                    standStill(currentPause());
                    activity.deferNothing();
                });
        return left;
    }

    /** A call to a pod whose network has gone too would tell that only after 20 s. */
    public void processHasEnded(ResourceID taskManager) {
        mainThread.execute(
                () ->
                        Optional.ofNullable(pause)
                                .ifPresent(current -> current.closing.endedWith(taskManager)));
    }

    /** As the ResourceManager does for one that has registered with it. */
    public void disconnect(ResourceID deadTaskManager) {
        mainThread.execute(() -> slots.disconnect(deadTaskManager));
    }

    /** Starts no more tasks on exactly these TaskManagers. Those that run there may finish. */
    public CompletableFuture<?> keepOff(Set<ResourceID> closed) {
        return CompletableFuture.runAsync(() -> slots.close(closed), mainThread);
    }

    private CompletableFuture<CompletedCheckpoint> triggerCheckpoint(Scheduling job) {
        // Flink lets no checkpoint follow the savepoint of a stop.
        return job.runningGraph()
                .filter(graph -> !activity.isStopping())
                .map(ExecutionGraph::getCheckpointCoordinator)
                .map(coordinator -> OwnCheckpoints.trigger(coordinator, members.checkpoints))
                .orElseThrow(
                        () ->
                                new IllegalStateException(
                                        "the job is " + activity.now().explanation()));
    }

    private boolean vacate(ResourceID leaver, Duration slotPatience) {
        if (activity.isStopping()) {
            abortTheSavepoint();
        }
        Pause current = currentPause();
        activity.deferRequestsUntilRunning();
        current.expect(leaver, slotPatience);
        holdItsOwnRestart(current, leaver.toString(), slotPatience);
        boolean wasRunning = current.interruptions.isEmpty();
        stopTasks(current, slotPatience);
        return wasRunning && !current.interruptions.isEmpty();
    }

    private void holdItsOwnRestart(Pause current, String whoLeaves, Duration slotPatience) {
        if (current.interruptions.isEmpty()
                && activity.now() == Activity.AWAITING_RESTART
                && tasks().stream().anyMatch(task -> task.getState() == ExecutionState.CANCELING)) {
            current.interruptions.add(
                    scheduling.holdRestart(
                            new PlannedMove(whoLeaves), Pause.LEAVER_PATIENCE.plus(slotPatience)));
        }
    }

    private List<Execution> tasks() {
        List<Execution> tasks = new ArrayList<>();
        scheduling
                .latestGraph()
                .ifPresent(it -> tasks.addAll(it.getRegisteredExecutions().values()));
        return tasks;
    }

    /** A task that it deployed now could still be opening under the next leader. */
    private void standStill(Pause current) {
        holdItsOwnRestart(current, JOB_MANAGER, Duration.ZERO);
        stopTasks(current, Duration.ZERO);
        if (current.interruptions.isEmpty()) {
            slots.withholdTheFree();
        }
    }

    /** The adaptive scheduler would wait out its timeout, with the tasks down. */
    private void abortTheSavepoint() {
        scheduling
                .latestGraph()
                .map(ExecutionGraph::getCheckpointCoordinator)
                .ifPresent(
                        coordinator ->
                                coordinator.abortPendingCheckpoints(
                                        new CheckpointException(
                                                CheckpointFailureReason.JOB_FAILOVER_REGION)));
    }

    private void stopTasks(Pause current, Duration slotPatience) {
        boolean all = leaveBy != null;
        List<Execution> tasks = tasks();
        tasks.removeIf(task -> !isOn(task, id -> all || current.isLeaver(id)));
        // Once its savepoint is complete, a stop that loses a task fails the job for good.
        if (tasks.isEmpty() || (all && activity.isStopping())) {
            return;
        }
        Optional<ExecutionGraph> graph =
                scheduling
                        .runningGraph()
                        .filter(it -> members.rule.mayRestart(it, scheduling.strategy()));
        for (Execution task : tasks) {
            if (graph.isPresent() || task.getState() == ExecutionState.CANCELING) {
                current.closing.add(task);
            }
        }
        for (Execution task : tasks) {
            // Stopping one task cancels others.
            if (graph.isPresent()
                    && !task.getState().isTerminal()
                    && task.getState() != ExecutionState.CANCELING) {
                Object leaver = task.getAssignedResourceLocation().getResourceID();
                var cause = new PlannedMove(all ? JOB_MANAGER : leaver.toString());
                current.interruptions.add(
                        scheduling.interrupt(
                                task, cause, Pause.LEAVER_PATIENCE.plus(slotPatience)));
            }
        }
    }

    private static boolean isOn(Execution task, Predicate<ResourceID> taskManagers) {
        TaskManagerLocation location = task.getAssignedResourceLocation();
        return location != null
                && !task.getState().isTerminal()
                && taskManagers.test(location.getResourceID());
    }

    private Pause currentPause() {
        if (pause == null) {
            pause =
                    new Pause(
                            warm == null ? null : warm.beginReplacement(),
                            new ClosingTasks(members.closing),
                            slots.connected());
            pollLater(pause);
        }
        return pause;
    }

    /** A JobMaster has no listener to spare for a slot that comes or a TaskManager that goes. */
    private void pollLater(Pause current) {
        Future<?> unused =
                mainThread.schedule(() -> poll(current), POLL_MILLIS, TimeUnit.MILLISECONDS);
    }

    private void poll(Pause current) {
        boolean ended;
        try {
            ended = advance(current);
        } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
            LOG.warn("A planned restart has gone wrong, so Flink goes on with it by itself.", e);
            if (leaveBy != null) {
                left.completeExceptionally(e);
            }
            pause = null;
            current.abandon();
            return;
        }
        if (ended) {
            pause = null;
        } else {
            pollLater(current);
        }
    }

    private boolean advance(Pause current) throws ReflectiveOperationException {
        if (leaveBy == null) {
            // A restart of the job's own may deploy tasks to a leaver meanwhile.
            if (!current.isOverdue()) {
                stopTasks(current, Duration.ZERO);
            }
            return current.tryEnd();
        }
        standStill(current);
        if (!left.isDone() && (current.closing.haveClosed() || leaveBy.isOverdue())) {
            activity.refuseCancel();
            left.complete(activity.now() == Activity.ENDING);
        }
        return false;
    }
}

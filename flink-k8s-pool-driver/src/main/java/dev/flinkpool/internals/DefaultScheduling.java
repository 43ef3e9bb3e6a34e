package dev.flinkpool.internals;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.runtime.executiongraph.Execution;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.executiongraph.failover.ExecutionFailureHandler;
import org.apache.flink.runtime.executiongraph.failover.RestartBackoffTimeStrategy;
import org.apache.flink.runtime.scheduler.DefaultExecutionOperations;
import org.apache.flink.runtime.scheduler.DefaultScheduler;
import org.apache.flink.runtime.scheduler.ExecutionOperations;
import org.apache.flink.runtime.scheduler.SchedulerBase;
import org.apache.flink.runtime.scheduler.exceptionhistory.RootExceptionHistoryEntry;

/** The default scheduler and the batch scheduler. They restart only the regions that need it. */
final class DefaultScheduling implements Scheduling {
    static final class Members {
        final HiddenField<ExecutionFailureHandler> failureHandler =
                new HiddenField<>(
                        DefaultScheduler.class,
                        "executionFailureHandler",
                        ExecutionFailureHandler.class);
        final HiddenField<RestartBackoffTimeStrategy> strategy =
                new HiddenField<>(
                        ExecutionFailureHandler.class,
                        "restartBackoffTimeStrategy",
                        RestartBackoffTimeStrategy.class);
        final HiddenField<ExecutionOperations> operations =
                new HiddenField<>(
                        DefaultScheduler.class, "executionOperations", ExecutionOperations.class);
        final HiddenField<RootExceptionHistoryEntry> latestEntry =
                new HiddenField<>(
                        SchedulerBase.class,
                        "latestRootExceptionEntry",
                        RootExceptionHistoryEntry.class);

        Members() throws NoSuchFieldException {}
    }

    private final DefaultScheduler scheduler;
    private final Members members;

    DefaultScheduling(DefaultScheduler scheduler, Members members) {
        this.scheduler = scheduler;
        this.members = members;
    }

    @Override
    public Optional<ExecutionGraph> runningGraph() {
        JobStatus status = scheduler.requestJobStatus();
        return status == JobStatus.RUNNING || status == JobStatus.RESTARTING
                ? Optional.of(scheduler.getExecutionGraph())
                : Optional.empty();
    }

    @Override
    public RestartBackoffTimeStrategy strategy() {
        return members.strategy.get(members.failureHandler.get(scheduler));
    }

    @Override
    public Optional<ExecutionGraph> latestGraph() {
        return Optional.of(scheduler.getExecutionGraph());
    }

    @Override
    public void useStrategy(RestartBackoffTimeStrategy strategy) {
        members.strategy.set(members.failureHandler.get(scheduler), strategy);
    }

    @Override
    public Interruption interrupt(Execution task, PlannedMove cause, Duration longest) {
        return restartBy(() -> task.fail(cause), cause, Duration.ZERO);
    }

    /** A later restart of the same tasks voids the one that is pending. */
    @Override
    public Interruption holdRestart(PlannedMove cause, Duration longest) {
        return restartBy(
                () -> scheduler.handleGlobalFailure(cause),
                cause,
                Duration.ofMillis(strategy().getBackoffTime()));
    }

    private Interruption restartBy(Runnable failure, PlannedMove cause, Duration backoff) {
        CompletableFuture<Void> resumed = new CompletableFuture<>();
        List<CompletableFuture<?>> cancellations = new ArrayList<>();
        // The scheduler restarts tasks once they are cancelled, so that is what we put off.
        ExecutionOperations heldBack =
                new DefaultExecutionOperations() {
                    @Override
                    public CompletableFuture<?> cancel(Execution execution) {
                        CompletableFuture<?> cancelled = super.cancel(execution);
                        cancellations.add(cancelled);
                        return CompletableFuture.allOf(cancelled, resumed);
                    }
                };
        // A failure that is no new attempt is not counted, and is filed under the latest entry.
        RootExceptionHistoryEntry discarded =
                RootExceptionHistoryEntry.fromGlobalFailure(
                        cause,
                        System.currentTimeMillis(),
                        CompletableFuture.completedFuture(Map.of()),
                        List.of());
        Runnable unrecorded = () -> members.latestEntry.during(scheduler, discarded, failure);
        members.strategy.during(
                members.failureHandler.get(scheduler),
                new StandInStrategy(backoff),
                () -> members.operations.during(scheduler, heldBack, unrecorded));
        // It asks for the slots that it lacks, and deploys as soon as they come.
        return new Interruption() {
            /** While any task is still closing, another leaver can join this restart. */
            @Override
            public boolean tryResume(boolean awaitSlots) {
                return cancellations.stream().allMatch(Future::isDone) && resumed.complete(null);
            }

            @Override
            public void abandon() {
                resumed.complete(null);
            }
        };
    }
}

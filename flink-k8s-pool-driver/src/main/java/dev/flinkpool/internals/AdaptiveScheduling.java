package dev.flinkpool.internals;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.runtime.clusterframework.types.ResourceProfile;
import org.apache.flink.runtime.executiongraph.Execution;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.executiongraph.failover.RestartBackoffTimeStrategy;
import org.apache.flink.runtime.jobmaster.slotpool.DeclarativeSlotPool;
import org.apache.flink.runtime.scheduler.adaptive.AdaptiveScheduler;
import org.apache.flink.runtime.scheduler.exceptionhistory.ExceptionHistoryEntry;
import org.apache.flink.util.clock.SystemClock;

/**
 * The adaptive scheduler. Left alone, it would start with whatever slots it has once they have
 * settled. So it stays in its back-off until it has as many as before, and then starts at once.
 */
final class AdaptiveScheduling implements Scheduling {
    static final class Members {
        final Class<?> executing = nearby("Executing");
        final Class<?> withGraph = nearby("StateWithExecutionGraph");
        final HiddenField<Object> state =
                new HiddenField<>(AdaptiveScheduler.class, "state", nearby("State"));
        final HiddenField<RestartBackoffTimeStrategy> strategy =
                new HiddenField<>(
                        AdaptiveScheduler.class,
                        "restartBackoffTimeStrategy",
                        RestartBackoffTimeStrategy.class);
        final HiddenField<Integer> restarts =
                new HiddenField<>(AdaptiveScheduler.class, "numRestarts", int.class);
        final HiddenField<DeclarativeSlotPool> slots =
                new HiddenField<>(
                        AdaptiveScheduler.class, "declarativeSlotPool", DeclarativeSlotPool.class);
        final HiddenField<ExecutionGraph> graph =
                new HiddenField<>(withGraph, "executionGraph", ExecutionGraph.class);
        final HiddenField<Duration> backoff =
                new HiddenField<>(nearby("Restarting"), "backoffTime", Duration.class);
        final Class<?> waiting = nearby("WaitingForResources");
        final HiddenField<ExecutionGraph> previousGraph =
                new HiddenField<>(waiting, "previousExecutionGraph", ExecutionGraph.class);
        final HiddenField<List<ExceptionHistoryEntry>> failures =
                new HiddenField<>(withGraph, "failureCollection", List.class);

        Members() throws ReflectiveOperationException {}

        static Class<?> nearby(String name) throws ClassNotFoundException {
            return Class.forName(AdaptiveScheduler.class.getPackageName() + "." + name);
        }
    }

    private final AdaptiveScheduler scheduler;
    private final Members members;

    AdaptiveScheduling(AdaptiveScheduler scheduler, Members members) {
        this.scheduler = scheduler;
        this.members = members;
    }

    @Override
    public Optional<ExecutionGraph> runningGraph() {
        return Optional.of(members.state.get(scheduler))
                .filter(members.executing::isInstance)
                .map(members.graph::get);
    }

    @Override
    public RestartBackoffTimeStrategy strategy() {
        return members.strategy.get(scheduler);
    }

    @Override
    public Optional<ExecutionGraph> latestGraph() {
        Object state = members.state.get(scheduler);
        if (members.waiting.isInstance(state)) {
            return Optional.ofNullable(members.previousGraph.find(state));
        }
        return Optional.of(state).filter(members.withGraph::isInstance).map(members.graph::get);
    }

    @Override
    public void useStrategy(RestartBackoffTimeStrategy strategy) {
        members.strategy.set(scheduler, strategy);
    }

    @Override
    public Interruption interrupt(Execution task, PlannedMove cause, Duration longest) {
        ExecutionGraph graph = runningGraph().orElseThrow();
        int slotsBefore = slotCount();
        int restartsBefore = members.restarts.get(scheduler);
        members.strategy.during(scheduler, new StandInStrategy(longest), () -> task.fail(cause));
        members.restarts.set(scheduler, restartsBefore);
        Object restarting = members.state.get(scheduler);
        // They go into the history once all tasks are cancelled.
        members.failures.get(restarting).removeIf(AdaptiveScheduling::isPlanned);
        return resumption(restarting, graph, slotsBefore);
    }

    @Override
    public Interruption holdRestart(PlannedMove cause, Duration longest) {
        Object restarting = members.state.get(scheduler);
        ExecutionGraph graph = members.graph.get(restarting);
        Duration backoff = members.backoff.get(restarting);
        members.backoff.set(restarting, backoff.plus(longest));
        if (backoff.isZero()) {
            // A rescale has its slots already.
            return resumption(restarting, graph, slotCount());
        }
        Deadline due = Deadline.fromNow(backoff);
        Interruption afterAFailure = resumption(restarting, graph, Integer.MAX_VALUE);
        return awaitSlots -> due.isOverdue() && afterAFailure.tryResume(false);
    }

    private Interruption resumption(Object restarting, ExecutionGraph graph, int slotsBefore) {
        return awaitSlots -> {
            if (!members.state.get(scheduler).equals(restarting)) {
                return true;
            }
            if (!graph.getState().isTerminalState()) {
                return false;
            }
            // With fewer slots than a new request's lower bounds, making a graph would fail the
            // job.
            if ((slotCount() >= slotsBefore && scheduler.hasSufficientResources())
                    || scheduler.hasDesiredResources()) {
                scheduler.goToCreatingExecutionGraph(graph);
                return true;
            }
            if (!awaitSlots) {
                scheduler.goToWaitingForResources(graph);
            }
            return !awaitSlots;
        };
    }

    /**
     * Until its first use, a slot beyond the job's needs meets none of them. The job would accept
     * one more from any TaskManager once the leaver's is gone, and might run there.
     */
    @Override
    public void adopt(AllocationID slot) {
        DeclarativeSlotPool pool = members.slots.get(scheduler);
        pool.reserveFreeSlot(slot, ResourceProfile.UNKNOWN);
        pool.freeReservedSlot(slot, null, SystemClock.getInstance().relativeTimeMillis());
    }

    private int slotCount() {
        return members.slots.get(scheduler).getAllSlotsInformation().size();
    }

    private static boolean isPlanned(ExceptionHistoryEntry entry) {
        return entry.getException().getOriginalErrorClassName().equals(PlannedMove.class.getName());
    }
}

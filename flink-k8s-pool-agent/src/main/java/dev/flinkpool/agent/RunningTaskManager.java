package dev.flinkpool.agent;

import dev.flinkpool.agent.warm.TaskExecutorAccess;
import java.lang.reflect.Field;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.core.security.FlinkSecurityManager;
import org.apache.flink.runtime.rpc.MainThreadExecutable;
import org.apache.flink.runtime.taskexecutor.TaskExecutor;
import org.apache.flink.runtime.taskexecutor.TaskExecutorGateway;
import org.apache.flink.runtime.taskexecutor.TaskManagerRunner;
import org.apache.flink.runtime.taskexecutor.slot.TaskSlotTable;
import org.apache.flink.runtime.taskexecutor.slot.TaskSlotTableImpl;

/** The TaskManager in this process, as the agent's thread sees it. */
final class RunningTaskManager implements TaskManager {
    private static final long ANSWER_MILLIS = 500;

    private final TaskExecutor executor;
    private final DriverLink driver;

    RunningTaskManager(TaskExecutor executor, DriverLink driver) {
        this.executor = executor;
        this.driver = driver;
    }

    /** Flink has no call that tells of active slots. */
    static Field requireSlotTable() throws NoSuchFieldException {
        return TaskExecutorAccess.field(TaskExecutor.class, "taskSlotTable");
    }

    static Field requireSlotTableState() throws NoSuchFieldException {
        return TaskExecutorAccess.field(TaskSlotTableImpl.class, "state");
    }

    @Override
    public Optional<Boolean> askDriver() throws Exception {
        return driver.ask(ANSWER_MILLIS);
    }

    @Override
    public boolean awaitsNextLeader() {
        return driver.awaitsNextLeader();
    }

    /** A slot stops being active as soon as its job's master is known to be gone. */
    @Override
    public boolean hasWork() throws Exception {
        TaskSlotTable<?> slots = (TaskSlotTable<?>) requireSlotTable().get(executor);
        MainThreadExecutable mainThread =
                (MainThreadExecutable) executor.getSelfGateway(TaskExecutorGateway.class);
        return CompletableFuture.supplyAsync(
                        () ->
                                !slots.getActiveTaskSlotAllocationIds().isEmpty()
                                        || !executor.canBeReleased().join(),
                        mainThread::runAsync)
                .completeOnTimeout(true, ANSWER_MILLIS, TimeUnit.MILLISECONDS)
                .get();
    }

    @Override
    public boolean hasStopped() {
        return executor.getTerminationFuture().isDone();
    }

    @Override
    public boolean awaitsItsTasks() throws ReflectiveOperationException {
        return requireSlotTableState()
                .get(requireSlotTable().get(executor))
                .toString()
                .equals("CLOSING");
    }

    @Override
    public void halt() {
        FlinkSecurityManager.forceProcessExit(TaskManagerRunner.FAILURE_EXIT_CODE);
    }
}

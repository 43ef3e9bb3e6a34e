package dev.flinkpool.internals;

import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.executiongraph.Execution;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.jobmanager.slots.TaskManagerGateway;
import org.apache.flink.runtime.jobmaster.LogicalSlot;
import org.apache.flink.util.ExceptionUtils;

/**
 * Stopped tasks that their TaskManagers may still be closing. A JobMaster hears no more of a task
 * that it has failed, or whose TaskManager it has dropped. So each is cancelled again and again:
 * that call fails once the task has closed, or its process has ended. It needs no agent.
 */
final class ClosingTasks {
    /** By name, since its timeout is a {@code Time} in Flink 1.20. */
    static final class Members {
        final Method cancel =
                Arrays.stream(TaskManagerGateway.class.getMethods())
                        .filter(method -> method.getName().equals("cancelTask"))
                        .findAny()
                        .orElseThrow(
                                () -> new NoSuchMethodException("TaskManagerGateway.cancelTask"));
        final Object timeout;

        Members() throws ReflectiveOperationException {
            Class<?> type = cancel.getParameterTypes()[1];
            Duration time = Duration.ofSeconds(10);
            timeout =
                    type.isInstance(time)
                            ? time
                            : type.getMethod("fromDuration", Duration.class).invoke(null, time);
        }
    }

    /** The TaskManager logs each call, so they are ever further apart. */
    private static final long LEAST_MILLIS = 10;

    private static final long MOST_MILLIS = 250;

    private final Members members;
    private final Set<ExecutionAttemptID> known = new HashSet<>();
    private final Map<ExecutionAttemptID, LogicalSlot> open = new ConcurrentHashMap<>();
    private long millisBetween = LEAST_MILLIS;
    private Deadline nextCalls = Deadline.now();

    ClosingTasks(Members members) {
        this.members = members;
    }

    /** Call just before the task is stopped. */
    void add(Execution task) {
        LogicalSlot slot = task.getAssignedResource();
        if (slot != null && known.add(task.getAttemptId())) {
            open.put(task.getAttemptId(), slot);
            millisBetween = LEAST_MILLIS;
            nextCalls = Deadline.fromNow(Duration.ofMillis(LEAST_MILLIS));
        }
    }

    void endedWith(ResourceID taskManager) {

        open.values()
                .removeIf(
                        slot ->
                                PodIds.areSame(
                                        slot.getTaskManagerLocation().getResourceID(),
                                        taskManager));
    }

    /** Call again until it is true. A call that is lost with its process holds up no later one. */
    boolean haveClosed() throws ReflectiveOperationException {
        if (!nextCalls.hasTimeLeft()) {
            nextCalls = Deadline.fromNow(Duration.ofMillis(millisBetween));
            millisBetween = Math.min(MOST_MILLIS, millisBetween + millisBetween / 8);
            for (Map.Entry<ExecutionAttemptID, LogicalSlot> task : Map.copyOf(open).entrySet()) {
                ask(task.getValue().getTaskManagerGateway(), task.getKey());
            }
        }
        return open.isEmpty();
    }

    private void ask(TaskManagerGateway taskManager, ExecutionAttemptID task)
            throws ReflectiveOperationException {
        var answer =
                (CompletableFuture<?>) members.cancel.invoke(taskManager, task, members.timeout);
        CompletableFuture<?> unused =
                answer.whenComplete(
                        (stillThere, failure) -> {
                            if (failure != null
                                    && !(ExceptionUtils.stripCompletionException(failure)
                                            instanceof TimeoutException)) {
                                open.remove(task);
                            }
                        });
    }
}

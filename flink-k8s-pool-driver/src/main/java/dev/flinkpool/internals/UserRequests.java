package dev.flinkpool.internals;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.apache.flink.runtime.concurrent.ComponentMainThreadExecutor;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.Execution;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.jobmaster.JobMaster;
import org.apache.flink.runtime.scheduler.SchedulerNG;
import org.apache.flink.runtime.scheduler.strategy.ExecutionVertexID;
import org.apache.flink.util.concurrent.FutureUtils;
import org.jspecify.annotations.Nullable;

/**
 * Stands between a JobMaster and its scheduler, since only the adaptive one records that a stop is
 * under way. It passes every call on. It is a proxy, since the interface grows with each Flink.
 */
final class UserRequests implements InvocationHandler {
    private static final long RETRY_MILLIS = 50;

    final SchedulerNG scheduler;

    private final ComponentMainThreadExecutor mainThread;
    private final AtomicInteger savepoints = new AtomicInteger();
    private final AtomicInteger stops = new AtomicInteger();
    private final Map<ExecutionVertexID, ExecutionAttemptID> endsOfData = new HashMap<>();
    private final Queue<Runnable> deferred = new ArrayDeque<>();
    private BooleanSupplier mustWait = () -> false;
    private boolean refusesCancel;

    private UserRequests(SchedulerNG scheduler, ComponentMainThreadExecutor mainThread) {
        this.scheduler = scheduler;
        this.mainThread = mainThread;
    }

    /** A master that registers again keeps the one that it has. */
    static UserRequests of(
            JobMaster master,
            HiddenField<SchedulerNG> field,
            ComponentMainThreadExecutor mainThread) {
        SchedulerNG current = field.get(master);
        if (Proxy.isProxyClass(current.getClass())) {
            return (UserRequests) Proxy.getInvocationHandler(current);
        }
        UserRequests requests = new UserRequests(current, mainThread);
        field.set(master, Proxies.of(SchedulerNG.class, requests));
        return requests;
    }

    /** Flink's own scheduler, whether or not one of these stands before it. */
    static Object unwrap(Object scheduler) {
        return Proxy.isProxyClass(scheduler.getClass())
                ? ((UserRequests) Proxy.getInvocationHandler(scheduler)).scheduler
                : scheduler;
    }

    boolean hasSavepointUnderWay() {
        return savepoints.get() > 0;
    }

    boolean hasStopUnderWay() {
        return stops.get() > 0;
    }

    boolean hasReadAllInput(Execution task) {
        return task.getState() == ExecutionState.FINISHED
                || task.getAttemptId().equals(endsOfData.get(task.getVertex().getID()));
    }

    /** Savepoints and stops wait while this is true. Flink would fail them during a cutover. */
    void deferWhile(BooleanSupplier condition) {
        mustWait = condition;
    }

    /** The next leader would recover a job that is cancelled while this one shuts down. */
    void refuseCancel() {
        refusesCancel = true;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
            throws Throwable {
        switch (method.getName()) {
            case "triggerSavepoint":
                return request(savepoints, method, arguments);
            case "stopWithSavepoint":
                return request(stops, method, arguments);
            case "notifyEndOfData":
                var task = (ExecutionAttemptID) Objects.requireNonNull(arguments)[0];
                endsOfData.put(task.getExecutionVertexId(), task);
                break;
            case "cancel":
                if (refusesCancel) {
                    throw new IllegalStateException(
                            "This JobManager is handing the job over. Cancel it again in a moment.");
                }
                break;
            case "closeAsync":
                passOnDeferred();
                break;
            default:
                break;
        }
        return Proxies.passOn(scheduler, method, arguments);
    }

    private CompletableFuture<Object> request(
            AtomicInteger underWay, Method method, Object @Nullable [] arguments) {
        CompletableFuture<Object> answer = new CompletableFuture<>();
        deferred.add(
                () -> {
                    underWay.incrementAndGet();
                    FutureUtils.forward(
                            call(method, arguments)
                                    .whenComplete(
                                            (location, failure) -> underWay.decrementAndGet()),
                            answer);
                });
        passOnWhenDue();
        return answer;
    }

    @SuppressWarnings("unchecked") // Nothing is put into it.
    private CompletableFuture<Object> call(Method method, Object @Nullable [] arguments) {
        try {
            return (CompletableFuture<Object>)
                    Objects.requireNonNull(Proxies.passOn(scheduler, method, arguments));
        } catch (Throwable refusal) {
            return CompletableFuture.failedFuture(refusal);
        }
    }

    private void passOnWhenDue() {
        if (!deferred.isEmpty() && mustWait.getAsBoolean()) {
            Future<?> unused =
                    mainThread.schedule(this::passOnWhenDue, RETRY_MILLIS, TimeUnit.MILLISECONDS);
        } else {
            passOnDeferred();
        }
    }

    private void passOnDeferred() {
        while (!deferred.isEmpty()) {
            deferred.remove().run();
        }
    }
}

package dev.flinkpool.e2e.controlplane;

import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.flink.util.function.ThrowingRunnable;

/** Stands in for Flink's main thread. It times each task, and keeps what a task throws. */
final class MainThread extends ScheduledThreadPoolExecutor {
    private final Queue<Duration> taskTimes = new ConcurrentLinkedQueue<>();
    private final Consumer<Throwable> onFailure;
    private volatile Thread thread;
    private long taskStart;

    MainThread(String name, Consumer<Throwable> onFailure) {
        // Like Flink's, it drops what arrives after it has stopped.
        super(1, new ExecutorThreadFactory(name), new ThreadPoolExecutor.DiscardPolicy());
        this.onFailure = onFailure;
    }

    /** Runs the task on the main thread and waits. A failure goes to the caller alone. */
    <T> T call(Callable<T> task) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Executor where = isCurrent() ? Runnable::run : this;
        where.execute(
                () -> {
                    try {
                        result.complete(task.call());
                    } catch (Throwable e) {
                        result.completeExceptionally(e);
                    }
                });
        return result.orTimeout(2, TimeUnit.MINUTES).join();
    }

    void run(ThrowingRunnable<Exception> task) {
        call(
                () -> {
                    task.run();
                    return null;
                });
    }

    boolean isCurrent() {
        return Thread.currentThread() == thread;
    }

    List<Duration> taskTimes() {
        return List.copyOf(taskTimes);
    }

    @Override
    protected void beforeExecute(Thread runner, Runnable task) {
        thread = runner;
        taskStart = System.nanoTime();
    }

    @Override
    protected void afterExecute(Runnable task, Throwable unused) {
        taskTimes.add(Duration.ofNanos(System.nanoTime() - taskStart));
        if (task instanceof Future<?> future && future.isDone() && !future.isCancelled()) {
            try {
                future.get();
            } catch (ExecutionException e) {
                onFailure.accept(e.getCause());
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }
}

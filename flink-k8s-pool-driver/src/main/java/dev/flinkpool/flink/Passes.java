package dev.flinkpool.flink;

import dev.flinkpool.engine.Engine;
import java.time.Duration;
import java.time.Instant;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.util.concurrent.ScheduledExecutor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs passes on Flink's main thread: one for any number of inputs, and one at every tick. Inputs
 * from other threads wait in a queue and are applied, in order, just before a pass.
 */
final class Passes implements Executor {
    private static final Logger LOG = LoggerFactory.getLogger(Passes.class);
    private static final Duration ERROR_INTERVAL = Duration.ofMinutes(1);

    private final ScheduledExecutor mainThread;
    private final Runnable pass;
    private final Queue<Runnable> inputs = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean due = new AtomicBoolean();
    private volatile boolean running;
    private Instant nextError = Instant.MIN;

    Passes(ScheduledExecutor mainThread, Runnable pass) {
        this.mainThread = mainThread;
        this.pass = pass;
    }

    void start() {
        running = true;
        tick();
    }

    void stop() {
        running = false;
    }

    @Override
    public void execute(Runnable input) {
        inputs.add(input);
        wake();
    }

    void wake() {
        if (running && due.compareAndSet(false, true)) {
            mainThread.execute(this::run);
        }
    }

    void applyInputs() {
        for (int left = inputs.size(); left > 0; left--) {
            guarded(inputs.remove());
        }
    }

    private void tick() {
        if (running) {
            wake();
            Object unused =
                    mainThread.schedule(this::tick, Engine.TICK.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    private void run() {
        due.set(false);
        if (running) {
            applyInputs();
            guarded(pass);
        }
    }

    /** A fault of ours must not take the JobManager, and with it every running job, down. */
    private void guarded(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            if (Instant.now().isAfter(nextError)) {
                nextError = Instant.now().plus(ERROR_INTERVAL);
                LOG.error(
                        "A step of flink-k8s-pool failed. Running TaskManagers are not affected.",
                        e);
            }
        }
    }
}

package dev.flinkpool.flink;

import dev.flinkpool.engine.Engine;
import dev.flinkpool.engine.Observer;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntSupplier;
import org.apache.flink.util.concurrent.ScheduledExecutor;

/**
 * Runs passes on Flink's main thread: one for any number of inputs, and one at every tick. Inputs
 * from other threads wait in a queue and are applied, in order, just before a pass.
 */
final class Passes implements Executor {
    /**
     * A pass looks at every pod, and every pod causes passes. A gap that grows with their number
     * keeps our share of the main thread the same at any size, and is too short to feel when small.
     */
    private static final Duration GAP_PER_POD = Duration.ofNanos(200_000);

    private final ScheduledExecutor mainThread;
    private final Observer observer;
    private final Runnable pass;
    private final IntSupplier size;
    private final Queue<Runnable> inputs = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean due = new AtomicBoolean();
    private volatile boolean running;
    private volatile long nextPassNanos = System.nanoTime();

    /**
     * @param size how many pods or workers a pass has to look at
     */
    Passes(ScheduledExecutor mainThread, Observer observer, Runnable pass, IntSupplier size) {
        this.size = size;
        this.mainThread = mainThread;
        this.observer = observer;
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
            long wait = TimeUnit.NANOSECONDS.toMillis(nextPassNanos - System.nanoTime());
            if (wait > 0) {
                Object unused = mainThread.schedule(this::run, wait, TimeUnit.MILLISECONDS);
            } else {
                mainThread.execute(this::run);
            }
        }
    }

    void applyInputs() {
        for (int left = inputs.size(); left > 0; left--) {
            observer.guard("take in a change", inputs.remove());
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
        long gap = Math.min(size.getAsInt() * GAP_PER_POD.toNanos(), Engine.TICK.toNanos());
        nextPassNanos = System.nanoTime() + gap;
        due.set(false);
        if (running) {
            applyInputs();
            observer.guard("keep Flink's books", pass);
        }
    }
}

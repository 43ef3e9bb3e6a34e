package dev.flinkpool.internals;

import java.lang.reflect.Method;
import java.time.Duration;
import org.apache.flink.runtime.checkpoint.CheckpointCoordinator;
import org.apache.flink.runtime.jobgraph.tasks.CheckpointCoordinatorConfiguration;
import org.apache.flink.util.clock.SystemClock;

/** The timer of a job's own checkpoints. */
final class PeriodicCheckpoints {
    private final HiddenField<Object> lock =
            new HiddenField<>(CheckpointCoordinator.class, "lock", Object.class);
    private final Method interval =
            CheckpointCoordinator.class.getDeclaredMethod("getCurrentCheckpointInterval");
    private final Method reschedule =
            CheckpointCoordinator.class.getDeclaredMethod(
                    "rescheduleTrigger", long.class, long.class);

    PeriodicCheckpoints() throws ReflectiveOperationException {
        interval.setAccessible(true);
        reschedule.setAccessible(true);
    }

    /**
     * Starts the interval afresh, and returns it. Stopping the timer would abort savepoints. It may
     * block.
     */
    Duration restart(CheckpointCoordinator coordinator) throws ReflectiveOperationException {
        synchronized (lock.get(coordinator)) {
            long millis = (Long) interval.invoke(coordinator);
            if (coordinator.isPeriodicCheckpointingStarted()
                    && millis != CheckpointCoordinatorConfiguration.DISABLED_CHECKPOINT_INTERVAL) {
                reschedule.invoke(
                        coordinator, SystemClock.getInstance().relativeTimeMillis(), millis);
            }
            return Duration.ofMillis(millis);
        }
    }
}

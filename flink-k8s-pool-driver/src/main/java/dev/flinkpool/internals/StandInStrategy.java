package dev.flinkpool.internals;

import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.apache.flink.runtime.executiongraph.failover.RestartBackoffTimeStrategy;

/** Answers in place of the user's restart strategy, which so never hears of that failure. */
final class StandInStrategy implements RestartBackoffTimeStrategy {
    private final Duration backoff;
    private final BooleanSupplier isNewAttempt;

    /** For a planned move, which Flink then neither counts nor files. */
    StandInStrategy(Duration backoff) {
        this(backoff, () -> false);
    }

    /**
     * @param isNewAttempt asked at each failure
     */
    StandInStrategy(Duration backoff, BooleanSupplier isNewAttempt) {
        this.backoff = backoff;
        this.isNewAttempt = isNewAttempt;
    }

    @Override
    public boolean canRestart() {
        return true;
    }

    @Override
    public long getBackoffTime() {
        return backoff.toMillis();
    }

    @Override
    public boolean notifyFailure(Throwable cause) {
        return isNewAttempt.getAsBoolean();
    }
}

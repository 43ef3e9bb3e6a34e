package dev.flinkpool.internals;

import java.time.Duration;
import org.apache.flink.runtime.executiongraph.failover.RestartBackoffTimeStrategy;

/** Answers in place of the user's restart strategy, which so never hears of a planned move. */
final class StandInStrategy implements RestartBackoffTimeStrategy {
    private final Duration backoff;

    StandInStrategy(Duration backoff) {
        this.backoff = backoff;
    }

    @Override
    public boolean canRestart() {
        return true;
    }

    @Override
    public long getBackoffTime() {
        return backoff.toMillis();
    }

    /** False means that this is no new attempt. */
    @Override
    public boolean notifyFailure(Throwable cause) {
        return false;
    }
}

package dev.flinkpool.plan;

import java.time.Duration;
import java.util.SplittableRandom;

/**
 * The one retry policy: a pause that doubles up to a limit. Up to a quarter is taken off, so that
 * JobManagers that met the same outage do not all come back together.
 */
public final class Backoff {
    private static final double JITTER = 0.25;

    private final Duration first;
    private final Duration longest;

    public Backoff(Duration first, Duration longest) {
        this.first = first;
        this.longest = longest;
    }

    /**
     * How long to wait before the next attempt.
     *
     * @param failures how many in a row, from 1
     * @param seed decides the jitter; the time will do
     */
    public Duration pause(int failures, long seed) {
        double full =
                Math.min(
                        Math.scalb((double) first.toMillis(), failures - 1),
                        (double) longest.toMillis());
        return Duration.ofMillis(
                Math.round(full * (1 - new SplittableRandom(seed).nextDouble(JITTER))));
    }
}

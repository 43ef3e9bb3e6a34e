package dev.flinkpool.jobs;

import java.time.Duration;
import java.time.Instant;

/**
 * How fast a standby is expected to fetch: as the last one did that fetched enough to tell. A slow
 * rate protects large jobs, so no later move may correct it, and it has to expire.
 */
public final class FetchRate {
    public static final long ASSUMED_BYTES_PER_SECOND = 100 << 20;

    /** A shorter or smaller fetch shows the storage's latency, and little of its throughput. */
    private static final Duration TELLING_TIME = Duration.ofSeconds(5);

    private static final long TELLING_BYTES = 32 << 20;

    /** Fetches within this time may share one bad spell of the storage. */
    private static final Duration SPELL = Duration.ofMinutes(10);

    private static final Duration MEMORY = Duration.ofDays(1);

    private final long limit;
    private long latest = ASSUMED_BYTES_PER_SECOND;
    private long before = ASSUMED_BYTES_PER_SECOND;
    private Instant latestAt = Instant.MIN;

    FetchRate(long limit) {
        this.limit = limit;
    }

    void saw(long bytes, Duration took, Instant now) {
        if (bytes < TELLING_BYTES || took.compareTo(TELLING_TIME) < 0) {
            return;
        }
        if (isOlderThan(SPELL, now)) {
            before = isOlderThan(MEMORY, now) ? ASSUMED_BYTES_PER_SECOND : latest;
        }
        latest = Math.max(1, bytes * 1000 / took.toMillis());
        latestAt = now;
    }

    Duration timeFor(long bytes, Instant now) {
        long rate = latest;
        if (isOlderThan(SPELL, now)) {
            rate = Math.max(rate, isOlderThan(MEMORY, now) ? ASSUMED_BYTES_PER_SECOND : before);
        }
        return Duration.ofSeconds(bytes / Math.min(limit, rate));
    }

    private boolean isOlderThan(Duration age, Instant now) {
        return latestAt.isBefore(now.minus(age));
    }
}

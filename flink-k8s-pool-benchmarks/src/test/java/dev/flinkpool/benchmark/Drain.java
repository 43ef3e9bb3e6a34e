package dev.flinkpool.benchmark;

import java.time.Duration;
import java.time.Instant;

/**
 * What one drain cost. Restarts are counted in the JobManager's log: each change from RUNNING to
 * RESTARTING or CANCELLING, or with a change of leader each restore. A record's wait lasts from its
 * arrival until it is first processed.
 */
record Drain(
        Scenario scenario,
        Side side,
        Instant start,
        Instant recovered,
        Duration outage,
        Duration longestWait,
        long replayed,
        int restarts,
        Duration took) {}

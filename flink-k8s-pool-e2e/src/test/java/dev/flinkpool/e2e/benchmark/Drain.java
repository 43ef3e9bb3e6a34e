package dev.flinkpool.e2e.benchmark;

import java.time.Duration;
import java.time.Instant;

/** What one drain cost. */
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

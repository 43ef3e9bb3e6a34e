package dev.flinkpool.engine;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Since when each workload has had parked pods that nobody wants. */
final class Surpluses {
    /** Flink asks for a lost worker's replacement well within this. */
    private static final Duration LASTING = Duration.ofSeconds(5);

    private final Map<String, Instant> sinceByWorkload = new HashMap<>();

    void see(String workload, boolean hasSurplus, Instant now) {
        if (hasSurplus) {
            sinceByWorkload.putIfAbsent(workload, now);
        } else {
            sinceByWorkload.remove(workload);
        }
    }

    boolean hasLasted(String workload, Instant now) {
        return now.isAfter(sinceByWorkload.getOrDefault(workload, now).plus(LASTING));
    }

    void keepOnly(Set<String> workloads) {
        sinceByWorkload.keySet().retainAll(workloads);
    }
}

package dev.flinkpool.flink;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.runtime.clusterframework.types.ResourceProfile;
import org.apache.flink.runtime.messages.Acknowledge;
import org.apache.flink.runtime.slots.ResourceRequirement;
import org.apache.flink.runtime.slots.ResourceRequirements;
import org.jspecify.annotations.Nullable;

/**
 * A job gives up its slots while it backs off before a restart, and asks again afterwards. After a
 * cutover that dip is held back, so the standby's slot is allocated and offered during the
 * back-off.
 */
final class HeldRequirements {
    /** The longest back-off of Flink's default restart strategy. */
    private static final Duration LONGEST_HOLD = Duration.ofMinutes(1);

    /**
     * The adaptive scheduler keeps its requirements up itself. When it asks for less, it means it.
     */
    private final boolean jobsDip;

    private final Clock clock;
    private final Map<String, Map<ResourceProfile, Integer>> lastByJob = new HashMap<>();
    private final Map<String, Hold> holds = new HashMap<>();

    HeldRequirements(Configuration clusterConfig, Clock clock) {
        this.jobsDip =
                clusterConfig.get(JobManagerOptions.SCHEDULER)
                        != JobManagerOptions.SchedulerType.Adaptive;
        this.clock = clock;
    }

    void hold(String job) {
        if (jobsDip) {
            holds.computeIfAbsent(job, first -> new Hold()).until =
                    clock.instant().plus(LONGEST_HOLD);
        }
    }

    /**
     * @param declare Flink's own handling of the call
     */
    CompletableFuture<Acknowledge> offer(
            ResourceRequirements requirements, Supplier<CompletableFuture<Acknowledge>> declare) {
        String job = requirements.getJobId().toString();
        Map<ResourceProfile, Integer> slots = new HashMap<>();
        for (ResourceRequirement wanted : requirements.getResourceRequirements()) {
            slots.merge(
                    wanted.getResourceProfile(), wanted.getNumberOfRequiredSlots(), Integer::sum);
        }
        Map<ResourceProfile, Integer> before =
                Objects.requireNonNullElse(lastByJob.put(job, slots), Map.of());
        Hold hold = holds.get(job);
        if (hold == null
                || slots.entrySet().stream()
                        .anyMatch(now -> now.getValue() > before.getOrDefault(now.getKey(), 0))) {
            holds.remove(job);
            return declare.get();
        }
        hold.latest = declare;
        return CompletableFuture.completedFuture(Acknowledge.get());
    }

    /** Declares what the jobs that have not come back last asked for. */
    void endOverdue() {
        for (Map.Entry<String, Hold> entry : Map.copyOf(holds).entrySet()) {
            Hold hold = entry.getValue();
            if (clock.instant().isAfter(hold.until)) {
                holds.remove(entry.getKey());
                if (hold.latest != null) {
                    // It fails only if the job's master has changed, and the new one declares anew.
                    CompletableFuture<?> unused = hold.latest.get();
                }
            }
        }
    }

    void forget(String job) {
        lastByJob.remove(job);
        holds.remove(job);
    }

    private static final class Hold {
        Instant until = Instant.MIN;
        @Nullable Supplier<CompletableFuture<Acknowledge>> latest;
    }
}

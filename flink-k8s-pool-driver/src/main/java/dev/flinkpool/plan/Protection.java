package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import dev.flinkpool.config.EvictionPolicy;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a pod tells the autoscalers, and why. */
@AutoValue
public abstract class Protection {

    public static final String NO_HIGH_AVAILABILITY = "noHighAvailability";
    public static final Protection NOT_LEADING = free("it is not the leading JobManager");
    public static final Protection ONLY_JOB_MANAGER =
            held("without high availability, its jobs would be lost", null, Map.of());

    public abstract boolean protect();

    public abstract String reason();

    /** Null if the pod is free, or is protected as only a JobManager can be. */
    public abstract @Nullable ProtectionCause cause();

    /** Why it is protected, as one word. Empty if it is free. */
    public final String code() {
        return Optional.ofNullable(cause())
                .map(ProtectionCause::label)
                .orElse(protect() ? NO_HIGH_AVAILABILITY : "");
    }

    /** Recent planned moves by job id. They are kept on the pod, to outlive the JobManager. */
    public abstract Map<String, Instant> moves();

    /**
     * No policy can keep a machine that is going to end. A Node that is only deleted waits, so
     * there just the protection goes that guards no work.
     */
    public final Protection on(NodeOutlook node) {
        if (node.ending() != null) {
            return free(Exit.Cause.NODE_ENDING.explanation());
        }
        if (!node.deleted() || !protect()) {
            return this;
        }
        return cause() == ProtectionCause.MOVED_RECENTLY || cause() == ProtectionCause.LARGE_STATE
                ? new AutoValue_Protection(
                        false,
                        "Free: its node is being deleted, and a move loses no work",
                        null,
                        moves())
                : new AutoValue_Protection(
                        true,
                        reason() + ". Its node is being deleted, and waits until that changes",
                        cause(),
                        moves());
    }

    /**
     * Empty if the policy writes no annotations.
     *
     * @param moves the planned moves of the worker's jobs that are less than the interval ago
     */
    public static Optional<Protection> of(
            EvictionPolicy policy, Usage usage, Map<String, Instant> moves, Duration interval) {
        switch (policy) {
            case NONE:
                return Optional.empty();
            case ALLOW:
                return Optional.of(free("the eviction policy is allow"));
            case BLOCK:
                return Optional.of(
                        held("the eviction policy is block", ProtectionCause.POLICY, Map.of()));
            default:
                return Optional.of(followJobs(usage, moves, interval));
        }
    }

    private static Protection followJobs(
            Usage usage, Map<String, Instant> moves, Duration interval) {
        if (usage.kind() == Usage.Kind.IDLE) {
            return free("it is idle");
        }
        if (usage.kind() == Usage.Kind.STARTING) {
            return held("it is starting", ProtectionCause.STARTING, moves);
        }
        Optional<String> risk = usage.risk();
        if (risk.isPresent()) {
            ProtectionCause cause =
                    usage.jobAtRisk().map(JobState::cause).orElse(ProtectionCause.SHUFFLE_DATA);
            return held(risk.get(), cause, moves);
        }
        if (usage.jobs().containsValue(JobState.LARGE_STATE)) {
            return held(JobState.LARGE_STATE.explanation(), JobState.LARGE_STATE.cause(), moves);
        }
        if (moves.isEmpty()) {
            return free(JobState.MOVABLE.explanation());
        }
        Instant until = Collections.max(moves.values()).plus(interval);
        return held(
                "its job was moved recently; free from " + until.truncatedTo(ChronoUnit.SECONDS),
                ProtectionCause.MOVED_RECENTLY,
                moves);
    }

    private static Protection free(String why) {
        return new AutoValue_Protection(false, "Free: " + why, null, Map.of());
    }

    private static Protection held(
            String why, @Nullable ProtectionCause cause, Map<String, Instant> moves) {
        return new AutoValue_Protection(true, "Protected: " + why, cause, moves);
    }
}

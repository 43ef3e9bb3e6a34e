package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The leading JobManager has been told to stop. */
@AutoValue
public abstract class LeaderExit {
    /** For Flink to shut down, and for the lease to be released. */
    public static final Duration EXIT_MARGIN = Duration.ofSeconds(3);

    public abstract Instant since();

    public abstract Instant deadline();

    /** Since when another JobManager has been able to take over. */
    public abstract @Nullable Instant successorSince();

    /** Since when that one has also had this one's classes loaded. */
    public abstract @Nullable Instant preparedSince();

    /** Why it waits for none. Empty while it does. */
    public abstract String whyNoSuccessor();

    /** Whether it may no longer be able to run its jobs. */
    public abstract boolean unfit();

    public abstract boolean sidecarIsStopping();

    public static LeaderExit of(
            Instant since,
            Instant deadline,
            @Nullable Instant successorSince,
            @Nullable Instant preparedSince,
            String whyNoSuccessor,
            boolean unfit,
            boolean sidecarIsStopping) {
        return new AutoValue_LeaderExit(
                since,
                deadline,
                successorSince,
                preparedSince,
                whyNoSuccessor,
                unfit,
                sidecarIsStopping);
    }

    /** By the notice of its machine, which was first seen then. */
    public final Exit asExit(NodeNews nodes, @Nullable String node, Instant noticeSeenAt) {
        Instant end =
                Optional.ofNullable(nodes.of(node).ending())
                        .flatMap(ending -> ending.at(noticeSeenAt))
                        .map(at -> at.minus(EXIT_MARGIN))
                        .filter(deadline()::isAfter)
                        .orElse(deadline());
        return Exit.forced(
                unfit() ? Exit.Cause.UNFIT : Exit.Cause.EVICTED,
                since(),
                end,
                nodes.mayVanish(node));
    }

    /** As a worker that runs every job, so that it is timed by the same rules. */
    public final LeaverView asLeaver(Exit exit, Map<String, JobState> jobs, Readiness stateAtHand) {
        Map<String, JobState> states = new TreeMap<>(jobs);
        // Its grace period is too short to wait for a batch job's end.
        states.replaceAll(
                (job, state) -> state == JobState.BATCH ? JobState.NO_CHECKPOINTING : state);
        boolean waits = whyNoSuccessor().isEmpty() && !jobs.isEmpty();
        return LeaverView.of("", exit, Usage.busy(states), waits ? successorSince() : since(), null)
                .preparing(
                        waits ? stateAtHand.and(Readiness.of(preparedSince(), "")) : stateAtHand);
    }
}

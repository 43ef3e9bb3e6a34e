package dev.flinkpool.engine;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.plan.Move;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.plan.Reason;
import java.time.Instant;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A TaskManager that we want or have. Until it is granted, Flink knows nothing of it, so it may
 * change its pool and its pod freely. From then on it is that one pod.
 */
final class Worker {
    final String spec;
    boolean granted;

    /** Where it is placed. All three are empty until it is. */
    String pool = "";

    String revision = "";
    String workload = "";
    Instant placedAt = Instant.MIN;

    /** The latest view of its pod, from the moment that the pod is chosen for admission. */
    @Nullable PodView pod;

    Instant podChosenAt = Instant.MIN;
    Set<String> avoidedNodes = Set.of();

    /** It takes no pod before this, after one that crashed while starting. */
    Instant restUntil = Instant.MIN;

    /** Whether its pod is known to carry our epoch and {@link #protection}. */
    boolean stamped;

    Optional<Protection> protection = Optional.empty();

    /** The version of its pod that was last compared with {@link #protection}. */
    long markedVersion;

    /** When its process first tried to register. */
    @Nullable Instant warmSince;

    /** Set while it is a standby. */
    @Nullable Worker replaces;

    /** Set for a former standby: it is kept until then, even if Flink has not asked for it. */
    @Nullable Instant spareUntil;

    /** The ordinal whose claim it returns to, or -1. */
    int ordinal = -1;

    int claimsGivenUp;

    /** Whether Flink has lost contact with it, as opposed to having no use for it. */
    boolean lostContact;

    /** Whether it is evicted and takes its volume along, so that it has no standby. */
    boolean leavesWithVolume;

    /** Whether its process has been told to end, so that its volume is free to move. */
    boolean stopping;

    /** Set while it is being handed over. */
    @Nullable Departure departure;

    /** The latest thing said about it, for the status. */
    @Nullable Notice problem;

    final Set<Reason> announced = EnumSet.noneOf(Reason.class);

    /** What its handover was last said to wait for. */
    String awaited = "";

    Worker(String spec) {
        this.spec = spec;
    }

    PodView pod() {
        return Objects.requireNonNull(pod, "the worker has no pod yet");
    }

    boolean isPlaced() {
        return !pool.isEmpty();
    }

    boolean isReturning() {
        return !granted && ordinal >= 0;
    }

    boolean isReady() {
        return warmSince != null || (pod != null && pod.phase() == PodView.Phase.RUNNING);
    }

    /** How far it has come. The least advanced worker is the cheapest to give up. */
    int progress() {
        if (warmSince != null) {
            return Integer.MAX_VALUE;
        }
        if (pod == null) {
            return isPlaced() ? 1 : 0;
        }
        if (pod.node() == null) {
            return pod.isParked() ? 2 : 3;
        }
        return isReady() ? 5 : 4;
    }

    void place(NodePool target, String workloadName, Instant now) {
        pool = target.name();
        revision = target.revision();
        workload = workloadName;
        placedAt = now;
    }

    /** The state of a handover for one worker. */
    static final class Departure {
        final Move.Cause cause;
        final Instant since;
        final @Nullable Instant deadline;
        @Nullable Worker standby;

        Departure(Move.Cause cause, Instant since, @Nullable Instant deadline) {
            this.cause = cause;
            this.since = since;
            this.deadline = deadline;
        }
    }
}

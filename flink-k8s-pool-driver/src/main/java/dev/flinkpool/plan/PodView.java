package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One of our pods, classified once. Its identity is the UID: StatefulSets reuse names. */
@AutoValue
public abstract class PodView {
    /** In the order of a pod's life. */
    public enum Phase {
        PARKED,
        ADMITTED,
        SCHEDULED,
        RUNNING,
        DEAD
    }

    public abstract String uid();

    public abstract String name();

    public abstract String workload();

    /** The {@link WorkloadView#lineage()} of the workload that controls it. Empty for an orphan. */
    public abstract String lineage();

    /** Its StatefulSet ordinal, or -1. */
    public abstract int ordinal();

    public abstract long version();

    /** A resource version at which the pod certainly did not exist yet. */
    public abstract long bornAfter();

    public abstract Phase phase();

    /** Whether the whole pod has ended, so that the kubelet restarts nothing in it. */
    public abstract boolean ended();

    /** Whether it is being deleted, and has a sidecar that does not wait for the hold. */
    public abstract boolean sidecarIsStopping();

    public abstract boolean hasSidecar();

    /** Whether it is being deleted to make room for another pod. */
    public abstract boolean preempted();

    /** The grace period that it would have with no hold. */
    public abstract Duration usersGrace();

    /** What it waits for that another pod of its template may have. */
    abstract Blockage.@Nullable Cause waitsFor();

    public abstract @Nullable String node();

    /** When its grace period ends, once it has been deleted. */
    public abstract @Nullable Instant deletionDue();

    public abstract Duration deletionGrace();

    /** What keeps it from starting, or how it died. */
    public abstract @Nullable Notice trouble();

    /** Whether it requires nodes by where a cache was at its admission. */
    public abstract boolean tiedToCache();

    /** The epoch of the leader that last stamped it, or 0. */
    public abstract long leader();

    /** The last planned move of each job that it has served. */
    public abstract Map<String, Instant> moves();

    public final PodId id() {
        return PodId.of(name(), uid());
    }

    public final boolean isParked() {
        return phase() == Phase.PARKED;
    }

    /** Whether it is admitted, and its controller counts it. */
    public final boolean fillsAReplica() {
        return !isParked() && !isTerminating() && !ended();
    }

    public final boolean isUnschedulable() {
        return phase() == Phase.ADMITTED && trouble() != null;
    }

    public final boolean isTerminating() {
        return deletionDue() != null;
    }

    public abstract Builder toBuilder();

    public static Builder builder() {
        return new AutoValue_PodView.Builder()
                .lineage("")
                .ordinal(-1)
                .bornAfter(0)
                .ended(false)
                .sidecarIsStopping(false)
                .hasSidecar(false)
                .preempted(false)
                .usersGrace(Duration.ofSeconds(30))
                .deletionGrace(Duration.ZERO)
                .tiedToCache(false)
                .leader(0)
                .moves(Map.of());
    }

    @AutoValue.Builder
    public abstract static class Builder {
        public abstract Builder uid(String value);

        public abstract Builder name(String value);

        public abstract Builder workload(String value);

        public abstract Builder lineage(String value);

        public abstract Builder ordinal(int value);

        public abstract Builder version(long value);

        public abstract Builder bornAfter(long value);

        public abstract Builder phase(Phase value);

        public abstract Builder ended(boolean value);

        public abstract Builder sidecarIsStopping(boolean value);

        public abstract Builder hasSidecar(boolean value);

        public abstract Builder preempted(boolean value);

        public abstract Builder usersGrace(Duration value);

        public abstract Builder waitsFor(Blockage.@Nullable Cause value);

        public abstract Builder node(@Nullable String value);

        public abstract Builder deletionDue(@Nullable Instant value);

        public abstract Builder deletionGrace(Duration value);

        public abstract Builder trouble(@Nullable Notice value);

        public abstract Builder tiedToCache(boolean value);

        public abstract Builder leader(long value);

        public abstract Builder moves(Map<String, Instant> value);

        public abstract PodView build();
    }
}

package dev.flinkpool.engine;

import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Protection;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What is known of a worker's one pod, from when it is chosen. It all goes with that pod. */
final class WorkerPod {
    PodView pod;

    /** When the pod was chosen, or got its node once it has one. */
    Instant since;

    Set<String> avoidedNodes = Set.of();

    /** Null until the pod is known to carry our epoch. */
    @Nullable Stamp stamp;

    /** When its process first tried to register. */
    @Nullable Instant bootedAt;

    @Nullable Instant deletedAt;
    @Nullable Instant noticeSeenAt;
    @Nullable Instant stopAskedAt;

    /** Whether Flink has lost contact with it, as opposed to having no use for it. */
    boolean outOfContact;

    WorkerPod(PodView pod, Instant now) {
        this.pod = pod;
        this.since = now;
    }

    void see(PodView latest, Instant now) {
        if (pod.node() == null && latest.node() != null) {
            since = now;
        }
        if (deletedAt == null && latest.isTerminating()) {
            deletedAt = now;
        }
        pod = latest;
    }

    void seeNode(boolean ending, Instant now) {
        noticeSeenAt = ending ? Objects.requireNonNullElse(noticeSeenAt, now) : null;
    }

    void stopAsked(Instant now) {
        stopAskedAt = Objects.requireNonNullElse(stopAskedAt, now);
    }

    void stamped(Optional<Protection> protection, long version) {
        stamp = new Stamp(protection, version);
    }

    /** What was last written on the pod, and the version that this was compared with. */
    static final class Stamp {
        final Optional<Protection> protection;
        final long version;

        private Stamp(Optional<Protection> protection, long version) {
            this.protection = protection;
            this.version = version;
        }
    }
}

package dev.flinkpool.engine;

import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Protection;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What is known of a worker's one pod, from when it is chosen. It all goes with that pod. */
final class Tenure {
    private PodView pod;
    private Instant since;
    private Set<String> avoidedNodes = Set.of();
    private @Nullable Stamp stamp;
    private @Nullable Instant bootedAt;
    private @Nullable Instant deletedAt;
    private @Nullable Instant noticeSeenAt;
    private @Nullable Instant stopAskedAt;
    private boolean outOfContact;

    Tenure(PodView pod, Instant now) {
        this.pod = pod;
        this.since = now;
    }

    PodView pod() {
        return pod;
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

    /** When the pod was chosen, or got its node once it has one. */
    Instant since() {
        return since;
    }

    @Nullable Instant deletedAt() {
        return deletedAt;
    }

    void seeNode(boolean ending, Instant now) {
        noticeSeenAt = ending ? Objects.requireNonNullElse(noticeSeenAt, now) : null;
    }

    @Nullable Instant noticeSeenAt() {
        return noticeSeenAt;
    }

    void admitAvoiding(Set<String> nodes) {
        avoidedNodes = nodes;
    }

    Set<String> avoidedNodes() {
        return avoidedNodes;
    }

    void stamped(Optional<Protection> protection, long version) {
        stamp = new Stamp(protection, version);
    }

    /** Null until the pod is known to carry our epoch. */
    @Nullable Stamp stamp() {
        return stamp;
    }

    void booted(Instant now) {
        bootedAt = now;
    }

    /** When its process first tried to register. */
    @Nullable Instant bootedAt() {
        return bootedAt;
    }

    void stopAsked(Instant now) {
        if (stopAskedAt == null) {
            stopAskedAt = now;
        }
    }

    @Nullable Instant stopAskedAt() {
        return stopAskedAt;
    }

    void lostContact() {
        outOfContact = true;
    }

    /** Whether Flink has lost contact with it, as opposed to having no use for it. */
    boolean isOutOfContact() {
        return outOfContact;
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

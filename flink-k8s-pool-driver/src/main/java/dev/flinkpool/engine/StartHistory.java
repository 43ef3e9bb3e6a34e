package dev.flinkpool.engine;

import dev.flinkpool.plan.Blockage;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What has kept a worker from starting so far. It shapes the next try. */
final class StartHistory {
    private static final Duration REST_AFTER_CRASH = Duration.ofSeconds(3);

    int claimsGivenUp;
    boolean landedOnDrainingNode;

    /** Whether it has to make do with a node that it would rather avoid. */
    boolean foundNoRoom;

    @Nullable Blockage blockage;
    private Instant restUntil = Instant.MIN;

    void crashed(Instant now) {
        restUntil = now.plus(REST_AFTER_CRASH);
    }

    boolean isResting(Instant now) {
        return now.isBefore(restUntil);
    }

    void blockedBy(Optional<Blockage.Cause> cause, Instant now) {
        Instant since = blockage == null ? now : blockage.since();
        blockage = cause.map(latest -> Blockage.of(latest, since)).orElse(null);
    }
}

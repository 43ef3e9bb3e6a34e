package dev.flinkpool.engine;

import dev.flinkpool.plan.Blockage;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What has kept a worker from starting so far. It shapes the next try. */
final class Setbacks {
    private static final Duration REST_AFTER_CRASH = Duration.ofSeconds(3);

    private Instant restUntil = Instant.MIN;
    private int claimsGivenUp;
    private boolean landedBadly;
    private boolean foundNoRoom;
    private @Nullable Blockage blockage;

    void crashed(Instant now) {
        restUntil = now.plus(REST_AFTER_CRASH);
    }

    boolean isResting(Instant now) {
        return now.isBefore(restUntil);
    }

    void gaveUpClaim() {
        claimsGivenUp++;
    }

    int claimsGivenUp() {
        return claimsGivenUp;
    }

    void landedOnDrainingNode() {
        landedBadly = true;
    }

    boolean hasLandedOnDrainingNode() {
        return landedBadly;
    }

    void foundNoRoom() {
        foundNoRoom = true;
    }

    /** Whether it has to make do with a node that it would rather avoid. */
    boolean hasFoundNoRoom() {
        return foundNoRoom;
    }

    void blockedBy(Optional<Blockage.Cause> cause, Instant now) {
        Instant since = blockage == null ? now : blockage.since();
        blockage = cause.map(latest -> Blockage.of(latest, since)).orElse(null);
    }

    void gotPod() {
        blockage = null;
    }

    @Nullable Blockage blockage() {
        return blockage;
    }
}

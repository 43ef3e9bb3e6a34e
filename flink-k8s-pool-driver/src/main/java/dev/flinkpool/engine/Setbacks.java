package dev.flinkpool.engine;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What has kept a worker from starting so far. It shapes the next try. */
final class Setbacks {
    private static final Duration REST_AFTER_CRASH = Duration.ofSeconds(3);

    private Instant restUntil = Instant.MIN;
    private int claimsGivenUp;
    private boolean landedBadly;
    private @Nullable Instant overQuotaSince;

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

    void metQuota(Instant now) {
        if (overQuotaSince == null) {
            overQuotaSince = now;
        }
    }

    void gotPod() {
        overQuotaSince = null;
    }

    @Nullable Instant overQuotaSince() {
        return overQuotaSince;
    }
}

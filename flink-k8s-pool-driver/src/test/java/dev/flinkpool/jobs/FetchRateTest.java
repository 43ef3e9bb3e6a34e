package dev.flinkpool.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class FetchRateTest {
    private static final long MIB = 1 << 20;
    private static final Instant NOW = Instant.EPOCH;

    private final FetchRate rate = new FetchRate(200 * MIB);

    @Test
    void onlyALongFetchReplacesTheAssumedRate() {
        rate.saw(MIB, Duration.ofSeconds(4), NOW);
        rate.saw(0, Duration.ofMinutes(1), NOW);
        assertThat(rate.timeFor(1000 * MIB, NOW)).hasSeconds(10);

        rate.saw(100 * MIB, Duration.ofSeconds(10), NOW);
        assertThat(rate.timeFor(1000 * MIB, NOW)).hasSeconds(100);
    }

    @Test
    void theUsersLimitBoundsAnyRate() {
        rate.saw(10_000 * MIB, Duration.ofSeconds(10), NOW);

        assertThat(rate.timeFor(1000 * MIB, NOW)).hasSeconds(5);
        assertThat(new FetchRate(MIB).timeFor(1000 * MIB, NOW)).hasSeconds(1000);
    }

    @Test
    void aSmallFetchThatStallsTellsNothing() {
        rate.saw(8 * MIB, Duration.ofSeconds(20), NOW);

        assertThat(rate.timeFor(159 * MIB, NOW)).hasSeconds(1);
    }

    @Test
    void aSlowRateLapsesInMinutesUnlessALaterFetchConfirmsIt() {
        Instant later = NOW.plus(Duration.ofMinutes(11));
        rate.saw(100 * MIB, Duration.ofSeconds(100), NOW);
        rate.saw(100 * MIB, Duration.ofSeconds(100), NOW.plusSeconds(1));
        assertThat(rate.timeFor(1000 * MIB, later)).hasSeconds(10);

        rate.saw(100 * MIB, Duration.ofSeconds(50), later);
        assertThat(rate.timeFor(1000 * MIB, later.plus(Duration.ofHours(1)))).hasSeconds(500);
        assertThat(rate.timeFor(1000 * MIB, later.plus(Duration.ofHours(25)))).hasSeconds(10);
    }
}

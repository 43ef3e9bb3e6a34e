package dev.flinkpool.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.LongSummaryStatistics;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BackoffTest {
    private final Backoff backoff = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(10));

    @ParameterizedTest
    @CsvSource({"1, 1000", "2, 2000", "4, 8000", "5, 10000", "2147483647, 10000"})
    void pausesDoubleUpToTheLimitAndSpreadOverTheLastQuarter(int failures, long full) {
        LongSummaryStatistics pauses =
                LongStream.range(0, 1000)
                        .map(seed -> backoff.pause(failures, seed).toMillis())
                        .summaryStatistics();

        assertThat(pauses.getMin()).isBetween(full * 75 / 100, full * 77 / 100);
        assertThat(pauses.getMax()).isBetween(full * 98 / 100, full);
    }
}

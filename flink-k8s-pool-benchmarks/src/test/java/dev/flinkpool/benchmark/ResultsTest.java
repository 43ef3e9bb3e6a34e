package dev.flinkpool.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class ResultsTest {
    private final Results results = new Results();

    @Test
    void dividesMedianByMedian() {
        add(Scenario.FAST, Side.STOCK, 30_000, 8000, 10_000);
        add(Scenario.FAST, Side.POOL, 4000, 500, 1000, 2000);

        assertThat(results.table())
                .contains("| 10.00 (8.00 to 30.00) | 1.50 (0.50 to 4.00) | 0.150 |");
        assertThat(results.typical(Scenario.FAST, Side.STOCK).outage()).hasSeconds(10);
        assertThat(results.typical(Scenario.FAST, Side.POOL).outage()).hasSeconds(2);
    }

    @Test
    void listsAHalfFinishedScenarioButDoesNotCompareIt() {
        add(Scenario.SLOW, Side.STOCK, 61_500);

        assertThat(results.csv()).endsWith("\nslow,stock,61.500,7,1,3.000,62.500\n");
        assertThat(results.table()).doesNotContain(Scenario.SLOW.title);
    }

    private void add(Scenario scenario, Side side, long... outageMillis) {
        for (long millis : outageMillis) {
            Duration outage = Duration.ofMillis(millis);
            results.add(
                    new Drain(
                            scenario,
                            side,
                            Instant.EPOCH,
                            Instant.EPOCH,
                            outage,
                            outage.plusSeconds(1),
                            7,
                            1,
                            Duration.ofSeconds(3)));
        }
    }
}

package dev.flinkpool.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FiguresTest {
    @Test
    void aCellHasTheMedianAndTheRange() {
        assertThat(new Figures(List.of(9, 1, 2, 3), n -> n).cell("%.1f"))
                .isEqualTo("2.5 (1.0 to 9.0)");
        assertThat(new Figures(List.of(9), n -> n).cell("%.0f")).isEqualTo("9");
    }

    @Test
    void aPercentileIsOneOfTheValuesAndNeverRoundsDown() {
        assertThat(upTo(200).percentile(99)).isEqualTo(198);
        assertThat(upTo(50).percentile(99)).isEqualTo(50);
        assertThat(upTo(200).percentile(100)).isEqualTo(200);
    }

    private static Figures upTo(int last) {
        return new Figures(IntStream.rangeClosed(1, last).boxed().toList(), n -> n);
    }
}

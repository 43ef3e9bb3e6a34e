package dev.flinkpool.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.apache.commons.cli.ParseException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArgumentsTest {
    @Test
    void runsEverythingFiveTimesUnlessToldOtherwise() throws ParseException {
        assertThat(Arguments.parse()).isEqualTo(new Arguments(List.of(Scenario.values()), 5));
        assertThat(Arguments.parse("--scenarios", "slow,fast", "--drains=1"))
                .isEqualTo(new Arguments(List.of(Scenario.SLOW, Scenario.FAST), 1));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--drains=0 | Give 1 to 99",
                "--scenarios=fast,quick | has 'quick'. Choose from default,",
                "fast | is not an option"
            })
    void namesWhatIsWrong(String argument, String message) {
        assertThatThrownBy(() -> Arguments.parse(argument)).hasMessageContaining(message);
    }
}

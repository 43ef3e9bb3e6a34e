package dev.flinkpool.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Optional;
import org.junit.jupiter.api.Test;

class LeftOutTest {
    @Test
    void runsATestThatLacksNothing() {
        assertThat(LeftOut.verdict("Example", Optional.empty(), "true").isDisabled()).isFalse();
    }

    @Test
    void namesTheTestAndWhatItLacks() {
        var verdict = LeftOut.verdict("Example", Optional.of("only an example"), null);

        assertThat(verdict.isDisabled()).isTrue();
        assertThat(verdict.getReason()).contains("LEFT OUT: Example: only an example");
    }

    @Test
    void failsInCi() {
        assertThatThrownBy(() -> LeftOut.verdict("Example", Optional.of("no root"), "true"))
                .hasMessageContainingAll("Example", "no root", "CI=true");
    }
}

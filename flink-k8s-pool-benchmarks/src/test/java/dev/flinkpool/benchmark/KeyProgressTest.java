package dev.flinkpool.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class KeyProgressTest {
    private final KeyProgress keys = new KeyProgress();

    @Test
    void aReplayedRowDoesNotEndAKeysWait() {
        keys.see(7, 1, 0, 1000);
        keys.see(7, 2, 0, 1050);

        assertThat(keys.see(7, 2, 0, 3000)).isEmpty();
        assertThat(keys.see(7, 3, 0, 4050)).hasValue(3000);
        assertThat(keys.irregular()).isOne();
    }

    @Test
    void aGapIsIrregularAndTheSlowestKeySetsTheLag() {
        keys.see(1, 1, 900, 1000);
        keys.see(2, 2, 400, 1000);

        assertThat(keys.irregular()).isOne();
        assertThat(keys.lag(1000)).isEqualTo(600);
        assertThat(keys.bids()).isEqualTo(3);
    }
}

package dev.flinkpool.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RescaleTimingTest {
    @ParameterizedTest
    @CsvSource({
        "1, UNDISTURBED, true, true, other, 0, true",
        "0, UNDISTURBED, true, true, other, 99, false",
        "1, SAVEPOINT, true, true, other, 99, false",
        "1, UNDISTURBED, false, true, other, 80, false",
        "1, UNDISTURBED, false, true, other, 81, true",
        "1, UNDISTURBED, true, false, other, 29, false",
        "1, UNDISTURBED, true, false, other, 30, true",
        "1, UNDISTURBED, true, true, target, 80, false",
        "1, UNDISTURBED, true, true, target, 81, true"
    })
    void itWaitsForStateSlotsAndAHandoverUntilTimeIsShort(
            int version,
            Activity activity,
            boolean prepared,
            boolean hasAllSlots,
            String leaver,
            int seconds,
            boolean due) {
        RescaleView rescale =
                RescaleView.builder()
                        .since(Instant.EPOCH)
                        .version(version)
                        .activity(activity)
                        .hasAllSlots(hasAllSlots)
                        .targets(Map.of(PodId.of("target", ""), "address"))
                        .build();

        assertThat(
                        new RescaleTiming(Duration.ofSeconds(100))
                                .isDue(
                                        rescale,
                                        prepared,
                                        Set.of(PodId.of(leaver, "")),
                                        Instant.ofEpochSecond(seconds)))
                .isEqualTo(due);
    }
}

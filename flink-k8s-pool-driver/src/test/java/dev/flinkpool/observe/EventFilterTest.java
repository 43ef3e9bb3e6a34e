package dev.flinkpool.observe;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.plan.Reason;
import java.time.Instant;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EventFilterTest {
    private static final Instant START = Instant.EPOCH;

    private final EventFilter filter = new EventFilter();

    @Test
    void aRepeatPassesOnlyAfterTheQuietTime() {
        Instant later = START.plus(EventFilter.QUIET_TIME);

        assertThat(filter.admits(Reason.SPILL_OVER, "spot is full", START)).isTrue();
        assertThat(filter.admits(Reason.SPILL_OVER, "spot is full", later.minusSeconds(1)))
                .isFalse();
        assertThat(filter.admits(Reason.SPILL_OVER, "spot is full", later)).isTrue();
    }

    @Test
    void aFloodOfOneReasonIsCutAndHidesNoOther() {
        long passed =
                IntStream.range(0, 600)
                        .filter(pod -> filter.admits(Reason.UNSCHEDULABLE, "pod " + pod, START))
                        .count();

        assertThat(passed).isEqualTo(EventFilter.MOST_PER_REASON);
        assertThat(filter.admits(Reason.HANDOVER_STARTED, "pod 1", START)).isTrue();
    }
}

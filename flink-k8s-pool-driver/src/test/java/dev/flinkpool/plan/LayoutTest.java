package dev.flinkpool.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class LayoutTest {
    private static final PodId LEAVER = PodId.of("a", "1");
    private static final PodId STANDBY = PodId.of("b", "2");

    /** A StatefulSet's next pod of the leaver's name. */
    private static final Slot STAYING = Slot.of("00", PodId.of("a", "3"), Set.of("source 0"));

    private static final Slot FIRST = Slot.of("01", LEAVER, Set.of("source 1", "sink 1"));
    private static final Slot SECOND = Slot.of("02", LEAVER, Set.of());

    @Test
    void aStandbyGetsANewSlotForEachOfItsLeaversAndNothingElseMoves() {
        Layout layout = layOut(LEAVER, Successor.of(STANDBY, false));

        assertThat(layout.targets()).containsEntry(STAYING, STAYING).hasSize(3);
        assertThat(layout.arrivingAt(STANDBY))
                .containsOnlyKeys(FIRST, SECOND)
                .allSatisfy((old, target) -> assertThat(target.tasks()).isEqualTo(old.tasks()));
        assertThat(layout.arrivingAt(STANDBY).values())
                .extracting(Slot::id)
                .doesNotHaveDuplicates()
                .allMatch(id -> id.matches("[0-9a-f]{32}"));
    }

    @Test
    void itIsTheSameAtTheCutoverAsDuringTheFetch() {
        assertThat(layOut(LEAVER, Successor.of(STANDBY, true)).targets())
                .isEqualTo(layOut(LEAVER, Successor.of(STANDBY, false)).targets());
    }

    @Test
    void withNoSuccessorItsTasksAreLeftToFlink() {
        assertThat(layOut(LEAVER, Successor.of(Successor.Kind.NONE)).targets())
                .containsOnlyKeys(STAYING);
    }

    @Test
    void slotsOutlastAChangeOfLeaderAndFollowAVolume() {
        Map<Slot, Slot> unchanged = Map.of(STAYING, STAYING, FIRST, FIRST, SECOND, SECOND);

        assertThat(layOut(PodId.JOB_MANAGER, Successor.of(Successor.Kind.NEXT_LEADER)).targets())
                .isEqualTo(unchanged);
        assertThat(layOut(LEAVER, Successor.of(Successor.Kind.SAME_VOLUME)).targets())
                .isEqualTo(unchanged);
    }

    private static Layout layOut(PodId leaver, Successor successor) {
        return new Layout(
                JobMove.of("job", Map.of(leaver, successor), null),
                List.of(STAYING, FIRST, SECOND));
    }
}

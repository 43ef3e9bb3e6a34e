package dev.flinkpool.kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.flinkpool.plan.HandoverPhase;
import dev.flinkpool.plan.MoveReport;
import dev.flinkpool.plan.Occupancy;
import dev.flinkpool.plan.Outcome;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Verdict;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ActivityLogTest {
    private static final String JOB_MANAGER = PodId.JOB_MANAGER.name();

    private final ActivityLog log = new ActivityLog(() -> {});

    @Test
    void itKeepsTheLastTenThatCostSomethingHoweverManyAndLongTheyAre() throws Exception {
        for (int number = 0; number < 100; number++) {
            log.moved(ended("a" + number, Outcome.COMPLETED).build());
            log.moved(ended("b" + number, Outcome.IDLE).build());
            log.moved(move("c" + number).what("x".repeat(100_000)).build());
        }

        assertThat(movesOf(log))
                .filteredOn(StoredMove::hasEnded)
                .map(move -> move.id)
                .hasSize(10)
                .startsWith("a90")
                .endsWith("a99");
        assertThat(log.entries().get(ActivityLog.MOVES)).hasSizeLessThan(20_000);
    }

    @Test
    void bytesGoToTheMoveThatFetchedThem() throws Exception {
        log.moved(ended("1", Outcome.COMPLETED).build());
        log.moved(move("2").build());
        log.fetchedAhead("job", 5);
        log.moved(ended("2", Outcome.COMPLETED).cutAt(Instant.EPOCH.plusSeconds(60)).build());
        log.restored("job", 9, 4L, true);

        assertThat(movesOf(log))
                .extracting("bytesFetchedAhead", "bytesFetchedAfter", "cold")
                .containsExactly(tuple(0L, null, false), tuple(5L, 4L, true));
    }

    @Test
    void theNextLeaderKeepsWhatHasEndedAndTakesTheJobManagersMoveOver() throws Exception {
        log.moved(ended("1", Outcome.COMPLETED).build());
        log.moved(
                move("2")
                        .what(JOB_MANAGER)
                        .phase(HandoverPhase.CUTTING_OVER)
                        .verdict(Verdict.of(Outcome.NO_STANDBY, "no room"))
                        .build());
        ActivityLog next = after(log);

        assertThat(next.lead(pods("next")))
                .get()
                .extracting("id", "outcome", "detail")
                .containsExactly("2", "NO_STANDBY", "no room");
        assertThat(movesOf(next)).allMatch(StoredMove::hasEnded).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({"old, false", "next, true"})
    void aLeaderThatWentWithoutAWordHasMovedOnlyIfItsPodIsGone(String pod, boolean moved) {
        log.lead(pods("old"));
        log.occupancy(Occupancy.of(Map.of("job", "RUNNING"), 1, 2));

        assertThat(after(log).lead(pods(pod)).isPresent()).isEqualTo(moved);
    }

    @Test
    void aDamagedEntryDoesNotStopTheNextMoves() throws Exception {
        log.inherit(Map.of(ActivityLog.MOVES, "[{"), 2);
        log.moved(move("1").build());

        assertThat(movesOf(log)).hasSize(1);
    }

    private static ActivityLog after(ActivityLog last) {
        ActivityLog next = new ActivityLog(() -> {});
        next.inherit(last.entries(), 2);
        return next;
    }

    private static JobManagerPods pods(String name) {
        Pod pod =
                new PodBuilder()
                        .withNewMetadata()
                        .withName(name)
                        .endMetadata()
                        .withNewStatus()
                        .withPhase("Running")
                        .endStatus()
                        .build();
        return new JobManagerPods(null, List.of(pod), "1", null);
    }

    private static List<StoredMove> movesOf(ActivityLog log) throws Exception {
        return StoredMove.allIn(log.entries());
    }

    private static MoveReport.Builder ended(String id, Outcome outcome) {
        return move(id).phase(HandoverPhase.DONE)
                .cutAt(Instant.EPOCH)
                .verdict(Verdict.of(outcome, ""));
    }

    private static MoveReport.Builder move(String id) {
        return MoveReport.builder()
                .id(id)
                .what("pod")
                .why("it is evicted")
                .since(Instant.EPOCH)
                .jobs(Set.of("job"))
                .phase(HandoverPhase.STARTING)
                .waitsFor("a standby runs")
                .deadline(Instant.EPOCH);
    }
}

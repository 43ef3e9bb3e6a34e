package dev.flinkpool.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Times are seconds after the first notice. */
class HandoverPlannerTest {
    private static final Integer COLD = null;

    private final Map<String, CheckpointLog> logs = new HashMap<>();
    private int freshFrom;

    @Test
    void checkpointsAtFirstNoticeAndThenWaitsForTheStandby() {
        LeaverView move = evicted("w", 300, COLD, "a");
        assertThat(step(0, move).checkpoint()).containsExactly("a");

        logs.put("a", CheckpointLog.EMPTY.started());
        assertThat(step(1, move).checkpoint()).isEmpty();

        completed("a", 0, 2);
        assertWaits(step(100, move));
    }

    @Test
    void cutsOverAfterACheckpointThatBeganOnceTheStandbyWasWarm() {
        LeaverView move = evicted("w", 300, 10, "a");
        completed("a", 9, 11);
        assertThat(step(11, move).checkpoint()).containsExactly("a");

        completed("a", 11, 13);
        assertEnds(step(13, move), Outcome.COMPLETED, move);
    }

    @Test
    void waitsForTheCheckpointOfEveryJobOnTheWorker() {
        completed("a", 10, 11);

        HandoverStep step = step(11, evicted("w", 300, 10, "a", "b"));

        assertThat(step.checkpoint()).containsExactly("b");
        assertThat(step.cutOver()).isEmpty();
    }

    @Test
    void keepsTwiceTheFirstCheckpointsTimeForTheLast() {
        LeaverView move = evicted("w", 300, COLD, "a");
        completed("a", 0, 20);
        assertWaits(step(259, move));
        assertThat(step(260, move).checkpoint()).containsExactly("a");

        completed("a", 260, 280);
        assertEnds(step(280, move), Outcome.NO_STANDBY, move);
    }

    @Test
    void startsNoSecondCheckpointThatCannotFinish() {
        LeaverView move = evicted("w", 300, 10, "a");
        completed("a", 0, 180);

        HandoverStep step = step(180, move);

        assertEnds(step, Outcome.COMPLETED, move);
        assertThat(step.detail()).contains("first checkpoint only");
    }

    @Test
    void theEarliestDeadlineEndsTheWaitOfAllEvictedWorkers() {
        LeaverView soon = evicted("soon", 30, 5, "a");
        LeaverView later = evicted("later", 300, 5, "a");
        logs.put("a", CheckpointLog.EMPTY.started());
        assertWaits(step(29, soon, later));

        HandoverStep step = step(30, soon, later);

        assertEnds(step, Outcome.NO_CHECKPOINT, soon, later);
        assertThat(step.detail()).contains("too slow");
    }

    @Test
    void aDeadlineThatHasPassedAlreadyEndsItAtOnce() {
        LeaverView move = evicted("w", -2, COLD, "a");

        assertEnds(step(0, move), Outcome.NO_STANDBY, move);
    }

    @Test
    void pausesEverLongerAfterFailuresAndGivesUpOnlyAtTheDeadline() {
        LeaverView move = evicted("w", 300, 10, "a");
        failed("a", 11);
        assertWaits(step(11, move));
        assertThat(step(12, move).checkpoint()).containsExactly("a");

        List.of(13, 15).forEach(at -> failed("a", at));
        assertWaits(step(17, move));
        assertThat(step(18, move).checkpoint()).containsExactly("a");

        assertEnds(step(300, move), Outcome.NO_CHECKPOINT, move);
        assertThat(step(300, move).detail()).contains("disk full");
    }

    @Test
    void whileOneJobsCheckpointsFailTheOthersStayFresh() {
        completed("b", 11, 12);
        failed("a", 100);

        assertThat(step(101, evicted("w", 300, 10, "a", "b")).checkpoint())
                .containsExactly("a", "b");
    }

    @ParameterizedTest
    @EnumSource(
            mode = EnumSource.Mode.EXCLUDE,
            names = {"UNDISTURBED", "AWAITING_RESTART"})
    void onlyTheDeadlineOverridesWhatTheJobIsDoing(Activity activity) {
        completed("a", 0, 1);
        LeaverView move = evicted("w", 300, 10, "a").during(Map.of("a", activity), false);
        LeaverView voluntary =
                voluntary("w", Exit.Cause.OUTDATED, 10).during(move.activities(), false);

        assertWaits(step(20, move));
        assertWaits(step(299, move));
        assertEnds(step(300, move), Outcome.NO_CHECKPOINT, move);
        assertThat(step(300, move).detail()).isEqualTo("job a was still " + activity.explanation());
        assertWaits(step(20, voluntary));
        assertEnds(step(300, voluntary), Outcome.TIMED_OUT);
    }

    @Test
    void aRestartThatIsDueAnywayIsUsedOnceTheStandbyIsReady() {
        Map<String, Activity> standing = Map.of("a", Activity.AWAITING_RESTART);
        LeaverView ready = evicted("w", 300, 10, "a").during(standing, false);

        assertWaits(step(9, evicted("w", 300, COLD, "a").during(standing, false)));
        assertEnds(step(10, ready), Outcome.COMPLETED, ready);
    }

    @Test
    void aLeaverWhoseSidecarStopsIsHeldOnlyUntilItsJobIsInTrouble() {
        completed("a", 0, 1);
        LeaverView move = evicted("w", 300, COLD, "a");
        LeaverView restarting = move.during(Map.of("a", Activity.RESTARTING), true);

        assertWaits(step(6, move.during(Map.of(), true)));
        assertWaits(step(6, move.during(Map.of("a", Activity.STOPPING), true)));
        assertEnds(step(6, restarting), Outcome.NO_STANDBY, restarting);
    }

    @Test
    void anUnfitLeaverHasOneTryAtACheckpoint() {
        LeaverView move =
                LeaverView.of(
                        "",
                        Exit.of(Exit.Cause.UNFIT, at(0), at(300)),
                        Usage.busy(Map.of("a", JobState.MOVABLE)),
                        at(0),
                        null);
        freshFrom = 6;
        assertThat(step(6, move).checkpoint()).containsExactly("a");

        logs.put("a", CheckpointLog.EMPTY.started());
        assertWaits(step(11, move));
        assertEnds(step(12, move), Outcome.NO_CHECKPOINT, move);

        failed("a", 7);
        assertEnds(step(7, move), Outcome.NO_CHECKPOINT, move);
    }

    @Test
    void workersMoveTogetherOnlyIfAChainOfJobsLinksThem() {
        LeaverView first = evicted("first", 300, COLD, "a");
        LeaverView apart = evicted("apart", 300, COLD, "z");
        LeaverView last = evicted("last", 300, COLD, "b");
        LeaverView link = evicted("link", 300, COLD, "a", "b");

        assertThat(
                        HandoverPlanner.linkedByJobs(
                                List.of(first, apart, last, link),
                                move -> move.usage().jobs().keySet()))
                .containsExactly(List.of(first, link, last), List.of(apart));
    }

    @Test
    void anEvictedWorkerWaitsAMinuteForItsWaveAndTakesTheWarmPart() {
        LeaverView evicted = evicted("evicted", 300, 10, "a");
        LeaverView warm = voluntary("warm", Exit.Cause.WAVE, 12);
        LeaverView cold = voluntary("cold", Exit.Cause.WAVE, COLD);
        completed("a", 0, 1);
        assertWaits(step(69, evicted, warm, cold));

        completed("a", 70, 71);
        assertEnds(step(71, evicted, warm, cold), Outcome.COMPLETED, evicted, warm);
    }

    @Test
    void aWaveStaysBehindIfThereIsNoFreshCheckpoint() {
        LeaverView evicted = evicted("evicted", 30, 10, "a");
        logs.put("a", CheckpointLog.EMPTY.started());

        HandoverStep step = step(30, evicted, voluntary("wave", Exit.Cause.WAVE, 10));

        assertEnds(step, Outcome.NO_CHECKPOINT, evicted);
    }

    @Test
    void aVoluntaryMoveNeverGoesWithoutStandbyAndCheckpoint() {
        assertWaits(step(299, voluntary("w", Exit.Cause.OUTDATED, COLD)));
        assertEnds(step(300, voluntary("w", Exit.Cause.OUTDATED, COLD)), Outcome.TIMED_OUT);

        LeaverView warm = voluntary("w", Exit.Cause.OUTDATED, 10);
        List.of(20, 40, 60).forEach(at -> failed("a", at));
        assertWaits(step(74, warm));
        assertThat(step(75, warm).checkpoint()).containsExactly("a");

        completed("a", 75, 76);
        assertEnds(step(76, warm), Outcome.COMPLETED, warm);
    }

    @Test
    void afterOneJobsFailureAllJobsTakeANewCheckpointTogether() {
        Usage both = Usage.busy(Map.of("a", JobState.MOVABLE, "b", JobState.MOVABLE));
        LeaverView move =
                LeaverView.of("w", Exit.of(Exit.Cause.OUTDATED, at(0), null), both, at(10), null);
        completed("a", 10, 11);
        failed("b", 10);
        assertWaits(step(24, move));
        assertThat(step(25, move).checkpoint()).containsExactly("a", "b");

        completed("b", 27, 28);
        assertThat(step(28, move).cutOver()).isEmpty();
    }

    @Test
    void aCheckpointFromBeforeALongWaitIsTakenAgain() {
        freshFrom = 100;
        completed("a", 11, 12);

        assertThat(step(100, evicted("w", 300, 10, "a")).checkpoint()).containsExactly("a");
        assertThat(step(100, voluntary("w", Exit.Cause.OUTDATED, 10)).checkpoint())
                .containsExactly("a");
    }

    private HandoverStep step(int now, LeaverView... moves) {
        Instant deadline =
                Stream.of(moves)
                        .map(move -> move.exit().deadline())
                        .filter(Objects::nonNull)
                        .min(Instant::compareTo)
                        .orElse(at(300));
        return new HandoverPlanner()
                .next(List.of(moves), logs, deadline, at(Math.min(freshFrom, now)), at(now));
    }

    private void completed(String job, int from, int to) {
        logs.put(job, logs.getOrDefault(job, CheckpointLog.EMPTY).completed(at(from), at(to)));
    }

    private void failed(String job, int now) {
        logs.put(job, logs.getOrDefault(job, CheckpointLog.EMPTY).failed(at(now), "disk full"));
    }

    private static void assertWaits(HandoverStep step) {
        assertThat(step.outcome()).isNull();
        assertThat(step.checkpoint()).isEmpty();
        assertThat(step.cutOver()).isEmpty();
    }

    private static void assertEnds(HandoverStep step, Outcome outcome, LeaverView... going) {
        assertThat(step.outcome()).isEqualTo(outcome);
        assertThat(step.cutOver()).containsExactly(going);
    }

    private static LeaverView evicted(String worker, int deadline, Integer warm, String... jobs) {
        Map<String, JobState> states = new HashMap<>();
        List.of(jobs).forEach(job -> states.put(job, JobState.MOVABLE));
        return LeaverView.of(
                worker,
                Exit.of(Exit.Cause.EVICTED, at(0), at(deadline)),
                Usage.busy(states),
                at(warm),
                null);
    }

    private static LeaverView voluntary(String worker, Exit.Cause cause, Integer warm) {
        return LeaverView.of(
                worker,
                Exit.of(cause, at(0), null),
                Usage.busy(Map.of("a", JobState.MOVABLE)),
                at(warm),
                null);
    }

    private static Instant at(Integer seconds) {
        return seconds == null ? null : Instant.EPOCH.plusSeconds(seconds);
    }
}

package dev.flinkpool.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.model.Pod;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Outcome;
import dev.flinkpool.plan.Reason;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a handover says that it cost. */
class OutcomeScenarioTest extends Scenario {
    private static final String NEW_IMAGE =
            "node-pools=a; node-pool.a.images=flink-main-container:next";

    @Test
    void itEndsWhenTheJobRunsAgainAndTellsThePause() {
        startWithJob(WorkloadKind.REPLICASET, 5);
        job.backOff = 20 * SECOND;

        awaitGone(drainOne());
        assertThat(notices(Reason.HANDOVER_CUT_OVER)).hasSize(1);
        assertThat(outcomes()).isEmpty();
        awaitRest();

        assertThat(outcomes())
                .extracting(Notice::reason)
                .containsExactly(Reason.HANDOVER_COMPLETED);
        assertThat(outcomes().get(0).pause()).isEqualTo(Duration.ofMillis(job.lastOutage()));
        assertThat(outcomes().get(0).text()).contains("the pause was " + job.lastOutage() + " ms");
        assertThat(outcomes().get(0).took().toMillis()).isBetween(START_TIME, START_TIME + SECOND);
    }

    @Test
    void aJobThatFailsForGoodIsNoSuccess() {
        startWithJob(WorkloadKind.REPLICASET, 5);
        job.attemptsLeft = 0;

        awaitGone(drainOne());
        awaitRest();

        assertThat(outcomes())
                .extracting(Notice::reason)
                .containsExactly(Reason.HANDOVER_JOB_FAILED);
        assertThat(outcomes().get(0).text()).contains("job orders then failed for good");
    }

    @Test
    void aJobThatDoesNotComeBackIsNoSuccess() {
        startWithJob(WorkloadKind.REPLICASET, 5, "handover.timeout=1 min");
        job.restoreTime = 10 * MINUTE;

        awaitGone(drainOne());
        time.runFor(2 * MINUTE);

        assertThat(outcomes())
                .extracting(Notice::reason)
                .containsExactly(Reason.HANDOVER_NOT_RESUMED);
        assertThat(outcomes().get(0).pause().toSeconds()).isEqualTo(60);
    }

    @Test
    void aJobThatIsCancelledMeanwhileHasNoPause() {
        startWithJob(WorkloadKind.REPLICASET, 5);
        job.backOff = 20 * SECOND;

        awaitGone(drainOne());
        world.cancel(job);
        awaitRest();

        assertThat(outcomes()).singleElement().extracting(Notice::pause).isNull();
        assertThat(outcomes().get(0).text()).contains("job orders has ended");
    }

    @Test
    void lostShuffleDataIsNoSuccess() {
        startWithJob(WorkloadKind.REPLICASET, 5, "handover.timeout=1 min");
        Pod evicted = podsOf(job).get(0);
        world.leader.flink.workerIn(evicted).holdsShuffleData = true;
        world.cancel(job);
        time.runFor(5 * SECOND);

        world.drain(nodeOf(evicted));

        assertThat(awaitGone(evicted)).isBetween(58 * SECOND, MINUTE);
        assertThat(outcomes())
                .extracting(Notice::reason)
                .containsExactly(Reason.HANDOVER_LOST_SHUFFLE_DATA);
    }

    @Test
    void aVoluntaryMoveWithNoRoomTimesOutAndTriesOnWithTheSameStandbys() {
        startWithJob(WorkloadKind.REPLICASET, 4, "node-pools=a");

        world.setPools(World.settings(NEW_IMAGE).pools());
        time.runFor(11 * MINUTE);
        assertThat(job.restarts).isEmpty();
        List.of(5, 6, 7, 8).forEach(i -> world.nodes.add("node-" + i, "a", 1));
        awaitRest();

        assertThat(outcomes())
                .extracting(Notice::reason)
                .containsExactly(
                        Reason.HANDOVER_TIMED_OUT,
                        Reason.HANDOVER_TIMED_OUT,
                        Reason.HANDOVER_COMPLETED);
        assertThat(admissions()).isEqualTo(8);
    }

    @Test
    void aMoveThatIsNoLongerNeededIsCalledOffOnce() {
        startWithJob(WorkloadKind.REPLICASET, 4, "node-pools=a");

        world.setPools(World.settings(NEW_IMAGE).pools());
        time.runFor(MINUTE);
        world.setPools(World.settings("node-pools=a").pools());
        awaitRest();

        assertThat(outcomes())
                .extracting(Notice::reason)
                .containsExactly(Reason.HANDOVER_CALLED_OFF);
    }

    @Test
    void aLeaverThatDiesHasItsOwnOutcomeAndTheOtherGoesOn() {
        startWithJob(WorkloadKind.REPLICASET, 6);
        List<Pod> evicted = podsOf(job).subList(0, 2);
        evicted.forEach(pod -> world.drain(nodeOf(pod)));
        time.runFor(SECOND);

        world.nodes.exit(evicted.get(0), 137);
        awaitRest();

        assertThat(outcomes()).hasSize(2);
        assertThat(notices(Reason.HOLD_ENDED_EARLY))
                .singleElement()
                .asString()
                .contains(evicted.get(0).name)
                .doesNotContain(evicted.get(1).name);
    }

    @Test
    void aLeaderThatStopsSaysWhatItLeavesOpen() {
        startWithJob(WorkloadKind.REPLICASET, 4);
        drainOne();
        time.runFor(SECOND);

        world.leader.engine.stop();

        assertThat(outcomes())
                .extracting(Notice::reason)
                .containsExactly(Reason.HANDOVER_INTERRUPTED);
    }

    private List<Notice> outcomes() {
        List<Reason> reasons = Arrays.stream(Outcome.values()).map(Outcome::reason).toList();
        return world.notices.stream().filter(notice -> reasons.contains(notice.reason())).toList();
    }
}

package dev.flinkpool.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.model.Pod;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.LeaderExit;
import dev.flinkpool.plan.Reason;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.apache.flink.kubernetes.pool.LeaderTransfer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The JobManager is evicted, with 27 s until its deadline. */
class LeaderScenarioTest extends Scenario {
    private static final long WINDOW = 27 * SECOND;

    private Instant evictedAt;

    @Test
    void itLeadsUntilItsSuccessorIsUpWhoThenReportsTheOneOutcome() {
        startWithJob(WorkloadKind.REPLICASET, 5);
        List<String> before = uidsOf(podsOf(job));
        evictTheLeader("");
        time.runFor(10 * SECOND);
        assertThat(world.leader.flink.transfer).isNull();

        successorIsUp();
        assertThat(changeLeader()).isLessThan(SECOND);
        time.runFor(10 * SECOND);
        assertThat(world.leaderProtection.reason()).contains("moved recently");
        awaitRest();

        assertThat(job.lastRestart().replayed()).isLessThan(job.checkpointTime + 100);
        assertThat(uidsOf(podsOf(job))).isEqualTo(before);
        assertThat(notices(Reason.HANDOVER_COMPLETED))
                .singleElement()
                .asString()
                .startsWith("Handed over the JobManager after");
    }

    @EveryKind
    void aTaskManagerOfTheSameNodeGoesInTheSamePause(WorkloadKind kind) {
        startWithJob(kind, 5);
        Pod evicted = drainOne();
        evictTheLeader("");
        time.runFor(3 * START_TIME);
        assertThat(job.restarts).as("though the standby is ready").isEmpty();

        successorIsUp();
        changeLeader();
        awaitRest();

        assertThat(job.restarts).hasSize(1);
        assertThat(admissions()).isEqualTo(5);
        assertThat(notices(Reason.HANDOVER_COMPLETED))
                .singleElement()
                .asString()
                .contains("the JobManager, " + evicted.name);
    }

    @EveryKind
    void aTaskManagerWithNoStandbyYetStaysHeldUnderTheNextLeader(WorkloadKind kind) {
        startWithJob(kind, 4);
        Pod evicted = drainOne();
        evictTheLeader("");
        successorIsUp();

        assertThat(changeLeader()).isBetween(WINDOW - 6 * SECOND, WINDOW);
        time.runFor(MINUTE);
        assertThat(job.running).isTrue();
        assertThat(uidsOf(podsOf(job))).contains(evicted.uid);
        world.nodes.add("node-5", world.pools.get(0).name(), 1);
        awaitRest();

        assertThat(admissions()).isEqualTo(5);
        assertThat(job.lastRestart().replayed()).isLessThan(job.checkpointTime + 100);
        assertThat(notices(Reason.HANDOVER_COMPLETED)).hasSize(2);
    }

    @Test
    void aTaskManagerThatIsDueSoonerGoesByItself() {
        startWithJob(WorkloadKind.REPLICASET, 5);
        evictTheLeader("");
        time.runFor(SECOND);
        Pod evicted = podsOf(job).get(0);

        world.evict(evicted, 15 * SECOND);

        assertThat(awaitGone(evicted)).isLessThan(START_TIME + 3 * SECOND);
        assertThat(world.leader.flink.transfer).isNull();
    }

    @Test
    void aPendingStandbyAvoidsNoNodeForGoodUnderTheNextLeader() {
        startWithJob(WorkloadKind.REPLICASET, 4);
        world.nodes.add("node-5", world.pools.get(0).name(), 1);
        world.block(Set.of("node-5"));
        drainOne();
        evictTheLeader("");
        successorIsUp();
        changeLeader();
        time.runFor(10 * SECOND);

        world.block(Set.of());
        awaitRest();

        assertThat(notices(Reason.HANDOVER_NO_STANDBY)).isEmpty();
    }

    @Test
    void aSuccessorThatIsStillLoadingClassesIsWaitedForAndCountsAsOne() {
        startWithJob(WorkloadKind.REPLICASET, 5);
        evictTheLeader("");
        tell(time.instant(), null, "");

        assertThat(changeLeader()).isBetween(WINDOW - 6 * SECOND, WINDOW);
        awaitRest();

        assertThat(notices(Reason.HANDOVER_COMPLETED)).hasSize(1);
        assertThat(notices(Reason.HANDOVER_NO_STANDBY)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "'', 21000, 27000, no other JobManager started in time",
        "a quota, 0, 1000, a quota"
    })
    void withNoSuccessorItTakesACheckpointAndSaysWhy(
            String whyNone, long least, long most, String report) {
        startWithJob(WorkloadKind.REPLICASET, 5);
        evictTheLeader(whyNone);

        assertThat(changeLeader()).isBetween(least, most);
        awaitRest();

        assertThat(job.lastRestart().replayed()).isLessThan(job.checkpointTime + 100);
        assertThat(notices(Reason.HANDOVER_NO_STANDBY)).singleElement().asString().contains(report);
        assertThat(notices(Reason.HANDOVER_COMPLETED)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "auto, MOVABLE, false, can be handed over",
        "auto, BATCH, true, a batch job",
        "auto, NO_CHECKPOINTING, true, checkpointing off",
        "block, MOVABLE, true, policy is block",
        "allow, BATCH, false, policy is allow"
    })
    void itsPodFollowsTheEvictionPolicy(
            String policy, JobState nature, boolean protect, String reason) {
        startWithJob(WorkloadKind.REPLICASET, 6, "eviction.policy=" + policy);
        submit("second", 1).nature = nature;

        time.runFor(MINUTE);

        assertThat(world.leaderProtection.protect()).isEqualTo(protect);
        assertThat(world.leaderProtection.reason()).contains(reason);
    }

    private void evictTheLeader(String whyNoSuccessor) {
        evictedAt = time.instant();
        tell(null, null, whyNoSuccessor);
    }

    private void successorIsUp() {
        world.leader.flink.hasSuccessor = true;
        tell(time.instant(), time.instant(), "");
    }

    private void tell(Instant successorSince, Instant preparedSince, String whyNone) {
        world.leader.engine.leaderStops(
                LeaderExit.of(
                        evictedAt,
                        evictedAt.plusMillis(WINDOW),
                        successorSince,
                        preparedSince,
                        whyNone,
                        false,
                        false));
    }

    /** Returns how long the leader took to resign. */
    private long changeLeader() {
        ModelFlink old = world.leader.flink;
        long took = await("the resignation", () -> old.transfer != null);
        LeaderTransfer transfer = old.transfer;
        world.killJobManager();
        world.startJobManager();
        if (old.hasSuccessor) {
            world.leader.engine.inherit(transfer);
        }
        return took;
    }
}

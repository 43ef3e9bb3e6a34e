package dev.flinkpool.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.model.Nodes;
import dev.flinkpool.model.Pod;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.Reason;
import org.junit.jupiter.api.Test;

/** Workers that must go with no polite drain, and drains that waiting cannot help. */
class NoticeScenarioTest extends Scenario {
    @EveryKind
    void aSpotNoticeLiftsProtectionAndHandsOverWithNoEviction(WorkloadKind kind) {
        startWithJob(kind, 5, "eviction.policy=block");
        Pod doomed = podsOf(job).get(0);

        world.giveNotice(nodeOf(doomed), 2 * MINUTE);
        time.runFor(SECOND);

        assertThat(podsOf(job))
                .filteredOn(pod -> !pod.protection.orElseThrow().protect())
                .extracting(pod -> pod.uid)
                .containsExactly(doomed.uid);
        assertThat(awaitGone(doomed)).isLessThan(START_TIME + SECOND);
        awaitRest();
        assertThat(notices(Reason.HANDOVER_COMPLETED)).hasSize(1);
        assertThat(job.restarts).hasSize(1);
    }

    @EveryKind
    void withNoRoomTheLastCheckpointComesJustInTime(WorkloadKind kind) {
        startWithJob(kind, 4);
        Pod doomed = podsOf(job).get(0);

        world.giveNotice(nodeOf(doomed), 30 * SECOND);

        assertThat(awaitGone(doomed)).isBetween(20 * SECOND, 28 * SECOND);
        assertThat(job.lastRestart().replayed()).isLessThan(job.checkpointTime + 50);
    }

    @Test
    void aSpotMachineThatEndsUnannouncedLeavesLittleToReplay() {
        startWithJob(WorkloadKind.REPLICASET, 4);
        nodeOf(podsOf(job).get(0)).spot = true;

        drainOne();
        time.runFor(2 * MINUTE);

        assertThat(job.restarts).isEmpty();
        assertThat(job.checkpointsAsked).hasSizeBetween(11, 13);
    }

    @Test
    void aDeletedNodeEndsOnlyTheProtectionThatGuardsNoWork() {
        startWithJob(WorkloadKind.REPLICASET, 6);
        awaitGone(drainOne());
        time.runFor(MINUTE);
        Pod pod = podsOf(job).get(0);
        assertThat(pod.protection.orElseThrow().protect()).isTrue();

        nodeOf(pod).deleted = true;
        world.leader.refresh();
        time.runFor(SECOND);
        assertThat(world.api.pods.latest(pod).protection.orElseThrow().protect()).isFalse();

        job.nature = JobState.NO_CHECKPOINTING;
        time.runFor(10 * MINUTE);
        assertThat(world.api.pods.latest(pod).protection.orElseThrow().protect()).isTrue();
        assertThat(job.restarts).hasSize(1);
    }

    @Test
    void anEvictionAfterTheNoticeDoesNotPutTheDeadlineOff() {
        startWithJob(WorkloadKind.REPLICASET, 4);
        Pod doomed = podsOf(job).get(0);
        world.giveNotice(nodeOf(doomed), 30 * SECOND);
        time.runFor(10 * SECOND);

        world.drain(nodeOf(doomed));

        assertThat(awaitGone(doomed)).isLessThan(18 * SECOND);
    }

    @Test
    void aNoticeAfterTheEvictionCountsFromItsOwnStart() {
        startWithJob(WorkloadKind.REPLICASET, 4);
        Pod doomed = drainOne();
        time.runFor(MINUTE);

        world.giveNotice(nodeOf(doomed), 30 * SECOND);

        assertThat(awaitGone(doomed)).isBetween(20 * SECOND, 28 * SECOND);
        assertThat(job.lastRestart().replayed()).isLessThan(job.checkpointTime + 50);
    }

    @Test
    void aWorkerWithAVolumeTakesItAlong() {
        startWithJob(WorkloadKind.STATEFULSET, 5, "volume.size=1Gi");
        Pod doomed = podsOf(job).get(0);

        world.giveNotice(nodeOf(doomed), 2 * MINUTE);
        awaitGone(doomed);
        awaitRest();

        assertThat(world.api.pods.get(doomed.name).disk).isEqualTo(doomed.disk);
        assertThat(notices(Reason.HANDOVER_COMPLETED)).hasSize(1);
    }

    @Test
    void aVolumesMoveWhoseNoticeIsWithdrawnGoesOnOnlyWithAStandby() {
        startWithJob(WorkloadKind.STATEFULSET, 4, "volume.size=1Gi", "node-pools=a");
        job.checkpointTime = 8 * SECOND;
        Nodes.Node doomed = nodeOf(podsOf(job).get(0));
        world.giveNotice(doomed, 2 * MINUTE);
        time.runFor(SECOND);

        doomed.notice = 0;
        world.leader.refresh();
        world.setPools(World.settings("node-pools=b").pools());
        time.runFor(MINUTE);

        assertThat(job.restarts).isEmpty();
        assertThat(world.status.pools().get(0).pending()).isEqualTo(4);
    }

    @EveryKind
    void aStopWithNoDeletionGetsACheckpointAndNoLongHold(WorkloadKind kind) {
        startWithJob(kind, 5);
        Pod stopped = podsOf(job).get(0);

        world.stopInPlace(stopped);
        time.runFor(100);
        assertThat(job.checkpointsAsked).hasSize(1);

        assertThat(await("the hold's end", () -> !world.leader.engine.holds(stopped.uid)))
                .isLessThan(3500);
        assertThat(job.lastRestart().replayed()).isLessThan(job.checkpointTime + 50);
        awaitRest();
        assertThat(admissions()).isEqualTo(5);
    }

    @Test
    void aStopThatTurnsOutToBeAnEvictionIsAFullHandover() {
        startWithJob(WorkloadKind.REPLICASET, 4);
        Pod evicted = podsOf(job).get(0);
        world.leader.engine.stopping(evicted.uid);
        time.runFor(SECOND);

        world.drain(nodeOf(evicted));
        time.runFor(MINUTE);
        assertThat(world.leader.engine.holds(evicted.uid)).isTrue();
        world.nodes.add("new", evicted.pool, 1);
        awaitRest();

        assertThat(notices(Reason.HANDOVER_COMPLETED)).hasSize(1);
    }

    @EveryKind
    void aFullQuotaDoesNotHoldTheDrain(WorkloadKind kind) {
        startWithJob(kind, 5);
        world.conditions.quota = 4;

        assertThat(awaitGone(drainOne())).isLessThan(20 * SECOND);
        await("the outcome", () -> !notices(Reason.HANDOVER_NO_STANDBY).isEmpty());

        assertThat(job.running).isTrue();
        assertThat(job.lastRestart().replayed()).isLessThan(job.checkpointTime + 50);
        assertThat(notices(Reason.HANDOVER_NO_STANDBY))
                .singleElement()
                .asString()
                .contains("quota");
    }

    @Test
    void aBatchJobThatFinishesInTimeLosesNothing() {
        startWithJob(WorkloadKind.REPLICASET, 5);
        job.nature = JobState.BATCH;
        Pod evicted = drainOne();

        time.runFor(28 * SECOND);
        assertThat(job.restarts).isEmpty();
        world.cancel(job);

        assertThat(awaitGone(evicted)).isLessThan(2 * SECOND);
        assertThat(notices(Reason.IDLE_WORKER_LEFT)).hasSize(1);
    }

    @Test
    void onceItsStandbyIsUpAHeldBatchWorkerTakesNoNewTasks() {
        start(WorkloadKind.REPLICASET, 2);
        world.slotsPerWorker = 2;
        job = run("orders", 1);
        job.nature = JobState.BATCH;
        Pod evicted = drainOne();
        time.runFor(START_TIME + SECOND);

        Job next = run("next", 1);

        assertThat(uidsOf(podsOf(next))).hasSize(1).doesNotContain(evicted.uid);
        assertThat(admissions()).as("the standby serves it").isEqualTo(2);
        assertThat(job.restarts).isEmpty();
    }

    @Test
    void aWithdrawnNoticeLeavesAStandbyThatHasWorkAlone() {
        start(WorkloadKind.REPLICASET, 2);
        job = run("orders", 1);
        job.nature = JobState.BATCH;
        Nodes.Node doomed = nodeOf(podsOf(job).get(0));
        world.giveNotice(doomed, 2 * MINUTE);
        time.runFor(START_TIME + SECOND);
        Job next = run("next", 1);

        doomed.notice = 0;
        world.leader.refresh();
        awaitRest();

        assertThat(notices(Reason.HANDOVER_CALLED_OFF)).hasSize(1);
        assertThat(next.restarts).isEmpty();
        assertThat(job.restarts).isEmpty();
    }

    @Test
    void aBatchJobThatDoesNotIsCutOverAtTheDeadline() {
        startWithJob(WorkloadKind.REPLICASET, 5, "handover.timeout=1 min");
        job.nature = JobState.BATCH;

        assertThat(awaitGone(drainOne())).isBetween(58 * SECOND, MINUTE);
        awaitRest();

        assertThat(job.lastOutage()).isLessThan(JobMasters.RESTART_TIME + 200);
        assertThat(notices(Reason.HANDOVER_NO_CHECKPOINT)).hasSize(1);
    }
}

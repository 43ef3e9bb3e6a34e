package dev.flinkpool.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.model.Delay;
import dev.flinkpool.model.Pod;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.Reason;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HandoverScenarioTest extends Scenario {
    /** A restart with nothing to wait for but Flink's own back-off. */
    private static final long SHORT_OUTAGE = JobMasters.RESTART_TIME + 200;

    @EveryKind
    void aDrainCostsOneShortRestartFromAFreshCheckpoint(WorkloadKind kind) {
        startWithJob(kind, 5);

        long drainTime = awaitGone(drainOne());
        awaitRest();

        assertThat(job.restarts).hasSize(1);
        assertThat(job.lastOutage()).isLessThan(SHORT_OUTAGE);
        assertThat(job.lastRestart().replayed()).isLessThan(job.checkpointTime + 50);
        assertThat(drainTime).isBetween(START_TIME, START_TIME + 2 * SECOND);
        assertThat(admissions()).isEqualTo(5);
        assertThat(notices(Reason.HANDOVER_COMPLETED)).hasSize(1);
    }

    @EveryKind
    void withHandoverOffTheJobWaitsForANewWorker(WorkloadKind kind) {
        startWithJob(kind, 5, "handover.enabled=false");

        awaitGone(drainOne());
        awaitRest();

        assertThat(job.checkpointsAsked).isEmpty();
        assertThat(job.lastOutage()).isGreaterThan(START_TIME);
    }

    @EveryKind
    void theJobRunsOnWhileTheReplacementWaitsForANode(WorkloadKind kind) {
        startWithJob(kind, 4);
        Pod evicted = drainOne();

        time.runFor(90 * SECOND);
        assertThat(job.restarts).isEmpty();
        world.nodes.add("new", evicted.pool, 1);
        awaitRest();

        assertThat(job.restarts).hasSize(1);
        assertThat(job.lastOutage()).isLessThan(SHORT_OUTAGE);
        assertThat(notices(Reason.HANDOVER_WAITING))
                .satisfiesExactly(
                        first -> assertThat(first.toString()).contains("the standbys", "s left"),
                        second -> assertThat(second.toString()).contains("a checkpoint"));
    }

    @EveryKind
    void aMachineThatVanishesEarlyLosesOnlyTheWorkSinceTheNotice(WorkloadKind kind) {
        startWithJob(kind, 5);
        Pod evicted = drainOne();

        time.runFor(2 * SECOND);
        world.nodes.exit(evicted, 137);
        awaitRest();

        assertThat(job.lastRestart().replayed()).isLessThanOrEqualTo(2 * SECOND);
        assertThat(notices(Reason.HOLD_ENDED_EARLY)).hasSize(1);
        assertThat(admissions()).as("the standby is the replacement").isEqualTo(5);
    }

    @EveryKind
    void workersEvictedTogetherMoveTogether(WorkloadKind kind) {
        startWithJob(kind, 7);
        world.mayReadNodes = false;

        for (Pod pod : podsOf(job).subList(0, 3)) {
            world.drain(nodeOf(pod));
            time.runFor(2 * SECOND);
        }
        awaitRest();

        assertThat(job.restarts).hasSize(1);
        assertThat(job.lastOutage()).isLessThan(SHORT_OUTAGE);
    }

    @EveryKind
    void anotherJobIsNotTouched(WorkloadKind kind) {
        startWithJob(kind, 7);
        Job other = run("other", 2);

        awaitGone(drainOne());
        awaitRest();

        assertThat(other.restarts).isEmpty();
        assertThat(other.checkpointsAsked).isEmpty();
    }

    @EveryKind
    void anIdleWorkerLeavesAtOnceWithNoStandby(WorkloadKind kind) {
        start(kind, 5);
        world.idleTimeout = 10 * MINUTE;
        job = run("orders", 1);
        Pod idle = podsOf(job).get(0);
        world.cancel(job);
        time.runFor(SECOND);

        world.drain(nodeOf(idle));

        assertThat(awaitGone(idle)).isLessThan(1500);
        assertThat(admissions()).isEqualTo(1);
        assertThat(notices(Reason.IDLE_WORKER_LEFT)).hasSize(1);
    }

    @EveryKind
    void withNoRoomItCheckpointsAndFailsOverByTheDeadline(WorkloadKind kind) {
        startWithJob(kind, 4, "handover.timeout=2 min");
        Pod evicted = drainOne();

        assertThat(awaitGone(evicted)).isBetween(100 * SECOND, 2 * MINUTE);
        assertThat(job.lastRestart().replayed()).isLessThan(job.checkpointTime + 50);
        assertThat(notices(Reason.HANDOVER_CUT_OVER))
                .singleElement()
                .asString()
                .contains("no standby");

        world.nodes.add("new", evicted.pool, 1);
        awaitRest();
        assertThat(notices(Reason.HANDOVER_NO_STANDBY)).hasSize(1);
        assertThat(job.restarts).hasSize(1);
    }

    @EveryKind
    void aFailingCheckpointIsTriedUntilTheDeadlineAndNamed(WorkloadKind kind) {
        startWithJob(kind, 5);
        job.checkpointsFail = true;

        assertThat(awaitGone(drainOne())).isBetween(295 * SECOND, 300 * SECOND);
        awaitRest();

        assertThat(notices(Reason.HANDOVER_NO_CHECKPOINT))
                .singleElement()
                .asString()
                .contains("orders", "declined");
        assertThat(job.lastOutage()).isLessThan(SHORT_OUTAGE);
    }

    @Test
    void aJobWithoutCheckpointsStillGetsAWarmStandby() {
        startWithJob(WorkloadKind.REPLICASET, 5);
        job.nature = JobState.NO_CHECKPOINTING;

        assertThat(awaitGone(drainOne())).isLessThan(START_TIME + 2 * SECOND);
        awaitRest();

        assertThat(notices(Reason.HANDOVER_NO_CHECKPOINT))
                .singleElement()
                .asString()
                .contains("takes no checkpoints");
    }

    @ParameterizedTest(name = "{0}, grace {1} s, checkpoint {2} s, start {3} s")
    @CsvSource({
        "REPLICASET,   30,   1,  5,   2, HANDOVER_COMPLETED",
        "STATEFULSET,  30,   1,  5,   2, HANDOVER_COMPLETED",
        "REPLICASET,   30,   1, 60,   2, HANDOVER_NO_STANDBY",
        "REPLICASET,   30, 180,  5, 999, HANDOVER_NO_CHECKPOINT",
        "STATEFULSET,  30, 180,  5, 999, HANDOVER_NO_CHECKPOINT",
        "REPLICASET,  330, 180,  5, 181, HANDOVER_COMPLETED",
        "REPLICASET,  330,  60,  5,  61, HANDOVER_COMPLETED",
        "REPLICASET,    1,   1,  5, 999, HANDOVER_NO_STANDBY",
        "REPLICASET,    0,   1,  5, 999, WORKER_DIED",
        "STATEFULSET,   0,   1,  5, 999, WORKER_DIED"
    })
    void itCheckpointsIfThatFitsAndNeverOutstaysTheGrace(
            WorkloadKind kind,
            int grace,
            int checkpoint,
            int start,
            int mostReplayed,
            Reason outcome) {
        startWithJob(kind, 5);
        job.checkpointTime = checkpoint * SECOND;
        world.conditions.boot = Delay.of((start - 1) * 1000);
        Pod evicted = podsOf(job).get(0);
        long due = time.now() + grace * SECOND;

        world.evict(evicted, grace * SECOND);
        awaitGone(evicted);
        awaitRest();

        assertThat(world.leader.flink.terminations).hasSize(1);
        assertThat(world.leader.flink.terminations.get(0).at()).isLessThan(due + 50);
        assertThat(job.restarts).hasSize(1);
        assertThat(job.lastRestart().replayed()).isLessThan(mostReplayed * SECOND);
        assertThat(notices(outcome)).hasSize(1);
        assertThat(admissions()).isEqualTo(5);
    }

    @ParameterizedTest(name = "{0}, after {1} ms")
    @CsvSource({
        "REPLICASET, 15", "REPLICASET, 300", "REPLICASET, 3000", "REPLICASET, 5300",
        "REPLICASET, 5580", "REPLICASET, 6000", "STATEFULSET, 15", "STATEFULSET, 300",
        "STATEFULSET, 3000", "STATEFULSET, 5300", "STATEFULSET, 5580", "STATEFULSET, 6000"
    })
    void aFailoverInAnyPhaseLeavesNoStandbyAndNoHeldPod(WorkloadKind kind, long phase) {
        startWithJob(kind, 6);
        Pod evicted = drainOne();
        time.runFor(phase);

        failOver(100);

        assertThat(awaitGone(evicted)).isLessThan(2 * SECOND);
        awaitRest();
        assertThat(world.api.pods.where(pod -> !pod.gated)).hasSize(4);
    }

    @EveryKind
    void aDrainCompletesWhileAllWorkersCrashAtStart(WorkloadKind kind) {
        start(kind, 8);
        world.conditions.bootCrashes = 1;
        job = submit("orders", 4);
        time.runFor(MINUTE);
        await("a pod on the node", () -> !world.nodes.podsOn(world.nodes.get("node-1")).isEmpty());
        Pod evicted = world.nodes.podsOn(world.nodes.get("node-1")).get(0);

        world.drain(nodeOf(evicted));

        assertThat(awaitGone(evicted)).isLessThan(2 * SECOND);
        world.conditions.heal();
        awaitRest();
    }

    @EveryKind
    void aDrainCompletesWhileTheJobManagerIsDown(WorkloadKind kind) {
        startWithJob(kind, 5);
        Pod evicted = podsOf(job).get(0);
        world.killJobManager();

        world.drain(nodeOf(evicted));

        assertThat(awaitGone(evicted)).isLessThan(3 * SECOND);
        world.startJobManager();
        awaitRest();
        assertThat(admissions()).isEqualTo(5);
    }

    @EveryKind
    void aDrainThatTakesTheJobManagerTooCompletes(WorkloadKind kind) {
        startWithJob(kind, 6);
        Pod evicted = drainOne();
        time.runFor(200);

        world.killJobManager();

        assertThat(awaitGone(evicted)).isLessThan(3 * SECOND);
        world.startJobManager();
        awaitRest();
        assertThat(job.restarts).hasSize(1);
    }

    @Test
    void aBudgetOfOneUnavailablePodLetsEveryNodeBeDrained() {
        startWithJob(WorkloadKind.REPLICASET, 8);
        world.mayReadNodes = false;
        List<Pod> before = podsOf(job);
        String workload = before.get(0).workload;

        for (Pod pod : before) {
            long wait =
                    await(
                            "the budget to allow an eviction",
                            () ->
                                    world.api.pods.where(p -> p.ready && p.isActive()).size()
                                            >= world.api.workloads.get(workload).replicas);
            assertThat(wait).isLessThan(START_TIME);
            world.drain(nodeOf(pod));
        }
        awaitRest();

        assertThat(uidsOf(podsOf(job))).doesNotContainAnyElementsOf(uidsOf(before));
    }
}

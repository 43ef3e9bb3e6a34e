package dev.flinkpool.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.model.Delay;
import dev.flinkpool.model.Pod;
import dev.flinkpool.plan.Reason;
import org.junit.jupiter.api.Test;

/** When a pod that Flink does not have yet is kept, and when it is given up. */
class StartScenarioTest extends Scenario {
    @EveryKind
    void aPodThatWaitedLongForItsNodeGetsTheWholeStartTimeoutThere(WorkloadKind kind) {
        start(kind, 0);
        job = submit("orders", 1);
        Pod pending = pendingPod();
        time.runFor(8 * MINUTE);

        world.nodes.add("new", pending.pool, 1);
        awaitRest();

        assertThat(uidsOf(podsOf(job))).containsExactly(pending.uid);
    }

    @Test
    void aPodThatNeverBootsOnItsNodeIsStillGivenUp() {
        start(WorkloadKind.REPLICASET, 0);
        world.conditions.containerStart = Delay.of(3_600_000);
        submit("orders", 1);
        Pod pending = pendingPod();
        time.runFor(8 * MINUTE);

        world.nodes.add("new", pending.pool, 1);

        assertThat(awaitGone(pending)).isBetween(5 * MINUTE, 5 * MINUTE + 2 * SECOND);
    }

    @Test
    void aPodThatHasJustGotItsNodeDoesNotSpillOver() {
        start(WorkloadKind.REPLICASET, 0, "node-pools=a,b", "spill-over-timeout=1 min");
        world.conditions.containerStart = Delay.of(20_000);
        job = submit("orders", 1);
        Pod pending = pendingPod();
        time.runFor(50 * SECOND);

        world.nodes.add("new", pending.pool, 1);
        awaitRest();

        assertThat(uidsOf(podsOf(job))).containsExactly(pending.uid);
    }

    @Test
    void aPodThatHasJustGotItsNodeKeepsItsClaim() {
        start(WorkloadKind.STATEFULSET, 0, "volume.size=1Gi", "volume.timeout=1 min");
        world.conditions.containerStart = Delay.of(20_000);
        job = submit("orders", 1);
        Pod pending = pendingPod();
        time.runFor(50 * SECOND);

        world.nodes.add("new", pending.pool, 1);
        awaitRest();

        assertThat(notices(Reason.VOLUME_GIVEN_UP)).isEmpty();
    }

    @EveryKind
    void aPendingStandbyOutlastsTheRemovalOfADrainingNode(WorkloadKind kind) {
        Pod standby = standbyThatAvoidsTheOnlyFreeNode(kind);

        world.remove(world.nodes.get("node-5"));
        time.runFor(30 * SECOND);

        assertThat(pendingPod().uid).isEqualTo(standby.uid);
    }

    @EveryKind
    void aPendingStandbyIsMadeAgainForANodeThatStaysAfterAll(WorkloadKind kind) {
        standbyThatAvoidsTheOnlyFreeNode(kind);

        world.setCandidate(world.nodes.get("node-5"), false);
        awaitRest();

        assertThat(notices(Reason.HANDOVER_COMPLETED)).hasSize(1);
    }

    @Test
    void theStandbyOfALeaverThatDiesOutlastsTheJobsBackOff() {
        String pools = "node-pools=a,b; node-pool.a.max=";
        startWithJob(WorkloadKind.STATEFULSET, 4, "volume.size=1Gi", pools + 4);
        job.backOff = 40 * SECOND;
        world.setPools(World.settings(pools + 3).pools());
        Pod standby = pendingPod();

        world.powerOff(nodeOf(podsOf(job).get(0)));
        time.runFor(30 * SECOND);
        world.nodes.add("new", "b", 1);
        await("the job", () -> job.running);

        assertThat(uidsOf(podsOf(job))).contains(standby.uid);
    }

    private Pod standbyThatAvoidsTheOnlyFreeNode(WorkloadKind kind) {
        startWithJob(kind, 5);
        world.setCandidate(world.nodes.get("node-5"), true);
        drainOne();
        time.runFor(5 * SECOND);
        assertThat(pendingPod().avoidedNodes).contains("node-5");
        return pendingPod();
    }
}

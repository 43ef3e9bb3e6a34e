package dev.flinkpool.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.model.Nodes.Node;
import dev.flinkpool.model.Pod;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.Reason;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Moves that the driver makes of its own accord: in a wave, or for a changed pool. */
class WaveScenarioTest extends Scenario {
    private static final String NEW_IMAGE =
            "node-pools=a; node-pool.a.images=flink-main-container:next";

    @EveryKind
    void threeCordonedNodesDrainedInTurnCostOneRestart(WorkloadKind kind) {
        startWithJob(kind, 7);

        cordonThreeAndDrainInTurn();

        assertThat(job.restarts).hasSize(1);
        assertThat(admissions()).isEqualTo(7);
    }

    @EveryKind
    void withoutTheRightToReadNodesEachDrainCostsARestart(WorkloadKind kind) {
        startWithJob(kind, 7);
        world.mayReadNodes = false;

        cordonThreeAndDrainInTurn();

        assertThat(job.restarts).hasSize(3);
    }

    @EveryKind
    void aCordonAloneMovesNothing(WorkloadKind kind) {
        startWithJob(kind, 8);

        podsOf(job).forEach(pod -> world.setCordoned(nodeOf(pod), true));
        time.runFor(10 * MINUTE);

        assertThat(job.restarts).isEmpty();
        assertThat(admissions()).isEqualTo(4);
    }

    @EveryKind
    void aWaveLeavesAnotherJobsWorkerOnItsCordonedNode(WorkloadKind kind) {
        startWithJob(kind, 8);
        Job other = run("other", 1);
        world.setCordoned(nodeOf(podsOf(other).get(0)), true);

        awaitGone(drainOne());
        awaitRest();

        assertThat(other.restarts).isEmpty();
        assertThat(admissions()).isEqualTo(6);
    }

    @EveryKind
    void aWaveLeavesAWorkerThatItSharesWithAnotherJob(WorkloadKind kind) {
        start(kind, 5);
        world.slotsPerWorker = 2;
        job = run("orders", 3);
        Job other = run("other", 1);
        Pod shared = podsOf(other).get(0);
        Pod own = podsOf(job).stream().filter(pod -> !pod.uid.equals(shared.uid)).findAny().get();
        assertThat(uidsOf(podsOf(job))).contains(shared.uid);
        world.setCordoned(nodeOf(shared), true);

        world.drain(nodeOf(own));
        awaitGone(own);
        awaitRest();

        assertThat(job.restarts).hasSize(1);
        assertThat(other.restarts).isEmpty();
    }

    @EveryKind
    void aStandbyNamesNoNodeWhereCordonsKeepItAway(WorkloadKind kind) {
        startWithJob(kind, 6);
        world.setCordoned(world.nodes.get("node-5"), true);

        drainOne();
        awaitRest();

        assertThat(world.nodes.podsOn(world.nodes.get("node-6")))
                .singleElement()
                .extracting(standby -> standby.avoidedNodes)
                .isEqualTo(Set.of());
    }

    @EveryKind
    void aStandbyThatLandsOnADrainingNodeIsMadeAgainToAvoidThemAll(WorkloadKind kind) {
        startWithJob(kind, 8);
        world.setCandidate(world.nodes.get("node-5"), true);
        world.setCandidate(world.nodes.get("node-6"), true);
        world.block(Set.of("node-7"));

        Pod evicted = drainOne();
        awaitRest();

        assertThat(world.nodes.podsOn(world.nodes.get("node-8")))
                .singleElement()
                .extracting(standby -> standby.avoidedNodes)
                .isEqualTo(Set.of(evicted.node, "node-5", "node-6", "node-7"));
        assertThat(admissions()).isEqualTo(6);
    }

    @EveryKind
    void withRoomForOneStandbyOnlyTheEvictedWorkerMoves(WorkloadKind kind) {
        startWithJob(kind, 5);
        List<Pod> before = podsOf(job);
        before.forEach(pod -> world.setCordoned(nodeOf(pod), true));

        world.drain(nodeOf(before.get(3)));
        assertThat(awaitGone(before.get(3))).isLessThan(MINUTE + 2 * START_TIME);
        awaitRest();

        assertThat(uidsOf(podsOf(job))).containsAll(uidsOf(before.subList(0, 3)));
        assertThat(job.restarts).hasSize(1);
        assertThat(notices(Reason.HANDOVER_COMPLETED)).hasSize(1);
    }

    @Test
    void aWaveSparesWorkersWhoseJobWouldLoseWork() {
        startWithJob(WorkloadKind.REPLICASET, 8);
        job.nature = JobState.BATCH;
        Pod cordoned = podsOf(job).get(1);
        world.setCordoned(nodeOf(cordoned), true);

        awaitGone(drainOne());
        awaitRest();

        assertThat(uidsOf(podsOf(job))).contains(cordoned.uid);
    }

    @EveryKind
    void aChangedPoolMovesAllWorkersInOneRestart(WorkloadKind kind) {
        startWithJob(kind, 8, "node-pools=a");
        List<Pod> before = podsOf(job);

        world.setPools(World.settings(NEW_IMAGE).pools());
        awaitRest();

        assertThat(uidsOf(podsOf(job))).doesNotContainAnyElementsOf(uidsOf(before));
        assertThat(job.restarts).hasSize(1);
        assertThat(world.api.workloads.get(before.get(0).workload)).isNull();
    }

    @Test
    void aChangedPoolWhosePodsCrashMovesNothing() {
        startWithJob(WorkloadKind.REPLICASET, 8, "node-pools=a");
        world.conditions.bootCrashes = 1;

        world.setPools(World.settings(NEW_IMAGE).pools());
        time.runFor(15 * MINUTE);

        assertThat(job.restarts).isEmpty();
    }

    @Test
    void aMoveIsCalledOffWhenTheWorkerTakesAJobThatMayNotRestart() {
        startWithJob(WorkloadKind.REPLICASET, 8, "node-pools=a");
        world.idleTimeout = MINUTE;
        world.setPools(World.settings(NEW_IMAGE).pools());
        time.runFor(SECOND);

        world.cancel(job);
        Job fragile = submit("fragile", 4);
        fragile.nature = JobState.NO_RESTARTS;
        awaitRest();

        assertThat(fragile.restarts).isEmpty();
        assertThat(notices(Reason.MOVE_DEFERRED)).isNotEmpty().allMatch(t -> t.contains("restart"));
    }

    @Test
    void aWorkerThatTakesAnotherJobDuringTheCutoverStays() {
        start(WorkloadKind.REPLICASET, 4, "node-pools=a");
        world.slotsPerWorker = 2;
        Job fragile = submit("fragile", 0);
        fragile.nature = JobState.NO_RESTARTS;
        job = run("orders", 3);
        time.runFor(10 * SECOND);
        List<Pod> before = podsOf(job);
        world.setPools(World.settings(NEW_IMAGE).pools());
        time.runFor(SECOND);

        // The free slot must be on the worker that goes last.
        List<String> starts = notices(Reason.HANDOVER_STARTED);
        for (Pod pod : before) {
            List<Job> slots = world.leader.flink.workerIn(pod).slots;
            slots.clear();
            slots.addAll(starts.get(0).contains(pod.name + " ") ? List.of(job, job) : List.of(job));
        }
        // Flink next looks at the demand when it hears of the first worker's end.
        fragile.parallelism = 1;
        awaitRest();

        assertThat(uidsOf(podsOf(fragile))).hasSize(1).isSubsetOf(uidsOf(before));
        assertThat(fragile.restarts).isEmpty();
    }

    private void cordonThreeAndDrainInTurn() {
        List<Node> nodes = podsOf(job).subList(0, 3).stream().map(this::nodeOf).toList();
        nodes.forEach(node -> world.setCordoned(node, true));
        for (Node node : nodes) {
            world.drain(node);
            await("an empty node", () -> world.nodes.podsOn(node).isEmpty());
        }
        awaitRest();
    }
}

package dev.flinkpool.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.model.Actor;
import dev.flinkpool.model.ApiServer.Cascade;
import dev.flinkpool.model.Delay;
import dev.flinkpool.model.Pod;
import dev.flinkpool.model.Workload;
import dev.flinkpool.plan.Reason;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ScalingScenarioTest extends Scenario {
    @EveryKind
    void onlyTheIdleWorkerGoesWhileOneIsUnreadyAndOneIsPending(WorkloadKind kind) {
        startWithJob(kind, 5);
        Job other = run("other", 1);
        Pod idle = podsOf(other).get(0);
        List<Pod> busy = podsOf(job);
        world.api.pods.update(busy.get(0), pod -> pod.ready = false);
        world.nodes.all().forEach(node -> world.setCordoned(node, true));
        world.leader.engine.request(World.SPEC);
        await("a pending pod", () -> !pending().isEmpty());
        List<Pod> pending = pending();

        world.cancel(other);
        awaitGone(idle);
        time.runFor(MINUTE);

        assertThat(uidsOf(podsOf(job))).isEqualTo(uidsOf(busy));
        assertThat(uidsOf(pending())).isEqualTo(uidsOf(pending));
        assertThat(job.restarts).isEmpty();
    }

    @EveryKind
    void aReleasedWorkerIsNotHeldByItsHook(WorkloadKind kind) {
        startWithJob(kind, 4);
        Pod pod = podsOf(job).get(0);

        world.cancel(job);

        assertThat(awaitGone(pod)).isLessThan(world.idleTimeout + 2 * SECOND);
    }

    @EveryKind
    void aKilledWorkerIsReportedOnceWithItsExitCode(WorkloadKind kind) {
        startWithJob(kind, 5);
        Pod killed = podsOf(job).get(1);

        world.nodes.exit(killed, 137);
        awaitRest();

        assertThat(world.leader.flink.terminations)
                .singleElement()
                .asString()
                .contains(killed.name, "137");
        assertThat(world.api.pods.latest(killed)).isNull();
        assertThat(admissions()).isEqualTo(5);
    }

    @EveryKind
    void pendingPodsGoFirstWhenLessIsNeeded(WorkloadKind kind) {
        start(kind, 4);
        job = submit("orders", 10);
        await("four workers", () -> podsOf(job).size() == 4 && pending().size() == 6);
        List<Pod> running = podsOf(job);

        world.rescale(job, 4);
        awaitRest();

        assertThat(uidsOf(podsOf(job))).isEqualTo(uidsOf(running));
        assertThat(pending()).isEmpty();
        assertThat(notices(Reason.UNSCHEDULABLE)).hasSize(6);
    }

    @EveryKind
    void aDeletedPendingPodGetsExactlyOneReplacement(WorkloadKind kind) {
        start(kind, 3);
        job = submit("orders", 4);
        await("a pending pod", () -> pending().size() == 1);

        world.evict(pending().get(0), world.api.podGrace);
        time.runFor(MINUTE);

        assertThat(pending()).hasSize(1);
        assertThat(admissions()).isEqualTo(5);
        assertThat(world.leader.flink.terminations).isEmpty();
    }

    @EveryKind
    void theOthersAreAdoptedWhenOneDiedWithNoJobManager(WorkloadKind kind) {
        startWithJob(kind, 5);
        List<Pod> before = podsOf(job);

        world.killJobManager();
        world.nodes.exit(before.get(0), 1);
        time.runFor(30 * SECOND);
        world.startJobManager();
        awaitRest();

        assertThat(uidsOf(podsOf(job))).containsAll(uidsOf(before.subList(1, 4)));
        assertThat(admissions()).isEqualTo(5);
    }

    @Test
    void aStatefulSetIsLeftToDeleteItsOwnFailedPod() {
        startWithJob(WorkloadKind.STATEFULSET, 5);
        List<Actor> deleters = new ArrayList<>();
        world.api.beforePodDeletion = (pod, by) -> deleters.add(by);
        world.conditions.controllerPodLag = Delay.of(2000);

        world.nodes.fail(podsOf(job).get(3));
        time.runFor(SECOND);

        assertThat(world.leader.flink.terminations).hasSize(1);
        assertThat(deleters).isEmpty();
        awaitRest();
    }

    @Test
    void aWorkerOnADeadNodeIsReplacedUnderAnotherName() {
        startWithJob(WorkloadKind.STATEFULSET, 5);
        Pod lost = podsOf(job).get(1);

        world.powerOff(nodeOf(lost));
        long outage = await("the job", () -> job.running);

        assertThat(outage).isLessThan(ModelFlink.HEARTBEAT_TIMEOUT + START_TIME + 2 * SECOND);
        assertThat(world.api.pods.latest(lost).isTerminating()).isTrue();
        assertThat(podsOf(job)).hasSize(4).noneMatch(pod -> pod.name.equals(lost.name));
    }

    @EveryKind
    void aFullQuotaIsExplainedAndItsEndIsNoticedSoon(WorkloadKind kind) {
        start(kind, 4);
        world.conditions.quota = 2;
        job = submit("orders", 4);
        time.runFor(30 * SECOND);
        assertThat(notices(Reason.POD_REFUSED)).singleElement().asString().contains("quota");
        time.runFor(10 * MINUTE);

        world.conditions.quota = 4;

        assertThat(await("the job", () -> job.running)).isLessThan(12 * SECOND + START_TIME);
    }

    @EveryKind
    void anOutageCostsNoRestartAndFewCalls(WorkloadKind kind) {
        startWithJob(kind, 24);
        Job other = run("other", 20);
        world.conditions.outage = true;
        world.cancel(other);
        time.runFor(10 * SECOND);
        int writes = world.leader.network.writes();

        time.runFor(10 * MINUTE);
        assertThat(world.leader.network.writes() - writes).isBetween(60, 620);
        assertThat(notices(Reason.API_ERROR)).hasSizeBetween(1, 5);
        world.conditions.outage = false;
        awaitRest();

        assertThat(job.restarts).isEmpty();
    }

    @EveryKind
    void aPodDeletedWhileTheWatchesAreLostGetsOneReplacement(WorkloadKind kind) {
        startWithJob(kind, 5);

        world.leader.watches.loseBoth(10 * SECOND);
        world.evict(podsOf(job).get(0), 0);
        awaitRest();

        assertThat(world.leader.flink.terminations).hasSize(1);
        assertThat(admissions()).isEqualTo(5);
    }

    @ParameterizedTest
    @EnumSource(names = {"REPLICASET", "STATEFULSET"})
    void aWorkloadThatLeftOrphansIsBroughtBackAroundThem(WorkloadKind kind) {
        startWithJob(kind, 4, "reserve=2");
        List<Pod> before = podsOf(job);

        world.api.deleteWorkload(
                world.api.workloads.get(before.get(0).workload), Cascade.ORPHAN, Actor.OUTSIDER);
        awaitRest();

        assertThat(uidsOf(podsOf(job))).isEqualTo(uidsOf(before));
        assertThat(podsOf(job)).noneMatch(pod -> pod.owner.isEmpty());
    }

    @EveryKind
    void anOutageIsNotMistakenForAQuota(WorkloadKind kind) {
        startWithJob(kind, 14);

        // What gets through first afterwards depends on where the outage ends among the retries.
        for (int extra = 1; extra <= 10; extra++) {
            world.conditions.outage = true;
            world.rescale(job, 4 + extra);
            time.runFor((20 + extra) * SECOND);
            world.conditions.heal();
            awaitRest();
        }

        assertThat(notices(Reason.API_ERROR)).isNotEmpty();
        assertThat(notices(Reason.POD_MISSING)).isEmpty();
    }

    @EveryKind
    void theReserveIsRefilledOnceItsPodsHaveNodesOrHaveWaitedLong(WorkloadKind kind) {
        startWithJob(kind, 5, "reserve=2");
        world.conditions.scheduling = Delay.of(2000);

        world.rescale(job, 5);
        time.runFor(SECOND);
        assertThat(world.api.pods.where(pod -> pod.gated)).hasSize(1);
        time.runFor(2 * SECOND);
        assertThat(world.api.pods.where(pod -> pod.gated)).hasSize(2);

        // No node has room for this one.
        world.rescale(job, 6);
        time.runFor(7 * SECOND);
        assertThat(world.api.pods.where(pod -> pod.gated)).hasSize(2);
    }

    @Test
    void aNewDeploymentAdmitsNoPodOfItsPredecessor() {
        start(WorkloadKind.DEPLOYMENT, 4);
        job = run("orders", 1);
        Pod old = podsOf(job).get(0);
        Workload oldSet = world.api.workloads.where(set -> set.uid.equals(old.owner)).get(0);
        world.cancel(job);
        awaitRest();
        world.conditions.collectorLag = Delay.of(60_000);
        job = run("orders", 1);

        // As a controller does that has not yet heard of the deletion.
        world.api.createPod(oldSet, -1);
        time.runFor(SECOND);
        world.rescale(job, 2);
        awaitRest();

        assertThat(podsOf(job)).noneMatch(pod -> pod.owner.equals(old.owner));
    }

    @EveryKind
    void aDeposedLeadersLateDeleteHarmsNoAdoptedWorker(WorkloadKind kind) {
        startWithJob(kind, 5);
        Pod pod = podsOf(job).get(0);
        world.conditions.driverCall = Delay.of(20_000);
        world.leader.engine.release(pod.uid);
        time.runFor(100);
        world.conditions.heal();

        world.conditions.outage = true;
        failOver(SECOND);
        time.runFor(5 * SECOND);
        assertThat(podsOf(job)).as("workers in use before they are stamped").isEmpty();
        world.conditions.outage = false;
        awaitRest();

        assertThat(uidsOf(podsOf(job))).contains(pod.uid);
    }

    @EveryKind
    void adoptedWorkersServeEvenIfAPolicyRefusesTheirStamp(WorkloadKind kind) {
        startWithJob(kind, 4);
        world.conditions.marksRefused = true;

        failOver(SECOND);

        assertThat(await("the job", () -> job.running)).isLessThan(2 * SECOND);
    }

    @EveryKind
    void startingAWorkerTakesOneWriteAndRestTakesNone(WorkloadKind kind) {
        start(kind, 100, "eviction.policy=allow");
        job = run("orders", 100);
        int writes = world.leader.network.writes();

        time.runFor(2 * MINUTE);

        assertThat(writes).isBetween(101, 110);
        assertThat(world.leader.network.writes()).isEqualTo(writes);
    }

    private List<Pod> pending() {
        return world.api.pods.where(pod -> pod.unschedulable);
    }
}

package dev.flinkpool.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.model.Delay;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Status;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The nodes that a scenario starts with belong to its first pool. */
class PoolScenarioTest extends Scenario {
    @EveryKind
    void removingABusyPoolCostsOneRestart(WorkloadKind kind) {
        startWithJob(kind, 4, "node-pools=a,b");
        addNodes("b", 4);

        edit("node-pools=b");
        awaitRest();

        assertThat(poolsOf(job)).containsExactly("b", "b", "b", "b");
        assertThat(job.restarts).hasSize(1);
        assertThat(world.api.workloads.where(workload -> workload.pool.equals("a"))).isEmpty();
    }

    @EveryKind
    void aLoweredMaxMovesOnlyTheSurplusInOneRestart(WorkloadKind kind) {
        startWithJob(kind, 4, "node-pools=a,b");
        addNodes("b", 4);

        edit("node-pools=a,b; node-pool.a.max=1");
        awaitRest();

        assertThat(poolsOf(job)).containsExactly("a", "b", "b", "b");
        assertThat(job.restarts).hasSize(1);
        assertThat(admissions()).isEqualTo(7);
    }

    @Test
    void aNewPoolAMinAndAWeightMoveNobodyAndSteerNewDemand() {
        startWithJob(WorkloadKind.REPLICASET, 8, "node-pools=a");
        addNodes("b", 4);

        edit("node-pools=b,a; node-pool.b.min=1; node-pool.b.weight=1; node-pool.a.weight=1");
        Job next = run("next", 3);
        time.runFor(15 * MINUTE);

        assertThat(job.restarts).isEmpty();
        assertThat(poolsOf(next)).containsExactly("b", "b", "b");
    }

    @Test
    void aRemovedPoolKeepsItsWorkersUntilAllReplacementsCanStart() {
        startWithJob(WorkloadKind.REPLICASET, 4, "node-pools=a,b");
        addNodes("b", 3);

        edit("node-pools=b");
        time.runFor(MINUTE);

        assertThat(job.restarts).isEmpty();
        assertThat(world.status.pools())
                .extracting(
                        Status.Pool::name,
                        Status.Pool::standby,
                        Status.Pool::pending,
                        Status.Pool::leaving)
                .containsExactly(tuple("b", 3, 1, 0), tuple("a", 0, 0, 4));
        assertThat(world.status.pools().get(0).reason()).startsWith("Unschedulable");

        world.nodes.add("one-more", "b", 1);
        awaitRest();
        assertThat(job.restarts).hasSize(1);
    }

    @Test
    void aJobThatCouldNotSurviveAMoveStaysWithAReason() {
        start(WorkloadKind.REPLICASET, 4, "node-pools=a,b");
        addNodes("b", 4);
        job = submit("fragile", 4);
        job.nature = JobState.NO_RESTARTS;
        await("the job", () -> job.running);

        edit("node-pools=b");
        time.runFor(15 * MINUTE);

        assertThat(poolsOf(job)).containsExactly("a", "a", "a", "a");
        assertThat(admissions()).isEqualTo(4);
        assertThat(world.status.pools().get(1).reason())
                .startsWith("MoveDeferred")
                .contains("restart");
    }

    @Test
    void aCanaryThatCannotStartNeverSpillsIntoAnotherPool() {
        startWithJob(WorkloadKind.REPLICASET, 4, "node-pools=a,b");
        addNodes("b", 4);

        edit("node-pools=a,b; node-pool.a.images=flink-main-container:new");
        time.runFor(15 * MINUTE);
        edit("node-pools=a,b");
        awaitRest();

        assertThat(notices(Reason.SPILL_OVER)).isEmpty();
        assertThat(job.restarts).isEmpty();
    }

    @Test
    void aFailoverInTheMiddleOfAMoveStillEmptiesThePool() {
        startWithJob(WorkloadKind.REPLICASET, 4, "node-pools=a,b");
        addNodes("b", 4);

        edit("node-pools=b");
        time.runFor(START_TIME / 2);
        failOver(SECOND);

        await(
                "the job in b",
                () -> job.running && poolsOf(job).equals(List.of("b", "b", "b", "b")));
        awaitRest();
        assertThat(world.api.pods.where(pod -> pod.pool.equals("a"))).isEmpty();
    }

    @EveryKind
    void aStandbySpillsOverInTimeForItsDeadline(WorkloadKind kind) {
        startWithJob(kind, 4, "node-pools=full,empty,roomy");
        addNodes("roomy", 1);

        awaitGone(drainOne());
        awaitRest();

        assertThat(poolsOf(job)).containsExactly("full", "full", "full", "roomy");
        assertThat(notices(Reason.SPILL_OVER)).hasSize(2);
        assertThat(notices(Reason.HANDOVER_COMPLETED)).hasSize(1);
    }

    @Test
    void manyPoolsDoNotHurryAStandbyThatIsPullingItsImage() {
        startWithJob(WorkloadKind.REPLICASET, 5, "node-pools=a,b,c,d,e,f,g,h,i,j");
        world.conditions.containerStart = Delay.of((int) MINUTE);

        awaitGone(drainOne());
        awaitRest();

        assertThat(notices(Reason.SPILL_OVER)).isEmpty();
        assertThat(notices(Reason.HANDOVER_COMPLETED)).hasSize(1);
    }

    @Test
    void aPoolThatFailedIsAvoidedForAWhileAndThenTriedAgain() {
        start(WorkloadKind.REPLICASET, 0, "node-pools=spot,on-demand");
        addNodes("on-demand", 4);
        job = run("spilled", 2);
        addNodes("spot", 4);

        Job soon = run("soon", 1);
        assertThat(world.status.pools().get(0).reason()).startsWith("SpillOver");
        time.runFor(5 * MINUTE);
        Job later = run("later", 1);

        assertThat(List.of(job, soon, later))
                .flatMap(this::poolsOf)
                .containsExactly("on-demand", "on-demand", "on-demand", "spot");
        assertThat(job.restarts).isEmpty();
    }

    private void edit(String options) {
        world.setPools(World.settings(options).pools());
    }

    private void addNodes(String pool, int count) {
        IntStream.range(0, count).forEach(i -> world.nodes.add(pool + "-" + i, pool, 1));
    }

    private List<String> poolsOf(Job owner) {
        return podsOf(owner).stream().map(pod -> pod.pool).sorted().toList();
    }
}

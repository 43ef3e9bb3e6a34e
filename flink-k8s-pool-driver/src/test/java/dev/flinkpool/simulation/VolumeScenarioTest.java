package dev.flinkpool.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.model.Pod;
import dev.flinkpool.plan.Reason;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VolumeScenarioTest extends Scenario {
    private static final long TIMEOUT = MINUTE;

    @BeforeEach
    void startWithVolumes() {
        startWithJob(WorkloadKind.STATEFULSET, 6, "volume.size=1Gi", "volume.timeout=1 min");
    }

    @ParameterizedTest(name = "ordinal {0}")
    @ValueSource(ints = {0, 2, 3})
    void aKilledWorkerComesBackWithItsNameAndDisk(int ordinal) {
        Pod killed = withOrdinal(ordinal);

        world.nodes.exit(killed, 137);
        awaitRest();

        assertCameBack(killed);
        assertThat(admissions()).isEqualTo(5);
    }

    @Test
    void aLostOrdinalIsAdmittedBeforeALowerOneThatIsParked() {
        Job other = run("other", 1);
        world.rescale(job, 2);
        awaitRest();
        Pod killed = podsOf(other).get(0);
        assertThat(world.api.pods.where(pod -> pod.gated && pod.ordinal < killed.ordinal))
                .hasSize(2);

        world.nodes.exit(killed, 137);
        awaitRest();

        assertCameBack(killed);
    }

    @Test
    void theTopOrdinalKeepsItsDiskThroughADipInDemand() {
        world.idleTimeout = 30 * SECOND;
        Pod killed = withOrdinal(3);

        world.nodes.exit(killed, 137);
        time.runFor(100);
        world.rescale(job, 3);
        time.runFor(20 * SECOND);
        world.rescale(job, 4);
        awaitRest();

        assertCameBack(killed);
    }

    @ParameterizedTest(name = "ordinal {0}")
    @ValueSource(ints = {0, 3})
    void aDrainIsACheckpointThenAStopThenOneReport(int ordinal) {
        Pod evicted = withOrdinal(ordinal);

        world.drain(nodeOf(evicted));
        await("the report", () -> !world.leader.flink.terminations.isEmpty());

        assertThat(world.leader.flink.terminations.get(0).alive()).isFalse();
        awaitRest();
        assertCameBack(evicted);
        assertThat(world.leader.flink.terminations).hasSize(1);
        assertThat(job.restarts).hasSize(1);
        assertThat(job.lastRestart().replayed()).isLessThan(job.checkpointTime + SECOND);
        assertThat(admissions()).as("no standby").isEqualTo(5);
    }

    @Test
    void aClaimInAFullZoneIsGivenUpAfterTheTimeout() {
        Pod evicted = withOrdinal(1);
        world.nodes.get("node-5").zone = "elsewhere";
        world.nodes.get("node-6").zone = "elsewhere";

        world.drain(nodeOf(evicted));
        awaitRest();

        assertThat(job.lastOutage()).isBetween(TIMEOUT, TIMEOUT + 2 * START_TIME);
        assertThat(world.api.disks.discarded).containsExactly(evicted.name);
        assertThat(podsOf(job)).noneMatch(pod -> pod.disk == evicted.disk);
        assertThat(podsOf(job))
                .as("the ordinal is kept")
                .anyMatch(pod -> pod.name.equals(evicted.name));
        assertThat(notices(Reason.VOLUME_GIVEN_UP)).hasSize(1);
    }

    @Test
    void claimsAreGivenUpEverMoreSlowlyWhenNoNodeHasRoom() {
        world.nodes.all().forEach(node -> world.setCordoned(node, true));

        drainOne();
        time.runFor(2 * TIMEOUT);
        assertThat(world.api.disks.discarded).hasSize(1);
        time.runFor(12 * TIMEOUT);

        assertThat(world.api.disks.discarded).hasSize(3);
        assertThat(podsOf(job))
                .hasSize(3)
                .noneMatch(p -> world.api.disks.discarded.contains(p.name));
    }

    @Test
    void aWorkerOnADeadNodeGivesWayToAnotherOrdinalAfterTheTimeout() {
        Pod lost = withOrdinal(1);

        world.powerOff(nodeOf(lost));
        long outage = await("the job", () -> job.running) - ModelFlink.HEARTBEAT_TIMEOUT;

        assertThat(outage).isBetween(TIMEOUT, TIMEOUT + 2 * START_TIME);
        assertThat(podsOf(job)).extracting(pod -> pod.ordinal).containsOnly(0, 2, 3, 4);
        assertThat(world.api.disks.discarded).isEmpty();
    }

    @Test
    void aFailoverKeepsEveryDisk() {
        List<Integer> disks = podsOf(job).stream().map(pod -> pod.disk).toList();

        failOver(10 * SECOND);
        awaitRest();

        assertThat(podsOf(job)).extracting(pod -> pod.disk).hasSameElementsAs(disks);
    }

    @ParameterizedTest(name = "ordinal {0}")
    @ValueSource(ints = {1, 3})
    void aWorkerThatDiedWithNoJobManagerComesBackWithItsDisk(int ordinal) {
        Pod killed = withOrdinal(ordinal);
        world.killJobManager();

        world.nodes.exit(killed, 137);
        time.runFor(10 * SECOND);
        world.startJobManager();
        awaitRest();

        assertCameBack(killed);
    }

    @Test
    void theTopOrdinalKeepsItsDiskUntilTheRecoveredJobAsksForIt() {
        world.idleTimeout = 30 * SECOND;
        Pod evicted = withOrdinal(3);
        world.killJobManager();
        world.drain(nodeOf(evicted));
        awaitGone(evicted);
        world.cancel(job);

        world.startJobManager();
        time.runFor(10 * SECOND);
        world.submit(job);
        awaitRest();

        assertCameBack(evicted);
    }

    private Pod withOrdinal(int ordinal) {
        return world.api.pods.where(pod -> pod.ordinal == ordinal).get(0);
    }

    private void assertCameBack(Pod lost) {
        Pod successor = world.api.pods.get(lost.name);
        assertThat(successor).isNotNull();
        assertThat(successor.uid).isNotEqualTo(lost.uid);
        assertThat(successor.disk).isPositive().isEqualTo(lost.disk);
        assertThat(world.leader.flink.workerIn(successor).slots).isNotEmpty();
    }
}

package dev.flinkpool.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.model.Pod;
import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.Reason;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Something else happens to the job while one of its TaskManagers is held. */
class YieldScenarioTest extends Scenario {
    @Test
    void aJobThatStopsIsNeverRestarted() {
        startWithJob(WorkloadKind.REPLICASET, 5);
        Pod evicted = drainOne();
        world.request(job, Activity.STOPPING, MINUTE);

        assertThat(awaitGone(evicted)).isBetween(MINUTE, MINUTE + 5 * SECOND);

        assertThat(job.restarts).isEmpty();
        assertThat(notices(Reason.HANDOVER_WAITING))
                .anyMatch(text -> text.contains("no longer stopping"));
        assertThat(notices(Reason.HANDOVER_CUT_OVER)).isEmpty();
    }

    @Test
    void afterASavepointTheMoveTakesAFreshCheckpoint() {
        startWithJob(WorkloadKind.REPLICASET, 5);
        Pod evicted = drainOne();
        world.request(job, Activity.SAVEPOINT, MINUTE);

        assertThat(awaitGone(evicted)).isBetween(MINUTE, MINUTE + 5 * SECOND);
        awaitRest();

        assertThat(job.lastRestart().replayed()).isLessThan(job.checkpointTime + 100);
        assertThat(notices(Reason.HANDOVER_COMPLETED)).hasSize(1);
    }

    @Test
    void aFailuresBackOffIsUsedForTheMove() {
        startWithJob(WorkloadKind.REPLICASET, 5);
        job.backOff = 20 * SECOND;
        Pod evicted = drainOne();
        time.runFor(SECOND);
        world.leader.flink.jobs.interrupt(job);

        assertThat(awaitGone(evicted)).isLessThan(job.backOff);
        awaitRest();

        assertThat(job.restarts).hasSize(1);
        assertThat(notices(Reason.HANDOVER_COMPLETED)).hasSize(1);
    }

    @Test
    void theJobGetsTheStandbyThatWasPreparedForItThoughAnOlderOneIsSpare() {
        startWithJob(WorkloadKind.REPLICASET, 7);
        Job other = run("other", 1);
        world.request(other, Activity.STOPPING, 18 * SECOND);
        world.drain(nodeOf(podsOf(other).get(0)));
        time.runFor(SECOND);
        List<String> earlier = uidsOf(world.api.pods.where(pod -> !pod.gated));
        world.request(job, Activity.SAVEPOINT, 20 * SECOND);

        awaitGone(drainOne());
        awaitRest();

        assertThat(uidsOf(podsOf(job))).filteredOn(uid -> !earlier.contains(uid)).hasSize(1);
    }
}

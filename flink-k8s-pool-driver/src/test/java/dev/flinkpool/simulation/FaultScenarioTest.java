package dev.flinkpool.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.model.Pod;
import dev.flinkpool.plan.Reason;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The driver's own faults are reported, and stop nothing else. */
class FaultScenarioTest extends Scenario {
    private final List<String> faults = new ArrayList<>();

    @BeforeEach
    void startAndExpectFaults() {
        startWithJob(WorkloadKind.REPLICASET, 6);
        world.onFault = (purpose, cause) -> faults.add(purpose + ": " + cause.getMessage());
    }

    @Test
    void aStepThatThrowsDoesNotStopTheRestOfThePass() {
        world.leader.flink.moves.onCheckpoint =
                () -> {
                    throw new IllegalStateException("broken");
                };
        drainOne();

        Job other = run("other", 1);

        assertThat(other.running).isTrue();
        assertThat(faults).isNotEmpty().containsOnly("advance a handover: broken");
    }

    @Test
    void aCallThatThrowsIsReportedAndTriedAgain() {
        world.leader.network.onSend =
                () -> {
                    throw new IllegalStateException("broken");
                };
        Job other = submit("other", 1);
        time.runFor(5 * SECOND);
        assertThat(faults).isNotEmpty().allMatch(fault -> fault.endsWith("broken"));

        world.leader.network.onSend = () -> {};
        awaitRest();

        assertThat(podsOf(other)).hasSize(1);
    }

    @Test
    void aConflictIsReportedOnlyOnceItLasts() {
        world.conditions.conflicts = true;
        Pod evicted = drainOne();

        time.runFor(5 * SECOND);
        assertThat(notices(Reason.API_ERROR)).isEmpty();
        time.runFor(30 * SECOND);

        assertThat(notices(Reason.API_ERROR)).isNotEmpty().allMatch(t -> t.contains("409"));
        assertThat(world.api.pods.latest(evicted)).isNotNull();
    }
}

package dev.flinkpool.flink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.model.Timeline;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.clusterframework.types.ResourceProfile;
import org.apache.flink.runtime.messages.Acknowledge;
import org.apache.flink.runtime.slots.ResourceRequirement;
import org.apache.flink.runtime.slots.ResourceRequirements;
import org.junit.jupiter.api.Test;

class HeldRequirementsTest {
    private final Timeline time = new Timeline(1);
    private HeldRequirements held = new HeldRequirements(new Configuration(), time);
    private final JobID job = new JobID();
    private final List<Integer> declared = new ArrayList<>();

    @Test
    void onlyTheDipAfterACutoverIsHeldBack() {
        ask(4, 3);
        held.hold(job.toString());
        ask(2, 0, 3, 1);

        assertThat(declared).containsExactly(4, 3, 3, 1);
    }

    @Test
    void anAdaptiveJobMayScaleInJustAfterACutover() {
        held =
                new HeldRequirements(
                        Configuration.fromMap(Map.of("jobmanager.scheduler", "adaptive")), time);
        ask(3);
        held.hold(job.toString());
        ask(2);

        assertThat(declared).containsExactly(3, 2);
    }

    @Test
    void aJobThatDoesNotComeBackGetsWhatItLastAskedFor() {
        ask(4);
        held.hold(job.toString());
        ask(3, 1);
        time.runFor(59_000);
        held.endOverdue();
        assertThat(declared).containsExactly(4);

        time.runFor(2000);
        held.endOverdue();
        held.endOverdue();
        assertThat(declared).containsExactly(4, 1);
    }

    private void ask(int... counts) {
        for (int count : counts) {
            List<ResourceRequirement> slots =
                    count == 0
                            ? List.of()
                            : List.of(ResourceRequirement.create(ResourceProfile.UNKNOWN, count));
            held.offer(
                            ResourceRequirements.create(job, "master", slots),
                            () -> {
                                declared.add(count);
                                return CompletableFuture.completedFuture(Acknowledge.get());
                            })
                    .join();
        }
    }
}

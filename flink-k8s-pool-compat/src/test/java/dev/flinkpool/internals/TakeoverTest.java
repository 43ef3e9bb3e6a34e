package dev.flinkpool.internals;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpool.plan.JobMove;
import dev.flinkpool.plan.Successor;
import java.io.File;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.clusterframework.types.ResourceProfile;
import org.apache.flink.runtime.taskexecutor.slot.SlotOffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A standby's agent takes over its leaver's slots, in a real Flink of each version. */
@Timeout(120)
class TakeoverTest {
    private static final Duration HEARTBEAT = Duration.ofMillis(100);

    @TempDir private File scratch;
    private MiniJob job;
    private MiniJob.Standby standby;
    private ResourceID leaver;

    @AfterEach
    void stop() throws Exception {
        if (job != null) {
            job.close();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"Default", "Adaptive"})
    void theLeaversTasksGoToItsStandbyAndNoOtherTaskMoves(String scheduler) throws Exception {
        start(scheduler);
        List<ResourceID> expected =
                job.places().stream().map(id -> id.equals(leaver) ? standby.id() : id).toList();
        // So that the next slot's number differs from the leaver's.
        standby.agent().allocate(standby.job(), List.of(spareSlot())).join();

        assertThat(cutOver(slots -> standby.agent().allocate(standby.job(), slots)).join())
                .isTrue();
        standby.agent().offerSlots(standby.job()).join();

        job.awaitRunningWithout(leaver);

        MiniJob.await().during(HEARTBEAT.multipliedBy(3)).until(job::places, expected::equals);
        assertThat(job.exceptionHistory()).isEmpty();
    }

    /** That scheduler keeps asking for slots while it restarts, and the ResourceManager obliges. */
    @Test
    void theAdaptiveSchedulerTakesNoOtherSlotOnceItHasTheStandbys() throws Exception {
        start("Adaptive");
        ResourceID survivor = job.taskManagers().get(1);
        WarmControl warm = job.control.warm().orElseThrow();
        List<Runnable> afterThisStep = new ArrayList<>();
        job.vacate(leaver, Duration.ofHours(1), afterThisStep::add);
        warm.takeOver(
                        move(),
                        PodIds.of(standby.id()),
                        slots -> standby.agent().allocate(standby.job(), slots))
                .join();
        job.end(leaver);
        MiniJob.await().until(() -> !warm.taskManagers().join().containsKey(PodIds.of(leaver)));

        SlotOffer spare = spareSlot();
        standby.agent().allocate(standby.job(), List.of(spare)).join();
        assertThat(job.slotsOn(standby.id())).hasSize(2);
        standby.agent().offerSlots(standby.job()).join();

        MiniJob.await()
                .until(
                        () -> job.slotsOn(standby.id()),
                        slots -> slots.size() == 1 && !slots.contains(spare.getAllocationId()));
        afterThisStep.forEach(Runnable::run);
        job.awaitRunningWithout(leaver);
        assertThat(job.taskManagers()).containsExactlyInAnyOrder(survivor, standby.id());
    }

    @Tag("thorough")
    @ParameterizedTest
    @ValueSource(strings = {"Default", "Adaptive"})
    void flinkFindsTheSlotsIfTheStandbyDoesNotAnswer(String scheduler) throws Exception {
        start(scheduler);

        assertThatThrownBy(cutOver(slots -> new CompletableFuture<>())::join)
                .hasMessageContaining("Timeout");
        job.end(leaver);

        job.awaitRunningWithout(leaver);
        assertThat(job.taskManagers()).hasSize(2);
        assertThat(job.exceptionHistory()).isEmpty();
    }

    @Tag("thorough")
    @ParameterizedTest
    @ValueSource(strings = {"Default", "Adaptive"})
    void theStandbyGetsItsSlotsEvenIfTheJobHasLostTheLeaverFirst(String scheduler)
            throws Exception {
        start(scheduler);
        List<Runnable> afterThisStep = new ArrayList<>();
        job.vacate(leaver, Duration.ofHours(1), afterThisStep::add);
        job.end(leaver);

        job.control
                .warm()
                .orElseThrow()
                .takeOver(
                        move(),
                        PodIds.of(standby.id()),
                        slots -> standby.agent().allocate(standby.job(), slots))
                .join();
        afterThisStep.forEach(Runnable::run);

        job.awaitRunningWithout(leaver);
        assertThat(job.taskManagers()).contains(standby.id());
    }

    private JobMove move() {
        return JobMove.of(
                "job",
                Map.of(PodIds.of(leaver), Successor.of(PodIds.of(standby.id()), true)),
                Instant.now());
    }

    private static SlotOffer spareSlot() {
        return new SlotOffer(new AllocationID(), 0, ResourceProfile.ZERO);
    }

    private void start(String scheduler) throws Exception {
        MiniJob.Setup setup = new MiniJob.Setup();
        setup.cluster.put("jobmanager.scheduler", scheduler);
        setup.cluster.put("heartbeat.interval", HEARTBEAT.toMillis() + "ms");
        // So that only a refusal frees a spare slot.
        setup.cluster.put("slot.idle.timeout", "1h");
        job = new MiniJob(setup);
        // Flink itself would be as glad of this one's room.
        job.addTaskManager();
        standby = job.addStandby(scratch);
        job.control.checkpoint().join();
        leaver = job.taskManagers().get(0);
    }

    private CompletableFuture<Boolean> cutOver(
            Function<List<SlotOffer>, CompletableFuture<List<SlotOffer>>> allocate) {
        List<Runnable> afterThisStep = new ArrayList<>();
        assertThat(job.vacate(leaver, Duration.ofHours(1), afterThisStep::add)).isTrue();
        var takeover =
                job.control
                        .warm()
                        .orElseThrow()
                        .takeOver(move(), PodIds.of(standby.id()), allocate);
        afterThisStep.forEach(Runnable::run);
        return takeover;
    }
}

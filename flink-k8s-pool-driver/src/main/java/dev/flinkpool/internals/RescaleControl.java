package dev.flinkpool.internals;

import static java.util.stream.Collectors.toSet;

import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.RescaleView;
import dev.flinkpool.plan.Slot;
import dev.flinkpool.plan.Standing;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.runtime.jobmaster.SlotInfo;
import org.apache.flink.runtime.scheduler.adaptive.JobSchedulingPlan;
import org.apache.flink.runtime.scheduler.adaptive.allocator.JobAllocationsInformation;
import org.jspecify.annotations.Nullable;

/**
 * Plans the rescale that one job's adaptive scheduler has decided on. Its public methods may be
 * called from any thread.
 */
public final class RescaleControl {
    private final RescaleHold hold;
    private final AllocatorProxy allocator;
    private final WarmControl warm;
    private final Scheduling scheduling;
    private final JobActivity activity;
    private final Executor mainThread;
    private List<Object> plannedDemand = List.of();
    private Set<PodId> plannedLeavers = Set.of();
    private RescaleHold.@Nullable Restart plannedRestart;
    private int version;

    RescaleControl(
            RescaleHold hold,
            AllocatorProxy allocator,
            WarmControl warm,
            Scheduling scheduling,
            JobActivity activity,
            Executor mainThread) {
        this.hold = hold;
        this.allocator = allocator;
        this.warm = warm;
        this.scheduling = scheduling;
        this.activity = activity;
        this.mainThread = mainThread;
    }

    /**
     * Rescales are held only while this is called every few seconds.
     *
     * @return since when one is held
     */
    public Optional<Instant> renew(Duration longest) {
        hold.renew(longest);
        return hold.latest()
                .filter(restart -> restart.endedAt == null)
                .map(restart -> restart.since);
    }

    /**
     * Lays the job out afresh if its slots, its parallelism or its leavers have changed.
     *
     * @param packs false if the user has Flink balance the tasks
     */
    public CompletableFuture<RescaleView> plan(Map<PodId, Standing> standings, boolean packs) {
        return CompletableFuture.supplyAsync(() -> view(standings, packs), mainThread);
    }

    public void forgetPlan() {
        mainThread.execute(this::dropLayout);
    }

    /** Flink rescales now, by itself. */
    public void leaveToFlink() {
        mainThread.execute(() -> hold.latest().ifPresent(RescaleHold.Restart::release));
    }

    /** Starts the restart, if that layout still holds and nothing else is happening to the job. */
    boolean release(int planned) {
        return planned == version
                && activity.now() == Activity.UNDISTURBED
                && plannedDemand.equals(demand())
                && hold.latest().orElseThrow().release();
    }

    private RescaleView view(Map<PodId, Standing> standings, boolean packs) {
        RescaleHold.Restart restart = hold.latest().orElseThrow();
        boolean held = restart.isHeld();
        RescaleView.Builder view =
                RescaleView.builder()
                        .since(restart.since)
                        .endedAt(restart.endedAt)
                        .activity(activity.now());
        if (!held) {
            return view.build();
        }
        if (hold.parallelism().isEmpty()) {
            dropLayout();
            return view.build();
        }
        List<Slot> before = warm.places.slotsInUse();
        Set<PodId> leavers =
                before.stream()
                        .map(Slot::taskManager)
                        .filter(id -> standings.getOrDefault(id, Standing.PLAIN).leaving())
                        .collect(toSet());
        List<Object> demand = demand();
        if (!demand.equals(plannedDemand)
                || !leavers.equals(plannedLeavers)
                || !restart.equals(plannedRestart)
                || warm.places.rescale().isEmpty()) {
            JobSchedulingPlan flinks =
                    allocator
                            .flinks
                            .determineParallelismAndCalculateAssignment(
                                    hold.job(), hold.slots(), JobAllocationsInformation.empty())
                            .orElseThrow();
            warm.places.rescaleTo(
                    new RescaleLayout(
                            scheduling.runningGraph().orElseThrow(),
                            before,
                            flinks,
                            allocator,
                            packs ? standings : null));
            plannedDemand = demand;
            plannedLeavers = leavers;
            plannedRestart = restart;
            version++;
        }
        List<Slot> after = warm.places.slots();
        Map<PodId, String> targets = warm.addresses();
        targets.keySet().retainAll(hosts(after).collect(toSet()));
        return view.version(version)
                .targets(targets)
                .sources(hosts(before).collect(toSet()))
                .hasAllSlots(hold.hasAllSlots())
                .change(
                        String.format(
                                Locale.ROOT,
                                "from %d to %d slots, and from %d to %d TaskManagers",
                                hosts(before).count(),
                                hosts(after).count(),
                                hosts(before).distinct().count(),
                                targets.size()))
                .build();
    }

    /** The job's slots, and the parallelism that they allow. */
    private List<Object> demand() {
        Map<JobVertexID, Integer> parallelism = new HashMap<>();
        hold.parallelism()
                .ifPresent(
                        next ->
                                hold.job()
                                        .getVertices()
                                        .forEach(
                                                vertex ->
                                                        parallelism.put(
                                                                vertex.getJobVertexID(),
                                                                next.getParallelism(
                                                                        vertex.getJobVertexID()))));
        return List.of(
                parallelism, hold.slots().stream().map(SlotInfo::getAllocationId).collect(toSet()));
    }

    private void dropLayout() {
        plannedDemand = List.of();
        warm.places.rescaleTo(null);
    }

    /** The TaskManager of each slot that has tasks. */
    private static Stream<PodId> hosts(List<Slot> slots) {
        return slots.stream().filter(slot -> !slot.tasks().isEmpty()).map(Slot::taskManager);
    }
}

package dev.flinkpool.internals;

import dev.flinkpool.plan.JobMove;
import dev.flinkpool.plan.Layout;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Slot;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.jobmanager.slots.TaskManagerGateway;
import org.apache.flink.runtime.jobmaster.SlotInfo;
import org.apache.flink.runtime.jobmaster.slotpool.DeclarativeSlotPool;
import org.apache.flink.runtime.jobmaster.slotpool.SlotPoolService;
import org.apache.flink.runtime.taskexecutor.slot.SlotOffer;
import org.apache.flink.runtime.taskmanager.TaskManagerLocation;
import org.apache.flink.util.FlinkExpectedException;
import org.apache.flink.util.clock.SystemClock;

/**
 * Replaces each of a leaver's slots with one on its standby. Left to the ResourceManager, that
 * would take several calls while the job stands still, and any TaskManager with room might get the
 * slots.
 */
final class SlotReplacement {
    /** After that, the ResourceManager's way is the quicker. */
    private static final long ALLOCATION_SECONDS = 2;

    private final SlotPoolService service;
    private final DeclarativeSlotPool pool;
    private final Scheduling scheduling;
    private final TaskPlacement places;

    /** A leaver's may be gone by the time that its standby is named. */
    final List<Slot> slotsBefore;

    private final Map<AllocationID, SlotInfo> sizes = new HashMap<>();

    private final Set<AllocationID> successors = new HashSet<>();
    private final Set<PodId> replaced = new HashSet<>();
    private int underWay;
    private boolean ended;

    SlotReplacement(
            SlotPoolService service,
            DeclarativeSlotPool pool,
            Scheduling scheduling,
            TaskPlacement places) {
        this.service = service;
        this.pool = pool;
        this.scheduling = scheduling;
        this.places = places;
        this.slotsBefore = places.slots();
        pool.getAllSlotsInformation().forEach(slot -> sizes.put(slot.getAllocationId(), slot));
    }

    boolean hasEnded() {
        return ended;
    }

    CompletableFuture<?> replace(
            JobMove move,
            TaskManagerLocation standby,
            TaskManagerGateway gateway,
            Function<List<SlotOffer>, CompletableFuture<List<SlotOffer>>> allocate,
            Executor mainThread) {
        Map<AllocationID, AllocationID> next = new HashMap<>();
        List<SlotOffer> offers = new ArrayList<>();
        Map<Slot, Slot> arriving =
                new Layout(move, slotsBefore).arrivingAt(PodIds.of(standby.getResourceID()));
        arriving.forEach(
                (old, target) -> {
                    SlotInfo size = Objects.requireNonNull(sizes.get(TaskPlacement.idOf(old)));
                    next.put(size.getAllocationId(), TaskPlacement.idOf(target));
                    offers.add(
                            new SlotOffer(
                                    TaskPlacement.idOf(target),
                                    size.getPhysicalSlotNumber(),
                                    size.getResourceProfile()));
                });
        CompletableFuture<List<SlotOffer>> allocated = allocate.apply(offers);
        underWay++;
        return allocated
                .orTimeout(ALLOCATION_SECONDS, TimeUnit.SECONDS)
                .thenAcceptAsync(
                        // A heartbeat fails any slot whose number is not the TaskManager's own.
                        numbered -> {
                            giveBackStopgaps(numbered.size());
                            // First, since a job that waits for slots takes them at once.
                            places.substitute(next);
                            // An offer would be refused while the job still has the leaver's slots.
                            pool.registerSlots(
                                    numbered,
                                    standby,
                                    gateway,
                                    SystemClock.getInstance().relativeTimeMillis());
                            next.values().stream()
                                    .filter(pool::containsFreeSlot)
                                    .forEach(scheduling::adopt);
                            successors.addAll(next.values());
                            arriving.keySet().forEach(old -> replaced.add(old.taskManager()));
                        },
                        mainThread)
                .whenCompleteAsync((done, failure) -> underWay--, mainThread);
    }

    /**
     * The ResourceManager may have been quicker, with slots on any TaskManager that has room. Flink
     * would then release the excess as idle, and might pick those that have the state.
     */
    private void giveBackStopgaps(int most) {
        Set<AllocationID> stopgaps = new HashSet<>();
        pool.getAllSlotsInformation().forEach(slot -> stopgaps.add(slot.getAllocationId()));
        stopgaps.removeAll(sizes.keySet());
        stopgaps.removeAll(successors);
        stopgaps.stream()
                .filter(pool::containsFreeSlot)
                .limit(most)
                .forEach(
                        slot ->
                                pool.releaseSlot(
                                        slot, new FlinkExpectedException("A standby has a slot.")));
    }

    boolean isUnderWay() {
        return underWay > 0;
    }

    /** Gives back the leaver's slots if they have been replaced. True once it has none left. */
    boolean tryToPartWith(ResourceID leaver) {
        if (!replaced.contains(PodIds.of(leaver))) {
            return false;
        }
        service.releaseFreeSlotsOnTaskManager(
                leaver, new FlinkExpectedException("A standby has taken over."));
        return !pool.containsSlots(leaver);
    }

    void end() {
        ended = true;
    }
}

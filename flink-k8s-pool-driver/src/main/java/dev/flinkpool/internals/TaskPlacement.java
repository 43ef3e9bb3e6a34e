package dev.flinkpool.internals;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import dev.flinkpool.plan.Slot;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.runtime.clusterframework.types.SlotProfile;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.executiongraph.ExecutionVertex;
import org.apache.flink.runtime.jobmaster.slotpool.DeclarativeSlotPool;
import org.apache.flink.runtime.jobmaster.slotpool.PhysicalSlotProvider;
import org.apache.flink.runtime.jobmaster.slotpool.PhysicalSlotProviderImpl;
import org.apache.flink.runtime.jobmaster.slotpool.PreviousAllocationSlotSelectionStrategy;
import org.apache.flink.runtime.jobmaster.slotpool.SlotSelectionStrategy;
import org.apache.flink.runtime.scheduler.DefaultScheduler;
import org.apache.flink.runtime.scheduler.ExecutionSlotAllocator;
import org.apache.flink.runtime.scheduler.SchedulerNG;
import org.apache.flink.runtime.scheduler.adaptive.AdaptiveScheduler;
import org.jspecify.annotations.Nullable;

/**
 * While a job moves, each of its restarts is placed as under local recovery: a task goes back to
 * its slot, so what a standby has fetched stays of use. A standby's slot passes for the one that it
 * replaces. It lives on the JobMaster's thread.
 */
final class TaskPlacement {
    static final class Members {
        final Class<?> sharing =
                Class.forName(
                        DefaultScheduler.class.getPackageName()
                                + ".SlotSharingExecutionSlotAllocator");
        final HiddenField<Object> allocator =
                new HiddenField<>(
                        DefaultScheduler.class,
                        "executionSlotAllocator",
                        ExecutionSlotAllocator.class);
        final HiddenField<Object> provider =
                new HiddenField<>(sharing, "slotProvider", PhysicalSlotProvider.class);
        final HiddenField<SlotSelectionStrategy> selection =
                new HiddenField<>(
                        PhysicalSlotProviderImpl.class,
                        "slotSelectionStrategy",
                        SlotSelectionStrategy.class);
        final AllocatorProxy.Members adaptive = new AllocatorProxy.Members();

        Members() throws ReflectiveOperationException {}
    }

    private final SchedulerNG scheduler;
    private final Scheduling scheduling;
    private final DeclarativeSlotPool pool;
    private final Members members;
    private final Map<AllocationID, AllocationID> successors = new HashMap<>();
    private @Nullable Runnable undo;
    private @Nullable RescaleLayout rescale;

    TaskPlacement(
            SchedulerNG scheduler,
            Scheduling scheduling,
            DeclarativeSlotPool pool,
            Members members) {
        this.scheduler = scheduler;
        this.scheduling = scheduling;
        this.pool = pool;
        this.members = members;
    }

    static AllocationID idOf(Slot slot) {
        return AllocationID.fromHexString(slot.id());
    }

    /** The job's slots, each with the tasks that it is to get at the next restart. */
    List<Slot> slots() {
        return rescale()
                .map(layout -> withTasks(layout.tasks(this::successorOf)))
                .orElseGet(this::slotsInUse);
    }

    /** Until the job has its next graph, or this is called with null. */
    void rescaleTo(@Nullable RescaleLayout layout) {
        rescale = layout;
    }

    Optional<RescaleLayout> rescale() {
        return Optional.ofNullable(rescale)
                .filter(
                        layout ->
                                scheduling.latestGraph().filter(layout.graph::equals).isPresent());
    }

    /** The job's slots, each with the tasks that run there, or did last. */
    List<Slot> slotsInUse() {
        Map<AllocationID, Set<String>> tasks = new HashMap<>();
        for (ExecutionVertex task :
                scheduling
                        .latestGraph()
                        .map(ExecutionGraph::getAllExecutionVertices)
                        .orElse(List.of())) {
            Optional.ofNullable(task.getCurrentExecutionAttempt().getAssignedAllocationID())
                    .or(task::findLastAllocation)
                    .ifPresent(
                            slot ->
                                    tasks.computeIfAbsent(
                                                    successorOf(slot), first -> new HashSet<>())
                                            .add(task.getID().toString()));
        }
        return withTasks(tasks);
    }

    private List<Slot> withTasks(Map<AllocationID, Set<String>> tasks) {
        return pool.getAllSlotsInformation().stream()
                .map(
                        slot ->
                                Slot.of(
                                        slot.getAllocationId().toHexString(),
                                        PodIds.of(slot.getTaskManagerLocation().getResourceID()),
                                        tasks.getOrDefault(slot.getAllocationId(), Set.of())))
                .collect(toList());
    }

    void keep() {
        if (undo != null) {
            return;
        }
        if (scheduler instanceof AdaptiveScheduler) {
            AllocatorProxy allocator =
                    AllocatorProxy.of((AdaptiveScheduler) scheduler, members.adaptive);
            allocator.placeBy(this::slots);
            undo = () -> allocator.placeBy(List::of);
        } else if (members.sharing.isInstance(members.allocator.get(scheduler))) {
            Object provider = members.provider.get(members.allocator.get(scheduler));
            undo =
                    members.selection.replace(
                            provider, preferringEarlierSlots(members.selection.get(provider)));
        }
    }

    void substitute(Map<AllocationID, AllocationID> standbysByLeaversSlot) {
        keep();
        successors.putAll(standbysByLeaversSlot);
    }

    AllocationID successorOf(AllocationID slot) {
        return successors.getOrDefault(slot, slot);
    }

    void end() {
        Optional.ofNullable(undo).ifPresent(Runnable::run);
        undo = null;
        successors.clear();
        rescale = null;
    }

    /** A proxy, since the strategy's first parameter changed its type in Flink 2.0. */
    private SlotSelectionStrategy preferringEarlierSlots(SlotSelectionStrategy theJobs) {
        SlotSelectionStrategy local = PreviousAllocationSlotSelectionStrategy.create(theJobs);
        return Proxies.of(
                SlotSelectionStrategy.class,
                (proxy, method, arguments) ->
                        arguments != null && arguments.length == 2
                                ? Proxies.passOn(
                                        local,
                                        method,
                                        new Object[] {
                                            arguments[0], withSuccessors((SlotProfile) arguments[1])
                                        })
                                : Proxies.passOn(theJobs, method, arguments));
    }

    private SlotProfile withSuccessors(SlotProfile request) {
        Set<AllocationID> earlier = successorsOf(request.getPreferredAllocations());
        return SlotProfile.priorAllocation(
                request.getTaskResourceProfile(),
                request.getPhysicalSlotResourceProfile(),
                request.getPreferredLocations(),
                earlier,
                // A task whose own slot is gone must not take another's.
                earlier.stream().anyMatch(pool::containsFreeSlot)
                        ? Set.of()
                        : successorsOf(request.getReservedAllocations()));
    }

    private Set<AllocationID> successorsOf(Collection<AllocationID> slots) {
        return slots.stream().map(this::successorOf).collect(toSet());
    }
}

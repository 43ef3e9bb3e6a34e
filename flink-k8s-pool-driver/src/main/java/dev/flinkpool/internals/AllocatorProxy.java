package dev.flinkpool.internals;

import dev.flinkpool.plan.Slot;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.runtime.jobmaster.SlotInfo;
import org.apache.flink.runtime.scheduler.adaptive.AdaptiveScheduler;
import org.apache.flink.runtime.scheduler.adaptive.JobSchedulingPlan;
import org.apache.flink.runtime.scheduler.adaptive.JobSchedulingPlan.SlotAssignment;
import org.apache.flink.runtime.scheduler.adaptive.allocator.SlotAllocator;
import org.apache.flink.runtime.scheduler.adaptive.allocator.SlotSharingSlotAllocator;
import org.apache.flink.runtime.scheduler.strategy.ExecutionVertexID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stands before the adaptive scheduler's slot allocator. It only changes which of the job's free
 * slots each group of tasks gets. A fault of ours here would fail the job.
 */
final class AllocatorProxy implements InvocationHandler {
    static final class Members {
        final HiddenField<SlotAllocator> allocator =
                new HiddenField<>(AdaptiveScheduler.class, "slotAllocator", SlotAllocator.class);
        final HiddenField<Set<ExecutionVertexID>> tasks =
                new HiddenField<>(
                        Class.forName(
                                SlotSharingSlotAllocator.class.getName()
                                        + "$ExecutionSlotSharingGroup"),
                        "containedExecutionVertices",
                        Set.class);

        Members() throws ReflectiveOperationException {}
    }

    private static final Logger LOG = LoggerFactory.getLogger(AllocatorProxy.class);

    final SlotAllocator flinks;
    private final Members members;
    private volatile Map<AllocationID, String> recovered = Map.of();
    private Supplier<List<Slot>> layout = List::of;
    private @Nullable RescaleHold hold;

    private AllocatorProxy(SlotAllocator flinks, Members members) {
        this.flinks = flinks;
        this.members = members;
    }

    /** A scheduler keeps the one that it has. For any thread. */
    static synchronized AllocatorProxy of(AdaptiveScheduler scheduler, Members members) {
        SlotAllocator current = members.allocator.get(scheduler);
        if (Proxy.isProxyClass(current.getClass())) {
            return (AllocatorProxy) Proxy.getInvocationHandler(current);
        }
        AllocatorProxy proxy = new AllocatorProxy(current, members);
        members.allocator.set(scheduler, Proxies.of(SlotAllocator.class, proxy));
        return proxy;
    }

    /**
     * For the next graph only: one task for each slot, as under the last leader. For any thread.
     */
    void recover(Map<AllocationID, String> places) {
        recovered = places;
    }

    void placeBy(Supplier<List<Slot>> slots) {
        layout = slots;
    }

    RescaleHold hold(Supplier<RescaleHold> first) {
        if (hold == null) {
            hold = first.get();
        }
        return hold;
    }

    Set<ExecutionVertexID> tasksOf(SlotAssignment assignment) {
        return members.tasks.get(assignment.getTarget());
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
            throws Throwable {
        Object answer = Proxies.passOn(flinks, method, arguments);
        try {
            if (method.getName().equals("determineParallelism") && hold != null) {
                // Flink asks this before it decides on any rescale.
                hold.standBeforeTheDecision();
            } else if (method.getName().equals("determineParallelismAndCalculateAssignment")) {
                Collection<?> free = (Collection<?>) Objects.requireNonNull(arguments)[1];
                return ((Optional<?>) Objects.requireNonNull(answer))
                        .map(plan -> rearranged((JobSchedulingPlan) plan, free));
            }
        } catch (RuntimeException | LinkageError e) {
            LOG.warn(
                    "Flink rescales and places the tasks by itself, so they may download their state.",
                    e);
        }
        return answer;
    }

    private JobSchedulingPlan rearranged(JobSchedulingPlan plan, Collection<?> freeSlots) {
        Map<String, SlotInfo> slotsByTask = wantedAmong(freeSlots);
        recovered = Map.of();
        if (slotsByTask.isEmpty()) {
            return plan;
        }
        Map<AllocationID, SlotAssignment> placed = new HashMap<>();
        Deque<Object> homeless = new ArrayDeque<>();
        for (SlotAssignment group : plan.getSlotAssignments()) {
            tasksOf(group).stream()
                    .map(task -> slotsByTask.get(task.toString()))
                    .filter(slot -> slot != null && !placed.containsKey(slot.getAllocationId()))
                    .findAny()
                    .ifPresentOrElse(
                            slot ->
                                    placed.put(
                                            slot.getAllocationId(),
                                            new SlotAssignment(slot, group.getTarget())),
                            () -> homeless.add(group.getTarget()));
        }
        for (SlotAssignment group : plan.getSlotAssignments()) {
            if (!homeless.isEmpty()) {
                placed.computeIfAbsent(
                        group.getSlotInfo().getAllocationId(),
                        unclaimed -> new SlotAssignment(group.getSlotInfo(), homeless.remove()));
            }
        }
        return new JobSchedulingPlan(plan.getVertexParallelism(), List.copyOf(placed.values()));
    }

    private Map<String, SlotInfo> wantedAmong(Collection<?> freeSlots) {
        Map<AllocationID, SlotInfo> free = new HashMap<>();
        freeSlots.forEach(slot -> free.put(((SlotInfo) slot).getAllocationId(), (SlotInfo) slot));
        Map<String, AllocationID> wanted = new HashMap<>();
        recovered.forEach((slot, task) -> wanted.put(task, slot));
        layout.get()
                .forEach(
                        slot ->
                                slot.tasks()
                                        .forEach(
                                                task ->
                                                        wanted.put(
                                                                task, TaskPlacement.idOf(slot))));
        Map<String, SlotInfo> slotsByTask = new HashMap<>();
        wanted.forEach(
                (task, id) ->
                        Optional.ofNullable(free.get(id))
                                .ifPresent(slot -> slotsByTask.put(task, slot)));
        return slotsByTask;
    }
}

package dev.flinkpool.internals;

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
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.runtime.jobmaster.SlotInfo;
import org.apache.flink.runtime.scheduler.adaptive.JobSchedulingPlan;
import org.apache.flink.runtime.scheduler.adaptive.JobSchedulingPlan.SlotAssignment;
import org.apache.flink.runtime.scheduler.adaptive.allocator.SlotSharingSlotAllocator;
import org.apache.flink.runtime.scheduler.strategy.ExecutionVertexID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * As {@link RecoveredTaskPlacement}, for the adaptive scheduler. It only changes which of the job's
 * free slots each group of tasks gets.
 */
final class RecoveredAssignment implements InvocationHandler {
    static final class Members {
        final HiddenField<Set<ExecutionVertexID>> tasks =
                new HiddenField<>(
                        Class.forName(
                                SlotSharingSlotAllocator.class.getName()
                                        + "$ExecutionSlotSharingGroup"),
                        "containedExecutionVertices",
                        Set.class);

        Members() throws ReflectiveOperationException {}
    }

    private static final Logger LOG = LoggerFactory.getLogger(RecoveredAssignment.class);

    private final Members members;
    private final Object theJobs;
    private final Map<AllocationID, String> wanted;
    private final Runnable stepAside;

    RecoveredAssignment(
            Members members, Object theJobs, Map<AllocationID, String> wanted, Runnable stepAside) {
        this.members = members;
        this.theJobs = theJobs;
        this.wanted = wanted;
        this.stepAside = stepAside;
    }

    /** Flink's own allocator, whether or not one of these stands before it. */
    static Object unwrap(Object allocator) {
        return Proxy.isProxyClass(allocator.getClass())
                ? ((RecoveredAssignment) Proxy.getInvocationHandler(allocator)).theJobs
                : allocator;
    }

    /** A fault of ours here would fail the job. */
    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
            throws Throwable {
        Object answer = Proxies.passOn(theJobs, method, arguments);
        if (!method.getName().equals("determineParallelismAndCalculateAssignment")
                || Objects.equals(answer, Optional.empty())) {
            return answer;
        }
        try {
            stepAside.run();
            var plan =
                    (JobSchedulingPlan)
                            ((Optional<?>) Objects.requireNonNull(answer)).orElseThrow();
            return Optional.of(
                    rearranged(plan, (Collection<?>) Objects.requireNonNull(arguments)[1]));
        } catch (RuntimeException | LinkageError e) {
            LOG.warn("Flink places the recovered tasks, so they may download their state.", e);
            return answer;
        }
    }

    private JobSchedulingPlan rearranged(JobSchedulingPlan plan, Collection<?> freeSlots) {
        Map<String, SlotInfo> slotsByTask = new HashMap<>();
        for (Object free : freeSlots) {
            SlotInfo slot = (SlotInfo) free;
            Optional.ofNullable(wanted.get(slot.getAllocationId()))
                    .ifPresent(task -> slotsByTask.put(task, slot));
        }
        Map<AllocationID, SlotAssignment> placed = new HashMap<>();
        Deque<Object> homeless = new ArrayDeque<>();
        for (SlotAssignment flinks : plan.getSlotAssignments()) {
            members.tasks.get(flinks.getTarget()).stream()
                    .map(task -> slotsByTask.get(task.toString()))
                    .filter(Objects::nonNull)
                    .findAny()
                    .ifPresentOrElse(
                            slot ->
                                    placed.put(
                                            slot.getAllocationId(),
                                            new SlotAssignment(slot, flinks.getTarget())),
                            () -> homeless.add(flinks.getTarget()));
        }
        for (SlotAssignment flinks : plan.getSlotAssignments()) {
            if (!homeless.isEmpty()) {
                placed.computeIfAbsent(
                        flinks.getSlotInfo().getAllocationId(),
                        unclaimed -> new SlotAssignment(flinks.getSlotInfo(), homeless.remove()));
            }
        }
        return new JobSchedulingPlan(plan.getVertexParallelism(), List.copyOf(placed.values()));
    }
}

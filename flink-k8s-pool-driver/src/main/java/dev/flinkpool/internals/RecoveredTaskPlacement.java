package dev.flinkpool.internals;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.runtime.jobmaster.JobMaster;
import org.apache.flink.runtime.jobmaster.SlotInfo;
import org.apache.flink.runtime.jobmaster.SlotRequestId;
import org.apache.flink.runtime.jobmaster.slotpool.DeclarativeSlotPoolBridge;
import org.apache.flink.runtime.jobmaster.slotpool.RequestSlotMatchingStrategy;
import org.apache.flink.runtime.rpc.RpcService;
import org.apache.flink.runtime.scheduler.DefaultScheduler;
import org.apache.flink.runtime.scheduler.SchedulerNG;
import org.apache.flink.runtime.scheduler.adaptive.AdaptiveScheduler;
import org.apache.flink.runtime.scheduler.strategy.ExecutionVertexID;
import org.jspecify.annotations.Nullable;

/**
 * TaskManagers keep their slots through a change of leader, and offer them again. The default
 * scheduler would fill them in the order that they come. This gives each the tasks that it had. It
 * is a proxy, since the strategy has more parameters from Flink 2.2 on.
 */
public final class RecoveredTaskPlacement implements InvocationHandler {
    public static final class Members {
        final TaskPlacement.Members places = new TaskPlacement.Members();

        final ClosedSlots.Members slots = new ClosedSlots.Members();
        final HiddenField<Object> scheduler =
                new HiddenField<>(JobMaster.class, "schedulerNG", SchedulerNG.class);
        final HiddenField<Object> strategy =
                new HiddenField<>(
                        DeclarativeSlotPoolBridge.class,
                        "requestSlotMatchingStrategy",
                        RequestSlotMatchingStrategy.class);
        final HiddenField<Map<?, ?>> sharedSlots =
                new HiddenField<>(places.sharing, "sharedSlots", Map.class);
        final HiddenField<Set<ExecutionVertexID>> tasks =
                new HiddenField<>(
                        beside(DefaultScheduler.class, "ExecutionSlotSharingGroup"),
                        "executionVertexIds",
                        Set.class);
        final HiddenField<SlotRequestId> sharedRequest =
                new HiddenField<>(
                        beside(DefaultScheduler.class, "SharedSlot"),
                        "physicalSlotRequestId",
                        SlotRequestId.class);
        final HiddenField<SlotRequestId> pendingRequest =
                new HiddenField<>(
                        beside(DeclarativeSlotPoolBridge.class, "PendingRequest"),
                        "slotRequestId",
                        SlotRequestId.class);

        /**
         * @throws ReflectiveOperationException for the first that this Flink lacks
         */
        public Members() throws ReflectiveOperationException {}

        private static Class<?> beside(Class<?> known, String name) throws ClassNotFoundException {
            return Class.forName(known.getPackageName() + "." + name);
        }
    }

    /** A TaskManager gives up its slots after 10 s without a master, unless it is set otherwise. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private static final Duration POLL = Duration.ofMillis(10);

    private final Members members;
    private final Object allocator;
    private final Object theJobs;
    private final Map<AllocationID, String> wanted;

    private RecoveredTaskPlacement(
            Members members, Object allocator, Object theJobs, Map<AllocationID, String> wanted) {
        this.members = members;
        this.allocator = allocator;
        this.theJobs = theJobs;
        this.wanted = new HashMap<>(wanted);
    }

    /**
     * Blocks until that many masters have been made. They schedule before the driver hears of them.
     *
     * @param places one task for each slot
     */
    public static void keep(RpcService rpc, int jobs, Map<AllocationID, String> places)
            throws ReflectiveOperationException {
        Members members = new Members();
        RpcEndpoints endpoints = new RpcEndpoints(rpc);
        Set<JobMaster> served = new HashSet<>();
        Deadline due = Deadline.fromNow(PATIENCE);
        while (!places.isEmpty() && served.size() < jobs && due.hasTimeLeft()) {
            for (JobMaster master : endpoints.ofType(JobMaster.class)) {
                // It is listed from the start of its constructor.
                Object scheduler = members.scheduler.find(master);
                if (scheduler != null && served.add(master)) {
                    install(members, master, UserRequests.unwrap(scheduler), places);
                }
            }
            LockSupport.parkNanos(POLL.toNanos());
        }
    }

    private static void install(
            Members members, JobMaster master, Object scheduler, Map<AllocationID, String> places) {
        if (scheduler instanceof AdaptiveScheduler) {
            AllocatorProxy.of((AdaptiveScheduler) scheduler, members.places.adaptive)
                    .recover(places);
            return;
        }
        Object allocator = members.places.allocator.get(scheduler);
        if (members.places.sharing.isInstance(allocator)) {
            Object pool = members.slots.serviceOf(master);

            var handler =
                    new RecoveredTaskPlacement(
                            members, allocator, members.strategy.get(pool), places);
            members.strategy.set(pool, Proxies.of(RequestSlotMatchingStrategy.class, handler));
        }
    }

    /** Flink's own strategy makes every match: first of each pair alone, and then of the rest. */
    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
            throws Throwable {
        if (wanted.isEmpty() || arguments == null || !(arguments[0] instanceof Collection)) {
            return Proxies.passOn(theJobs, method, arguments);
        }
        List<Object> slots = new ArrayList<>((Collection<?>) arguments[0]);
        List<Object> requests = new ArrayList<>((Collection<?>) arguments[1]);
        Map<String, Object> requestsByTask = byTask(requests);
        List<Object> matches = new ArrayList<>();
        for (Object slot : List.copyOf(slots)) {
            Object request = requestsByTask.get(wanted.remove(((SlotInfo) slot).getAllocationId()));
            if (request != null
                    && requests.contains(request)
                    && matches.addAll(match(method, arguments, List.of(slot), List.of(request)))) {
                slots.remove(slot);
                requests.remove(request);
            }
        }
        matches.addAll(match(method, arguments, slots, requests));
        return matches;
    }

    private Map<String, Object> byTask(List<Object> requests) {
        Map<SlotRequestId, Object> byId = new HashMap<>();
        requests.forEach(request -> byId.put(members.pendingRequest.get(request), request));
        Map<String, Object> byTask = new HashMap<>();
        members.sharedSlots
                .get(allocator)
                .forEach(
                        (group, slot) -> {
                            Object request = byId.get(members.sharedRequest.get(slot));
                            if (request != null) {
                                members.tasks
                                        .get(group)
                                        .forEach(task -> byTask.put(task.toString(), request));
                            }
                        });
        return byTask;
    }

    private Collection<?> match(Method method, Object[] arguments, List<?> slots, List<?> requests)
            throws ReflectiveOperationException {
        Object[] narrowed = arguments.clone();
        narrowed[0] = slots;
        narrowed[1] = requests;
        return (Collection<?>) method.invoke(theJobs, narrowed);
    }
}

package dev.flinkpool.internals;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.concurrent.ComponentMainThreadExecutor;
import org.apache.flink.runtime.jobmaster.JobMaster;
import org.apache.flink.runtime.rpc.RpcEndpoint;
import org.apache.flink.runtime.rpc.RpcService;
import org.apache.flink.runtime.scheduler.DefaultScheduler;
import org.apache.flink.runtime.scheduler.SchedulerNG;
import org.apache.flink.runtime.scheduler.adaptive.AdaptiveScheduler;
import org.jspecify.annotations.Nullable;

/** The way from the ResourceManager to the JobMasters, which share its process and RPC service. */
public final class FlinkInternals {
    private final RpcEndpoints endpoints;
    private final HiddenField<ComponentMainThreadExecutor> mainThread;
    private final HiddenField<SchedulerNG> scheduler;
    private final HiddenField<Map<ResourceID, ?>> taskManagers;
    private final DefaultScheduling.Members defaults = new DefaultScheduling.Members();
    private final AdaptiveScheduling.Members adaptive = new AdaptiveScheduling.Members();
    private final JobControl.Members control = new JobControl.Members();
    private final ClosedSlots.Members slots = new ClosedSlots.Members();

    private volatile WarmControl.@Nullable Members warm;
    private volatile RescaleHold.@Nullable Members rescales;

    /**
     * Looks up every member that this package reaches by name.
     *
     * @throws ReflectiveOperationException for the first that this Flink lacks
     */
    public FlinkInternals(RpcService rpc) throws ReflectiveOperationException {
        endpoints = new RpcEndpoints(rpc);
        mainThread =
                new HiddenField<>(
                        RpcEndpoint.class,
                        "mainThreadExecutor",
                        Class.forName(RpcEndpoint.class.getName() + "$MainThreadExecutor"));
        scheduler = new HiddenField<>(JobMaster.class, "schedulerNG", SchedulerNG.class);
        taskManagers = new HiddenField<>(JobMaster.class, "registeredTaskManagers", Map.class);
    }

    /**
     * Looks up what {@link WarmControl} needs. Planned restarts work without it.
     *
     * @throws ReflectiveOperationException for the first member that this Flink lacks
     */
    public void allowWarmMoves() throws ReflectiveOperationException {
        warm = new WarmControl.Members(slots, taskManagers);
    }

    /**
     * Looks up what {@link RescaleControl} needs beyond that.
     *
     * @throws ReflectiveOperationException for the first member that this Flink lacks
     */
    public void allowWarmRescales() throws ReflectiveOperationException {
        rescales = new RescaleHold.Members();
    }

    /** Fails if no JobMaster of this process has the address, or if its scheduler is unknown. */
    public CompletableFuture<JobControl> jobAt(String address) {
        Optional<JobMaster> master =
                endpoints.ofType(JobMaster.class).stream()
                        .filter(one -> address.equals(one.getAddress()))
                        .findAny();
        if (master.isEmpty()) {
            return CompletableFuture.failedFuture(
                    new IllegalStateException("this process has no JobMaster at " + address));
        }
        ComponentMainThreadExecutor thread = mainThread.get(master.get());
        return CompletableFuture.supplyAsync(() -> controlOf(master.get(), thread), thread);
    }

    private JobControl controlOf(JobMaster master, ComponentMainThreadExecutor thread) {
        UserRequests requests = UserRequests.of(master, scheduler, thread);
        Scheduling scheduling = schedulingOf(requests.scheduler);
        WarmControl.Members members = warm;
        JobActivity activity = new JobActivity(thread, scheduling, requests);
        WarmControl moves =
                members == null
                        ? null
                        : new WarmControl(master, requests.scheduler, scheduling, thread, members);
        JobControl job =
                new JobControl(
                        thread,
                        scheduling,
                        activity,
                        new JobSlots(master, taskManagers.get(master).keySet(), slots),
                        control,
                        moves);
        RescaleHold.Members holds = rescales;
        if (members != null
                && moves != null
                && holds != null
                && requests.scheduler instanceof AdaptiveScheduler) {
            var adaptiveScheduler = (AdaptiveScheduler) requests.scheduler;
            AllocatorProxy allocator =
                    AllocatorProxy.of(adaptiveScheduler, members.places.adaptive);
            RescaleHold hold =
                    allocator.hold(
                            () ->
                                    new RescaleHold(
                                            adaptiveScheduler, allocator.flinks, thread, holds));
            job.holdRescalesWith(
                    new RescaleControl(hold, allocator, moves, scheduling, activity, thread));
        }
        return job;
    }

    private Scheduling schedulingOf(SchedulerNG found) {
        if (found instanceof DefaultScheduler) {
            return new DefaultScheduling((DefaultScheduler) found, defaults);
        }
        if (found instanceof AdaptiveScheduler) {
            return new AdaptiveScheduling((AdaptiveScheduler) found, adaptive);
        }
        throw new IllegalStateException("a job has the scheduler " + found.getClass().getName());
    }
}

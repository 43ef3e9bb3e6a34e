package dev.flinkpool.flink;

import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.Usage;
import java.time.Clock;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.apache.flink.runtime.clusterframework.types.ResourceProfile;
import org.apache.flink.runtime.resourcemanager.TaskExecutorRegistration;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;
import org.apache.flink.runtime.resourcemanager.slotmanager.SlotManagerUtils;
import org.apache.flink.runtime.rpc.RpcService;
import org.apache.flink.runtime.taskexecutor.TaskExecutorGateway;
import org.apache.flink.util.FlinkExpectedException;

/** The process of a worker that has been let through to register. It lives on the main thread. */
final class WorkerProcess {
    private final Supplier<CompletableFuture<TaskExecutorGateway>> gateway;
    private final ResourceProfile total;
    private final WorkerResourceSpec spec;
    private final IdleProbe probe;
    private boolean registered;
    private boolean stopping;

    /**
     * @param mainThread runs a task on the main thread, and then a pass
     */
    WorkerProcess(TaskExecutorRegistration call, RpcService rpc, Executor mainThread, Clock clock) {
        gateway = () -> rpc.connect(call.getTaskExecutorAddress(), TaskExecutorGateway.class);
        total = call.getTotalResourceProfile();
        int slots =
                SlotManagerUtils.calculateDefaultNumSlots(
                        total, call.getDefaultSlotResourceProfile());
        spec = WorkerResourceSpec.fromTotalResourceProfile(total, slots);
        probe =
                new IdleProbe(
                        () ->
                                gateway.get()
                                        .thenCompose(TaskExecutorGateway::canBeReleased)
                                        .whenCompleteAsync((idle, failure) -> {}, mainThread),
                        clock);
    }

    /**
     * The spec under which the slot manager counts it. Flink's own figure also counts each slot in
     * use, so it would miss a busy adopted worker, and ask for another again and again.
     */
    WorkerResourceSpec spec() {
        return spec;
    }

    ResourceProfile size() {
        return total;
    }

    /** It has reported its slots. */
    void markRegistered() {
        registered = true;
    }

    boolean isRegistered() {
        return registered;
    }

    Usage usage(Map<String, JobState> jobsWithSlots) {
        if (jobsWithSlots.isEmpty()) {
            return Usage.slotless(probe.kind());
        }
        probe.reset();
        return Usage.busy(jobsWithSlots);
    }

    /** Disconnected, it registers again, and is refused. It then exits, and frees no slot. */
    void stop() {
        stopping = true;
        Exception cause = new FlinkExpectedException("The TaskManager moves with its volume.");
        CompletableFuture<?> unused =
                gateway.get().thenAccept(process -> process.disconnectResourceManager(cause));
    }

    boolean isStopping() {
        return stopping;
    }
}

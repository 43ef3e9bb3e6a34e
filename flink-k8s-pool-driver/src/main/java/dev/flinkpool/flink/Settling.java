package dev.flinkpool.flink;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.flink.runtime.resourcemanager.TaskExecutorRegistration;
import org.apache.flink.runtime.rpc.RpcService;
import org.apache.flink.runtime.taskexecutor.TaskExecutorGateway;

/**
 * A standby that has just called to register is still compiling its start-up code, and has never
 * answered a call. It gets a moment for both now, rather than while its job stands still.
 */
final class Settling {
    private static final Duration TIME = Duration.ofSeconds(1);

    private final RpcService rpc;
    private final Clock clock;
    private final Map<String, Instant> dueByPodUid = new HashMap<>();

    Settling(RpcService rpc, Clock clock) {
        this.rpc = rpc;
        this.clock = clock;
    }

    void begin(TaskExecutorRegistration call) {
        String podUid = call.getResourceId().getMetadata();
        if (dueByPodUid.putIfAbsent(podUid, clock.instant().plus(TIME)) == null) {
            // Any harmless call will do. If it fails, so will Flink's own, which reports that.
            CompletableFuture<?> unused =
                    rpc.connect(call.getTaskExecutorAddress(), TaskExecutorGateway.class)
                            .thenCompose(TaskExecutorGateway::canBeReleased);
        }
    }

    /**
     * @param settled takes a pod's UID
     */
    void endDue(Consumer<String> settled) {
        for (Map.Entry<String, Instant> entry : Map.copyOf(dueByPodUid).entrySet()) {
            if (!clock.instant().isBefore(entry.getValue())) {
                dueByPodUid.remove(entry.getKey());
                settled.accept(entry.getKey());
            }
        }
    }
}

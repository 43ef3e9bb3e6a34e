package dev.flinkpool.jobs;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.engine.Observer;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Standing;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.pool.AgentGateway;
import org.apache.flink.runtime.entrypoint.ClusterInformation;
import org.apache.flink.runtime.rpc.RpcService;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** What every part of a warm move works with. */
public final class MoveContext {
    /** Flink's own timeout can be set to minutes, and a handover would wait for them. */
    private static final long CONNECT_SECONDS = 10;

    final ClusterInformation cluster;
    final PoolSettings settings;
    final Observer observer;
    final Executor mainThread;
    final Executor blockable;
    final FetchRate rate;
    public final BootedStandbys standbys = new BootedStandbys();
    volatile byte @Nullable [] tokens;
    Supplier<Map<PodId, Standing>> standings = Map::of;
    boolean packsTasks = true;
    private final RpcService rpc;
    private final Clock clock;

    /**
     * @param mainThread runs a task on the main thread, and then a pass
     */
    public MoveContext(
            RpcService rpc,
            ClusterInformation cluster,
            PoolSettings settings,
            Observer observer,
            Executor mainThread,
            Executor blockable,
            Clock clock) {
        this.rpc = rpc;
        this.cluster = cluster;
        this.settings = settings;
        this.observer = observer;
        this.mainThread = mainThread;
        this.blockable = blockable;
        this.clock = clock;
        this.rate = new FetchRate(settings.fetchBytesPerSecond());
    }

    /** For any thread. A TaskManager gets them only when it registers. */
    public void useTokens(byte[] delegationTokens) {
        tokens = delegationTokens;
    }

    /** A rescale keeps to Flink's own layout if the user has that balance the tasks. */
    public void layOutBy(Supplier<Map<PodId, Standing>> ofTaskManagers, Configuration flink) {
        standings = ofTaskManagers;
        packsTasks =
                !Set.of("slots", "tasks")
                        .contains(
                                flink.getString("taskmanager.load-balance.mode", "")
                                        .toLowerCase(Locale.ROOT));
    }

    boolean takesTooLongToFetch(long stateBytes) {
        return settings.warmState()
                && rate.timeFor(stateBytes, now()).compareTo(settings.handoverTimeout()) > 0;
    }

    Instant now() {
        return clock.instant();
    }

    boolean hasPassed(Duration time, Instant since) {
        return !now().isBefore(since.plus(time));
    }

    /** Fails if that TaskManager has no agent that can help. */
    CompletableFuture<AgentGateway> agentOf(String taskManagerAddress) {
        String address = taskManagerAddress.replaceFirst("[^/]*$", AgentGateway.ENDPOINT);
        return rpc.connect(address, AgentGateway.class)
                .orTimeout(CONNECT_SECONDS, TimeUnit.SECONDS);
    }

    void say(Reason reason, String layout, Object... values) {
        observer.notice(Notice.of(reason, String.format(Locale.ROOT, layout, values)));
    }

    static String causeOf(Throwable failure) {
        return ExceptionUtils.stripCompletionException(failure)
                .toString()
                .lines()
                .findFirst()
                .orElse("");
    }

    static String mebibytes(long bytes) {
        return String.format(Locale.ROOT, "%.1f MiB", bytes / (double) (1 << 20));
    }
}

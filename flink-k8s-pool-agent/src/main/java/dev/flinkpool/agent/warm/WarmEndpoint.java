package dev.flinkpool.agent.warm;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.pool.AgentGateway;
import org.apache.flink.kubernetes.pool.ExpectedJob;
import org.apache.flink.kubernetes.pool.LoadedClasses;
import org.apache.flink.kubernetes.pool.RestoreTally;
import org.apache.flink.kubernetes.pool.StandbyProgress;
import org.apache.flink.kubernetes.pool.StateFile;
import org.apache.flink.runtime.blob.TaskExecutorBlobService;
import org.apache.flink.runtime.messages.Acknowledge;
import org.apache.flink.runtime.rpc.RpcEndpoint;
import org.apache.flink.runtime.security.token.DelegationTokenReceiverRepository;
import org.apache.flink.runtime.taskexecutor.TaskExecutor;
import org.apache.flink.runtime.taskexecutor.slot.SlotOffer;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.flink.util.concurrent.FutureUtils;
import org.apache.flink.util.function.FunctionUtils;

/** Answers the driver. Public, for Flink's RPC dispatch. */
public final class WarmEndpoint extends RpcEndpoint implements AgentGateway {
    private static final String SWITCH = "kubernetes.pool.handover.warm-state";

    /** As many as Flink's own download uses by default. */
    private static final int FETCHERS = 4;

    private static final int SWEEP_SECONDS = 1;
    private static final int KEEP_ALIVE_SECONDS = 60;

    private final TaskExecutorAccess taskManager;
    private final TaskExecutorBlobService blobs;
    private final DelegationTokenReceiverRepository tokens;
    private final File scratch;
    private final LocalDisk disk;
    private final DiskRoom room;
    private final StateStores stores;
    private final Throttle throttle = new Throttle();
    private final Executor fetchers = threads("fetch", FETCHERS);
    private final Executor helpers = threads("helper", 2);
    private final Map<JobID, JobRestores> moves = new ConcurrentHashMap<>();
    private final Map<JobID, IncomingJob> incoming = new HashMap<>();
    private final Map<JobID, Deadline> leases = new HashMap<>();

    private final CompletableFuture<Optional<GeneratedCode>> generated = new CompletableFuture<>();
    private boolean wasShort;
    private volatile boolean heapFits;

    private WarmEndpoint(
            TaskExecutor executor,
            TaskExecutorAccess.Members members,
            TaskExecutorBlobService blobs,
            DelegationTokenReceiverRepository tokens,
            File scratch,
            LocalDisk disk)
            throws IOException {
        super(executor.getRpcService(), ENDPOINT);
        this.taskManager = new TaskExecutorAccess(executor, members);
        this.blobs = blobs;
        this.tokens = tokens;
        this.scratch = scratch;
        this.disk = disk;
        this.room =
                new DiskRoom(
                        disk.folder(),
                        scratch.toPath(),
                        System.getenv().getOrDefault(DiskRoom.VARIABLE, ""));
        this.stores =
                new StateStores(
                        disk, taskManager, job -> Optional.ofNullable(moves.get(job)), helpers);
    }

    /** Call before the TaskManager starts. If this throws, the TaskManager is as Flink made it. */
    public static void install(
            TaskExecutor executor,
            Configuration cluster,
            TaskExecutorBlobService blobs,
            DelegationTokenReceiverRepository tokens,
            File scratch)
            throws IOException, ReflectiveOperationException {
        if (cluster.getString(SWITCH, "").strip().equalsIgnoreCase("false")) {
            return;
        }
        LocalDisk disk = new LocalDisk(cluster, scratch);
        WarmEndpoint endpoint =
                new WarmEndpoint(
                        executor, new TaskExecutorAccess.Members(), blobs, tokens, scratch, disk);
        endpoint.taskManager.useStateStores(endpoint.stores);
        endpoint.start();
    }

    @Override
    protected void onStart() {
        sweep();
        scheduleRunAsync(this::keepGeneratedCode, KEEP_ALIVE_SECONDS, TimeUnit.SECONDS);
    }

    @Override
    public CompletableFuture<String[]> loadedClasses() {
        return FutureUtils.supplyAsync(LoadedClasses::ofThisJvm, helpers);
    }

    @Override
    public CompletableFuture<Map<String, String>> generatedCode(JobID job, int skip) {
        return taskManager
                .loaders()
                .thenApplyAsync(
                        FunctionUtils.uncheckedFunction(
                                loaders -> {
                                    Optional<ClassLoader> loader =
                                            loaders.getOrDefault(job, Optional.empty());
                                    return loader.isEmpty() || generated().isEmpty()
                                            ? Map.of()
                                            : generated().get().page(loader.get(), skip);
                                }),
                        helpers);
    }

    @Override
    public CompletableFuture<Acknowledge> compile(JobID job, Map<String, String> namesBySource) {
        generated().ifPresent(compiler -> incomingJob(job).compile(compiler, namesBySource));
        return completedFuture(Acknowledge.get());
    }

    @Override
    public CompletableFuture<Acknowledge> follow(JobID job, boolean keepCopies) {
        renew(job).keepCopies(keepCopies);
        return completedFuture(Acknowledge.get());
    }

    @Override
    public CompletableFuture<Acknowledge> copyHeap(JobID job) {
        renew(job).copyHeapWhile(() -> heapFits);
        return FutureUtils.supplyAsync(
                () -> {
                    freeTheDisk();
                    return Acknowledge.get();
                },
                Runnable::run);
    }

    @Override
    public CompletableFuture<RestoreTally> finish(JobID job) {
        leases.remove(job);
        JobRestores move = moves.remove(job);
        return forget(job).thenApply(done -> move == null ? RestoreTally.NOTHING : move.tally());
    }

    @Override
    public CompletableFuture<Acknowledge> expect(ExpectedJob expected) {
        JobID job = expected.job.id;
        JobRestores move = renew(job);
        blobs.setBlobServerAddress(
                new InetSocketAddress(
                        expected.cluster.getBlobServerHostname(),
                        expected.cluster.getBlobServerPort()));
        if (expected.delegationTokens != null) {
            try {
                tokens.onNewTokensObtained(expected.delegationTokens);
            } catch (Exception e) {
                return CompletableFuture.failedFuture(e);
            }
        }
        // A new leader may ask again, and the files that are here serve it as well.
        IncomingJob earlier = incoming.get(job);
        Path folder = disk.folder().resolve("fetched-" + UUID.randomUUID());
        FileCache cache =
                earlier == null
                        ? new FileCache(folder, fetchers, throttle, room, this::bytesToFetch)
                        : earlier.cache;
        var opened = taskManager.open(expected.job);
        incoming.put(job, new IncomingJob(expected, cache, taskManager, scratch, helpers));
        move.restoreFrom(cache);
        return acknowledged(opened);
    }

    @Override
    public CompletableFuture<Acknowledge> fetch(
            JobID job, List<StateFile> files, long bytesPerSecond) {
        FileCache cache = incomingJob(job).cache;
        throttle.limitTo(bytesPerSecond);
        return FutureUtils.supplyAsync(
                () -> {
                    cache.want(files, renew(job).keptFiles);
                    return Acknowledge.get();
                },
                Runnable::run);
    }

    @Override
    public CompletableFuture<StandbyProgress> progress(JobID job) {
        return incomingJob(job).progress();
    }

    @Override
    public CompletableFuture<List<SlotOffer>> allocate(JobID job, List<SlotOffer> slots) {
        return taskManager.allocate(incomingJob(job).job, slots);
    }

    @Override
    public CompletableFuture<Acknowledge> offerSlots(JobID job) {
        return acknowledged(taskManager.offerSlots(incomingJob(job).job));
    }

    @Override
    public CompletableFuture<Acknowledge> forget(JobID job) {
        Optional.ofNullable(moves.get(job)).ifPresent(move -> move.restoreFrom(null));
        IncomingJob expected = incoming.remove(job);
        if (expected == null) {
            return completedFuture(Acknowledge.get());
        }
        CompletableFuture<?> cleared =
                FutureUtils.supplyAsync(
                        () -> {
                            expected.cache.clear();
                            return job;
                        },
                        helpers);
        return acknowledged(
                CompletableFuture.allOf(cleared, taskManager.closeIfUnused(expected.job)));
    }

    private long bytesToFetch() {
        return incoming.values().stream()
                .mapToLong(expected -> expected.cache.missingBytes())
                .sum();
    }

    private IncomingJob incomingJob(JobID job) {
        IncomingJob expected =
                Objects.requireNonNull(incoming.get(job), "the job is not expected here");
        renew(job);
        return expected;
    }

    private JobRestores renew(JobID job) {
        leases.put(job, Deadline.fromNow(Duration.ofSeconds(LEASE_SECONDS)));
        return moves.computeIfAbsent(job, first -> new JobRestores(disk.folder()));
    }

    /** Not at the start, which it would slow. */
    private Optional<GeneratedCode> generated() {
        if (!generated.isDone()) {
            generated.complete(GeneratedCode.ofThisJvm());
        }
        return generated.join();
    }

    private void keepGeneratedCode() {
        generated()
                .ifPresent(
                        code -> {
                            CompletableFuture<?> unused =
                                    taskManager
                                            .loaders()
                                            .thenAcceptAsync(
                                                    FunctionUtils.uncheckedConsumer(
                                                            code::keepAlive),
                                                    helpers)
                                            .exceptionally(
                                                    failure -> {
                                                        log.warn(
                                                                "Could not keep the jobs' generated code.",
                                                                failure);
                                                        return null;
                                                    });
                            scheduleRunAsync(
                                    this::keepGeneratedCode, KEEP_ALIVE_SECONDS, TimeUnit.SECONDS);
                        });
    }

    private void sweep() {
        Map.copyOf(leases)
                .forEach(
                        (job, lease) -> {
                            if (lease.isOverdue()) {
                                log.info("The driver no longer asks about job {}.", job);
                                CompletableFuture<?> unused =
                                        finish(job).exceptionally(this::leftBehind);
                            }
                        });
        try {
            freeTheDisk();
        } catch (IOException | RuntimeException e) {
            leftBehind(e);
        }
        scheduleRunAsync(this::sweep, SWEEP_SECONDS, TimeUnit.SECONDS);
    }

    private void freeTheDisk() throws IOException {
        Optional<String> lack = moves.isEmpty() ? Optional.empty() : room.lackOf(0);
        if (lack.isPresent() && !wasShort) {
            log.warn("No state is kept for a move, so it may be downloaded again: {}.", lack.get());
        }
        wasShort = lack.isPresent();
        // A copy of the heap cannot be dropped while it is written, so all of it must fit
        // beforehand.
        Runtime jvm = Runtime.getRuntime();
        heapFits =
                !moves.isEmpty()
                        && room.lackOf(jvm.totalMemory() - jvm.freeMemory() + bytesToFetch())
                                .isEmpty();
        stores.sweep(lack.isEmpty());
        if (lack.isPresent()) {
            for (IncomingJob expected : incoming.values()) {
                expected.cache.giveWay(lack.get());
            }
        }
    }

    private RestoreTally leftBehind(Throwable failure) {
        log.warn("Could not clean up in {}.", disk.folder(), failure);
        return RestoreTally.NOTHING;
    }

    private static CompletableFuture<Acknowledge> acknowledged(CompletableFuture<?> step) {
        return step.thenApply(done -> Acknowledge.get());
    }

    /** They exist only while there is work. */
    private static Executor threads(String purpose, int count) {
        ThreadPoolExecutor pool =
                new ThreadPoolExecutor(
                        count,
                        count,
                        10,
                        TimeUnit.SECONDS,
                        new LinkedBlockingQueue<>(),
                        new ExecutorThreadFactory("flink-k8s-pool-" + purpose, null));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}

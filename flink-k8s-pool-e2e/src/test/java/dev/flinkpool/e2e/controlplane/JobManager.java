package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static dev.flinkpool.e2e.controlplane.FlinkCluster.cpus;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.flink.PoolDriver;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.entrypoint.KubernetesWorkerResourceSpecFactory;
import org.apache.flink.runtime.clusterframework.ApplicationStatus;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessSpec;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessUtils;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.clusterframework.types.ResourceIDRetrievable;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;
import org.apache.flink.runtime.resourcemanager.active.ResourceEventHandler;
import org.apache.flink.runtime.resourcemanager.active.ResourceManagerDriver;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.flink.util.concurrent.ScheduledExecutor;
import org.apache.flink.util.concurrent.ScheduledExecutorServiceAdapter;

/**
 * Plays Flink's ResourceManager towards one driver at a time: it calls the driver on a single main
 * thread, and records what the driver reports. Workers go by their pod names.
 */
public final class JobManager implements AutoCloseable {
    /** Makes the driver under test. */
    public interface DriverFactory {
        ResourceManagerDriver<? extends ResourceIDRetrievable> create(Configuration config)
                throws Exception;
    }

    /** One call of {@code onWorkerTerminated}, and whether Flink still held that worker. */
    public record Death(String worker, String diagnostics, boolean held) {}

    public static final DriverFactory POOL_DRIVER = config -> PoolDriver.create(config, null);

    private final Configuration config;
    private final String namespace;
    private final ApiProxy proxy;
    private final DriverFactory factory;
    private final ExecutorService io;
    private final Set<String> blockedNodes = ConcurrentHashMap.newKeySet();
    private final List<Death> deaths = new CopyOnWriteArrayList<>();
    private final List<Throwable> errors = new CopyOnWriteArrayList<>();
    private volatile Runnable onLoss = () -> {};
    private volatile Term<?> term;

    JobManager(Configuration config, ApiProxy proxy, DriverFactory factory) {
        this.config = config;
        this.proxy = proxy;
        this.factory = factory;
        namespace = config.getString("kubernetes.namespace", "");
        io = Executors.newFixedThreadPool(4, new ExecutorThreadFactory(namespace + "-io"));
    }

    /** Starts a new driver, as on gaining leadership, and returns the workers that it adopts. */
    public List<String> start() throws Exception {
        Configuration own = new Configuration(config);
        // The path ends up in the pod template, so it must be the same for every JobManager.
        Path kubeconfig = proxy.kubeconfig().resolveSibling(namespace + ".kubeconfig");
        Files.copy(proxy.kubeconfig(), kubeconfig, StandardCopyOption.REPLACE_EXISTING);
        own.setString("kubernetes.config.file", kubeconfig.toString());
        term = new Term<>(factory.create(own));
        return term.start();
    }

    /** Ends the driver, as on losing leadership. Its open requests are never answered. */
    public void stop() {
        if (term != null) {
            Term<?> ending = term;
            term = null;
            ending.stop();
        }
    }

    /** Asks for a worker. Cancelling the result cancels the request. */
    public CompletableFuture<String> request(double cpus) {
        return requestMany(1, cpus).get(0);
    }

    /** Asks for the workers in one task of the main thread, as Flink does. */
    public List<CompletableFuture<String>> requestMany(int count, double cpus) {
        WorkerResourceSpec worker =
                new WorkerResourceSpec.Builder()
                        .setCpuCores(cpus)
                        .setTaskHeapMemoryMB(128)
                        .setNumSlots(1)
                        .build();
        return request(count, worker);
    }

    /** Asks for workers of the size that the configuration gives, which is what a reserve holds. */
    public List<CompletableFuture<String>> requestDefault(int count) {
        return request(
                count,
                KubernetesWorkerResourceSpecFactory.INSTANCE.createDefaultWorkerResourceSpec(
                        config));
    }

    private List<CompletableFuture<String>> request(int count, WorkerResourceSpec worker) {
        TaskExecutorProcessSpec spec =
                TaskExecutorProcessUtils.processSpecFromWorkerResourceSpec(config, worker);
        return term.main.call(
                () -> Stream.generate(() -> term.request(spec)).limit(count).toList());
    }

    /** Asks for this many workers of one CPU. */
    public List<CompletableFuture<String>> requestMany(int count) {
        return requestMany(count, 1);
    }

    /** Asks for this many workers of one CPU, and waits for them. */
    public List<String> acquire(int count) {
        return granted(requestMany(count));
    }

    /** Waits for the requests, and returns their workers. */
    public static List<String> granted(List<CompletableFuture<String>> requests) {
        eventually().untilAsserted(() -> assertThat(requests).allMatch(Future::isDone, "granted"));
        return requests.stream().map(CompletableFuture::join).toList();
    }

    public void release(String worker) {
        term.release(worker);
    }

    public void endApplication() {
        term.main.run(() -> term.driver.deregisterApplication(ApplicationStatus.SUCCEEDED, null));
    }

    /** Freezes the main thread until the latch opens, as a long pause of the process would. */
    public void pauseUntil(CountDownLatch resume) {
        term.main.submit(() -> resume.await(2, TimeUnit.MINUTES));
    }

    public ApiProxy proxy() {
        return proxy;
    }

    /** Flink's block list, which the caller may change. */
    public Set<String> blockedNodes() {
        return blockedNodes;
    }

    public List<Death> deaths() {
        return List.copyOf(deaths);
    }

    /** Waits for this worker's death, which must be the only one, and returns its diagnostics. */
    public String awaitOnlyDeath(String worker) {
        eventually()
                .untilAsserted(
                        () -> assertThat(deaths).extracting(Death::worker).containsExactly(worker));
        return deaths.get(0).diagnostics();
    }

    /** What would have brought a real JobManager down. */
    public List<Throwable> errors() {
        return List.copyOf(errors);
    }

    /** Runs on the main thread whenever Flink loses a worker that it held. */
    public void onLoss(Runnable reaction) {
        onLoss = reaction;
    }

    public void onMainThread(Runnable task) {
        term.main.execute(task);
    }

    public Duration mainThreadCpu() {
        return Duration.ofNanos(
                term.main.call(ManagementFactory.getThreadMXBean()::getCurrentThreadCpuTime));
    }

    /** How long each task of the current driver has kept the main thread. */
    public List<Duration> mainThreadTimes() {
        return term.main.taskTimes();
    }

    /** Fails if the driver has raised a fatal error, so that no test can overlook one. */
    @Override
    public void close() {
        try (proxy) {
            stop();
        } finally {
            io.shutdownNow();
        }
        assertThat(errors).as("fatal errors").isEmpty();
    }

    /** The life of one driver. */
    private final class Term<W extends ResourceIDRetrievable> implements ResourceEventHandler<W> {
        private final ResourceManagerDriver<W> driver;
        private final MainThread main = new MainThread(namespace, errors::add);
        private final Map<String, W> workers = new HashMap<>();
        private final CompletableFuture<List<String>> adopted = new CompletableFuture<>();

        Term(ResourceManagerDriver<W> driver) {
            this.driver = driver;
        }

        List<String> start() {
            ScheduledExecutor executor = new ScheduledExecutorServiceAdapter(main);
            main.run(() -> driver.initialize(this, executor, io, () -> Set.copyOf(blockedNodes)));
            return adopted.orTimeout(1, TimeUnit.MINUTES).join();
        }

        void stop() {
            try {
                main.run(driver::terminate);
            } finally {
                main.shutdownNow();
            }
        }

        CompletableFuture<String> request(TaskExecutorProcessSpec spec) {
            CompletableFuture<W> request = driver.requestResource(spec);
            CompletableFuture<String> name = request.thenApply(this::remember);
            name.whenComplete(
                    (unused, failure) -> {
                        if (name.isCancelled()) {
                            main.run(() -> request.cancel(true));
                        }
                    });
            return name;
        }

        void release(String name) {
            main.run(
                    () ->
                            Optional.ofNullable(workers.remove(name))
                                    .ifPresent(driver::releaseResource));
        }

        private String remember(W worker) {
            checkThread();
            String name = worker.getResourceID().getResourceIdString();
            if (workers.put(name, worker) != null) {
                errors.add(new AssertionError(name + " was handed out twice"));
            }
            return name;
        }

        private void checkThread() {
            if (!main.isCurrent()) {
                errors.add(new AssertionError("Flink was called outside its main thread"));
            }
        }

        @Override
        public void onPreviousAttemptWorkersRecovered(Collection<W> recovered) {
            adopted.complete(recovered.stream().map(this::remember).toList());
        }

        @Override
        public void onWorkerTerminated(ResourceID id, String diagnostics) {
            checkThread();
            String name = id.getResourceIdString();
            boolean held = workers.remove(name) != null;
            deaths.add(new Death(name, diagnostics, held));
            if (held) {
                onLoss.run();
            }
        }

        @Override
        public void onError(Throwable error) {
            errors.add(error);
            adopted.completeExceptionally(error);
        }
    }
}

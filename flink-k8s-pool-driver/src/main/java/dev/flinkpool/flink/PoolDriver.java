package dev.flinkpool.flink;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.engine.ClusterPort;
import dev.flinkpool.engine.Engine;
import dev.flinkpool.engine.EngineSettings;
import dev.flinkpool.engine.FlinkPort;
import dev.flinkpool.engine.Grant;
import dev.flinkpool.plan.HandoverPlanner;
import dev.flinkpool.plan.Planners;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.ScalePlanner;
import dev.flinkpool.plan.StartPlanner;
import dev.flinkpool.plan.Usage;
import dev.flinkpool.plan.WorkerEnd;
import dev.flinkpool.pod.FixedHostPorts;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ResourceManagerOptions;
import org.apache.flink.kubernetes.pool.LeaderTransfer;
import org.apache.flink.runtime.blocklist.BlockedNodeRetriever;
import org.apache.flink.runtime.clusterframework.ApplicationStatus;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessSpec;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;
import org.apache.flink.runtime.resourcemanager.active.ResourceEventHandler;
import org.apache.flink.runtime.resourcemanager.active.ResourceManagerDriver;
import org.apache.flink.util.concurrent.ScheduledExecutor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Flink's driver interface over the engine. Flink calls it on its main thread only. */
public final class PoolDriver implements ResourceManagerDriver<PoolWorker> {
    private static final Logger LOG = LoggerFactory.getLogger(PoolDriver.class);

    private final Configuration flinkConfig;
    private final PoolSettings settings;
    private final Backend backend;
    private final Clock clock;
    private final Observers observers = new Observers();
    private final Map<String, PoolWorker> workersByName = new HashMap<>();
    private ResourceManagerAdapter adapter = ResourceManagerAdapter.NONE;
    private @Nullable Passes passes;
    private @Nullable Engine engine;

    public PoolDriver(
            Configuration flinkConfig, PoolSettings settings, Backend backend, Clock clock) {
        this.flinkConfig = flinkConfig;
        this.settings = settings;
        this.backend = backend;
        this.clock = clock;
    }

    /**
     * Builds the driver for the cluster that the configuration names.
     *
     * @throws IllegalConfigurationException if a setting is wrong
     */
    public static PoolDriver create(Configuration flinkConfig, @Nullable String webInterfaceUrl) {
        PoolSettings settings = PoolSettings.parse(flinkConfig);
        Backend backend = new KubernetesBackend(flinkConfig, settings, webInterfaceUrl);
        return new PoolDriver(flinkConfig, settings, backend, Clock.systemUTC());
    }

    public Observers observers() {
        return observers;
    }

    /** Call before {@link #initialize}. */
    public void runUnder(ResourceManagerAdapter resourceManager) {
        adapter = resourceManager;
    }

    /** Blocks, as Flink's own driver does: nothing may be requested before the adoption. */
    @Override
    public void initialize(
            ResourceEventHandler<PoolWorker> handler,
            ScheduledExecutor mainThread,
            Executor ioExecutor,
            BlockedNodeRetriever blockedNodes)
            throws Exception {
        Passes loop = new Passes(mainThread, observers, this::pass, () -> engine().size());
        passes = loop;
        ClusterPort cluster = backend.connect(loop, observers);
        Duration startTimeout =
                flinkConfig.get(ResourceManagerOptions.TASK_MANAGER_REGISTRATION_TIMEOUT);
        Planners planners =
                Planners.of(
                        new ScalePlanner(),
                        new StartPlanner(startTimeout, settings.spillOverTimeout()),
                        new HandoverPlanner());
        Engine started =
                new Engine(
                        EngineSettings.of(
                                settings,
                                backend.defaultSpec(),
                                planners,
                                FixedHostPorts.ofTaskManager(flinkConfig)),
                        cluster,
                        new Port(handler, blockedNodes),
                        adapter.jobsPort(),
                        observers,
                        clock,
                        loop::wake);
        engine = started;
        backend.watch(started);
        loop.applyInputs();
        adapter.session()
                .flatMap(LeaderSession::begin)
                .ifPresentOrElse(
                        started::inherit,
                        () -> backend.lastLeadersMove().ifPresent(started::report));
        List<PoolWorker> adopted = new ArrayList<>();
        started.start().forEach(pod -> adopted.add(remember(new PoolWorker(pod, null, false))));
        LOG.info("Adopted {} TaskManager pods from earlier JobManagers.", adopted.size());
        handler.onPreviousAttemptWorkersRecovered(adopted);
        loop.start();
    }

    @Override
    public void terminate() {
        stopPasses();
        backend.close();
    }

    @Override
    public void deregisterApplication(ApplicationStatus finalStatus, @Nullable String diagnostics) {
        LOG.info("Deleting the cluster, since its application has ended as {}.", finalStatus);
        stopPasses();
        backend.deleteCluster();
        adapter.session().ifPresent(LeaderSession::clusterDeleted);
    }

    @Override
    public CompletableFuture<PoolWorker> requestResource(TaskExecutorProcessSpec spec) {
        WorkerResourceSpec size = WorkerResourceSpec.fromTaskExecutorProcessSpec(spec);
        CompletableFuture<Grant> request = engine().request(SpecKeys.of(size));
        CompletableFuture<PoolWorker> answer =
                request.thenApply(
                        grant -> remember(new PoolWorker(grant.pod(), size, grant.wasStandby())));
        // Cancelling a dependent future does not cancel its source.
        CompletableFuture<?> unused =
                answer.whenComplete((worker, failure) -> request.cancel(false));
        return answer;
    }

    @Override
    public void releaseResource(PoolWorker worker) {
        LOG.info("Releasing TaskManager pod {}.", worker.podName());
        workersByName.remove(worker.podName(), worker);
        adapter.released(worker);
        engine().release(worker.podUid());
    }

    Clock clock() {
        return clock;
    }

    PoolSettings settings() {
        return settings;
    }

    Engine engine() {
        return Objects.requireNonNull(engine, "The driver is not initialized.");
    }

    /** The workers that Flink has now. */
    Collection<PoolWorker> workers() {
        return workersByName.values();
    }

    List<PoolWorker> closedWorkers() {
        return workers().stream()
                .filter(worker -> engine().isClosed(worker.podUid()))
                .collect(toList());
    }

    /** The worker that Flink has under this id's name, which may be another incarnation. */
    @Nullable PoolWorker workerNamed(ResourceID id) {
        return workersByName.get(id.getResourceIdString());
    }

    /** Runs a task on the main thread, and then a pass. */
    Executor engineThread() {
        return Objects.requireNonNull(passes);
    }

    void wake() {
        Objects.requireNonNull(passes).wake();
    }

    private void stopPasses() {
        adapter.session().ifPresent(LeaderSession::end);
        if (passes != null) {
            passes.stop();
        }
        if (engine != null) {
            engine.stop();
        }
    }

    private PoolWorker remember(PoolWorker worker) {
        workersByName.put(worker.podName(), worker);
        return worker;
    }

    private void pass() {
        observers.guard("run a pass", engine()::pass);
        adapter.afterPass();
    }

    private final class Port implements FlinkPort {
        private final ResourceEventHandler<PoolWorker> handler;
        private final BlockedNodeRetriever blockedNodes;

        Port(ResourceEventHandler<PoolWorker> handler, BlockedNodeRetriever blockedNodes) {
            this.handler = handler;
            this.blockedNodes = blockedNodes;
        }

        @Override
        public Usage usage(String podName) {
            PoolWorker worker = workersByName.get(podName);
            return worker == null ? Usage.slotless(Usage.Kind.STARTING) : adapter.usage(worker);
        }

        @Override
        public Set<String> blockedNodes() {
            return blockedNodes.getAllBlockedNodeIds();
        }

        @Override
        public boolean applicationHasEnded() {
            return adapter.session().filter(LeaderSession::applicationHasEnded).isPresent();
        }

        @Override
        public boolean resign(LeaderTransfer transfer) {
            return adapter.session().map(session -> session.resign(transfer)).orElse(false);
        }

        @Override
        public void stop(PodView pod) {
            Optional.ofNullable(workersByName.get(pod.name())).ifPresent(adapter::stop);
        }

        @Override
        public void terminated(PodView pod, WorkerEnd how, String diagnostics) {
            PoolWorker worker = workersByName.get(pod.name());
            if (worker != null && worker.podUid().equals(pod.uid())) {
                adapter.terminate(
                        worker,
                        how,
                        () -> {
                            if (workersByName.remove(worker.podName(), worker)) {
                                handler.onWorkerTerminated(worker.getResourceID(), diagnostics);
                            }
                        });
            }
        }
    }
}

package dev.flinkpool.flink;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.engine.ClusterPort;
import dev.flinkpool.engine.Engine;
import dev.flinkpool.engine.EngineSettings;
import dev.flinkpool.engine.FlinkPort;
import dev.flinkpool.engine.Grant;
import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.HandoverPlanner;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.Planners;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Readiness;
import dev.flinkpool.plan.Recovery;
import dev.flinkpool.plan.ScalePlanner;
import dev.flinkpool.plan.StartPlanner;
import dev.flinkpool.plan.Usage;
import dev.flinkpool.pod.FixedHostPorts;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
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
import org.apache.flink.kubernetes.pool.Bequest;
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
    private Supervisor supervisor = Supervisor.NONE;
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
    public void superviseWith(Supervisor newSupervisor) {
        supervisor = newSupervisor;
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
                        observers,
                        clock,
                        loop::wake);
        engine = started;
        backend.watch(started);
        loop.applyInputs();
        supervisor.lead().ifPresent(started::inherit);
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
        supervisor.clusterDeleted();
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
        supervisor.released(worker);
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
        supervisor.stepDown();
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
        supervisor.afterPass();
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
            return worker == null ? Usage.slotless(Usage.Kind.STARTING) : supervisor.usage(worker);
        }

        @Override
        public Set<String> blockedNodes() {
            return blockedNodes.getAllBlockedNodeIds();
        }

        @Override
        public CompletableFuture<?> checkpoint(String jobId) {
            return supervisor.checkpoint(jobId);
        }

        @Override
        public Readiness prepare(PodView leaver, PodView standby) {
            PoolWorker worker = workersByName.get(leaver.name());
            return worker == null ? Readiness.ALWAYS : supervisor.prepare(worker, standby);
        }

        @Override
        public Activity activity(String jobId) {
            return supervisor.activity(jobId);
        }

        @Override
        public boolean reserve(String jobId) {
            return supervisor.reserve(jobId);
        }

        @Override
        public boolean applicationHasEnded() {
            return supervisor.applicationHasEnded();
        }

        @Override
        public Map<String, JobState> jobs() {
            return supervisor.jobs();
        }

        @Override
        public Readiness keepStateAtHand() {
            return supervisor.keepStateAtHand();
        }

        @Override
        public boolean resign(Bequest bequest) {
            return supervisor.resign(bequest);
        }

        @Override
        public void stop(PodView pod) {
            Optional.ofNullable(workersByName.get(pod.name())).ifPresent(supervisor::stop);
        }

        @Override
        public Recovery recovery(String jobId, Set<String> gone, Instant since) {
            return supervisor.recovery(jobId, gone, since);
        }

        @Override
        public void cutOver(PodView pod, String diagnostics, boolean standbyHasBooted) {
            report(pod, diagnostics, standbyHasBooted ? Ending.HANDED_OVER : Ending.CUT_OVER);
        }

        @Override
        public void died(PodView pod, String diagnostics) {
            report(pod, diagnostics, Ending.DIED);
        }

        @Override
        public void letGo(PodView pod, String diagnostics, boolean replace) {
            report(pod, diagnostics, replace ? Ending.UNSTARTED : Ending.IDLE);
        }

        private void report(PodView pod, String diagnostics, Ending how) {
            PoolWorker worker = workersByName.get(pod.name());
            if (worker != null && worker.podUid().equals(pod.uid())) {
                supervisor.terminate(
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

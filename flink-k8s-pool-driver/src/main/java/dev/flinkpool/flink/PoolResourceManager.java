package dev.flinkpool.flink;

import dev.flinkpool.internals.PodIds;
import dev.flinkpool.jobs.BootedStandbys;
import dev.flinkpool.jobs.JobMasterCalls;
import dev.flinkpool.jobs.JobMoves;
import dev.flinkpool.jobs.Jobs;
import dev.flinkpool.jobs.MoveContext;
import dev.flinkpool.jobs.PlannedRestarts;
import dev.flinkpool.observe.PoolMetrics;
import java.time.Clock;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.ResourceManagerOptions;
import org.apache.flink.kubernetes.pool.DriverGateway;
import org.apache.flink.runtime.blocklist.BlocklistUtils;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.io.network.partition.ResourceManagerPartitionTrackerImpl;
import org.apache.flink.runtime.jobmaster.JobMasterGateway;
import org.apache.flink.runtime.jobmaster.JobMasterId;
import org.apache.flink.runtime.messages.Acknowledge;
import org.apache.flink.runtime.registration.RegistrationResponse;
import org.apache.flink.runtime.resourcemanager.ResourceManager;
import org.apache.flink.runtime.resourcemanager.TaskExecutorRegistration;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;
import org.apache.flink.runtime.resourcemanager.active.ActiveResourceManager;
import org.apache.flink.runtime.resourcemanager.active.ActiveResourceManagerFactory;
import org.apache.flink.runtime.resourcemanager.exceptions.ResourceManagerException;
import org.apache.flink.runtime.resourcemanager.slotmanager.ResourceDeclaration;
import org.apache.flink.runtime.slots.ResourceRequirements;
import org.apache.flink.runtime.taskexecutor.SlotReport;
import org.apache.flink.runtime.taskexecutor.TaskExecutorRegistrationRejection;

/**
 * Flink's ResourceManager, with what a handover needs: it holds standbys' registrations, knows what
 * runs on each worker, and keeps Flink from releasing workers that it is about to need. Methods
 * with a timeout are in one thin subclass for each major version of Flink.
 */
public abstract class PoolResourceManager extends ActiveResourceManager<PoolWorker>
        implements DriverGateway {
    static final Duration CALL_TIMEOUT = Duration.ofSeconds(30);

    /** The checkpoint's own timeout and the handover's deadline are what end the wait. */
    static final Duration CHECKPOINT_TIMEOUT = Duration.ofHours(1);

    private final PoolDriver driver;
    private final Clock clock;
    private final HeldRegistrations registrations;
    private final HeldRequirements requirements;
    private final MoveContext moveContext;
    private final RegisteredWorkers workers;
    private final Jobs jobs;
    private final PlannedRestarts plannedRestarts;
    private final LeaderSession session;

    PoolResourceManager(ResourceManagerParts parts, PoolDriver driver) {
        super(
                driver,
                parts.configuration(),
                parts.flink.getRpcService(),
                parts.leaderSessionId,
                parts.flink.getResourceId(),
                parts.flink.getHeartbeatServices(),
                parts.flink.getDelegationTokenManager(),
                parts.services.getSlotManager(),
                ResourceManagerPartitionTrackerImpl::new,
                ClosedWorkers.blockedBeside(
                        BlocklistUtils.loadBlocklistHandlerFactory(parts.configuration()),
                        id -> driver.engine().isClosed(id.getMetadata())),
                parts.services.getJobLeaderIdService(),
                parts.flink.getClusterInformation(),
                parts.flink.getFatalErrorHandler(),
                parts.metricGroup,
                ActiveResourceManagerFactory.createStartWorkerFailureRater(parts.configuration()),
                parts.configuration().get(ResourceManagerOptions.START_WORKER_RETRY_INTERVAL),
                parts.configuration().get(ResourceManagerOptions.TASK_MANAGER_REGISTRATION_TIMEOUT),
                parts.configuration()
                        .get(
                                ResourceManagerOptions
                                        .RESOURCE_MANAGER_PREVIOUS_WORKER_RECOVERY_TIMEOUT),
                parts.flink.getIoExecutor());
        this.driver = driver;
        this.clock = driver.clock();
        Executor mainThread = task -> getMainThreadExecutor().execute(task);
        Executor engineThread = task -> driver.engineThread().execute(task);
        this.jobs =
                new Jobs(
                        parts.configuration(), mainThread, engineThread, driver.observers(), clock);
        this.plannedRestarts =
                new PlannedRestarts(
                        driver.observers(), mainThread, driver.settings().plannedRestart());
        this.moveContext =
                new MoveContext(
                        parts.flink.getRpcService(),
                        parts.flink.getClusterInformation(),
                        driver.settings(),
                        driver.observers(),
                        engineThread,
                        parts.flink.getIoExecutor(),
                        clock);
        moveContext.layOutBy(() -> driver.engine().standings(), parts.configuration());
        BootedStandbys standbys = moveContext.standbys;
        JobMoves moves = new JobMoves(moveContext, jobs, plannedRestarts);
        this.registrations =
                new HeldRegistrations(
                        podUid ->
                                driver.engine().holdsRegistration(podUid)
                                        || standbys.isTakingSlots(podUid));
        this.requirements = new HeldRequirements(parts.configuration(), clock);
        this.workers =
                new RegisteredWorkers(
                        driver,
                        parts.services.getSlotManager(),
                        new ClosedWorkers(jobs, driver.observers(), mainThread),
                        this::getInstanceIdByResourceId,
                        super::declareResourceNeeded);
        this.session = new LeaderSession(parts, driver, jobs, moves, standbys);
        driver.runUnder(
                new PoolResourceManagerAdapter(
                        driver, workers, moves, standbys, registrations, requirements, session));
    }

    /**
     * Builds the subclass that fits the running Flink. It returns Flink's type, so that verifying
     * the caller does not load this class while the driver is off.
     */
    public static ResourceManager<?> create(ResourceManagerParts parts)
            throws ReflectiveOperationException {
        PoolDriver driver =
                PoolDriver.create(parts.configuration(), parts.flink.getWebInterfaceUrl());
        driver.observers().add(new PoolMetrics(parts.metricGroup));
        return create(parts, driver);
    }

    static PoolResourceManager create(ResourceManagerParts parts, PoolDriver driver)
            throws ReflectiveOperationException {
        boolean takesDurations =
                Arrays.stream(ResourceManager.class.getMethods())
                        .filter(method -> method.getName().equals("registerTaskExecutor"))
                        .anyMatch(
                                method ->
                                        List.of(method.getParameterTypes())
                                                .contains(Duration.class));
        // By name: neither class links against the other version.
        String name =
                PoolResourceManager.class.getPackageName()
                        + (takesDurations ? ".Flink2ResourceManager" : ".Flink1ResourceManager");
        return Class.forName(name)
                .asSubclass(PoolResourceManager.class)
                .getDeclaredConstructor(ResourceManagerParts.class, PoolDriver.class)
                .newInstance(parts, driver);
    }

    @Override
    protected void initialize() throws ResourceManagerException {
        super.initialize();
        if (driver.settings().handoverEnabled()) {
            plannedRestarts.turnOn(getRpcService(), driver.settings());
        }
    }

    abstract JobMasterCalls callsTo(JobMasterGateway master);

    /**
     * @param register Flink's own handling of the call
     */
    final CompletableFuture<RegistrationResponse> onRegistration(
            TaskExecutorRegistration call,
            Supplier<CompletableFuture<RegistrationResponse>> register) {
        ResourceID id = call.getResourceId();
        if (driver.engine().holdsRegistration(id.getMetadata())) {
            moveContext.standbys.add(PodIds.of(id), call.getTaskExecutorAddress());
            driver.engine().booted(id.getMetadata());
        }
        return registrations.offer(
                id.getMetadata(),
                () -> {
                    driver.engine().booted(id.getMetadata());
                    PoolWorker worker = driver.workerNamed(id);
                    if (worker == null || !workers.isLive(worker, id)) {
                        // Flink knows only the name, and would drop the pod that has it now.
                        return CompletableFuture.completedFuture(
                                new TaskExecutorRegistrationRejection(
                                        "This TaskManager has been released or replaced."));
                    }
                    workers.addIfNew(
                            worker,
                            () ->
                                    new WorkerProcess(
                                            call, getRpcService(), driver.engineThread(), clock));
                    return register.get();
                });
    }

    /**
     * @param response Flink's own answer to the job's master
     */
    final CompletableFuture<RegistrationResponse> onJobMaster(
            JobID job,
            JobMasterId masterId,
            String address,
            CompletableFuture<RegistrationResponse> response) {
        boolean planned = driver.settings().plannedRestart();
        Supplier<CompletableFuture<JobMasterCalls>> connect =
                () ->
                        getRpcService()
                                .connect(address, masterId, JobMasterGateway.class)
                                .thenApply(this::callsTo)
                                .thenCombine(
                                        plannedRestarts.controlOf(address),
                                        (calls, control) ->
                                                control.map(found -> calls.through(found, planned))
                                                        .orElse(calls));
        // Flink itself deals with a response that fails: the master registers again.
        CompletableFuture<?> unused =
                response.thenAcceptAsync(
                        answer -> {
                            if (answer instanceof RegistrationResponse.Success) {
                                driver.observers()
                                        .guard(
                                                "follow a job",
                                                () -> jobs.registered(job.toString(), connect));
                            }
                        },
                        getMainThreadExecutor());
        return response;
    }

    /** Call before Flink hears of a TaskManager's slots. */
    final void beforeSlotReport(ResourceID id, SlotReport report) {
        PoolWorker worker = driver.workerNamed(id);
        if (worker != null && report.hasAllocatedSlot()) {
            workers.countAsRequested(worker);
        }
    }

    /**
     * @param declare Flink's own handling of the call
     */
    final CompletableFuture<Acknowledge> onRequirements(
            ResourceRequirements call, Supplier<CompletableFuture<Acknowledge>> declare) {
        return requirements.offer(call, declare);
    }

    @Override
    public void disconnectJobManager(JobID job, JobStatus status, Exception cause) {
        if (status == JobStatus.FAILED) {
            jobs.failed(job.toString());
        }
        if (status.isGloballyTerminalState()) {
            session.jobEnded(job.toString());
        }
        super.disconnectJobManager(job, status, cause);
    }

    @Override
    protected void removeJob(JobID job, Exception cause) {
        requirements.forget(job.toString());
        jobs.removed(job.toString());
        super.removeJob(job, cause);
    }

    @Override
    public CompletableFuture<Boolean> holdsStoppingPod(String podUid) {
        driver.engine().stopping(podUid);
        return CompletableFuture.completedFuture(driver.engine().holds(podUid));
    }

    @Override
    public CompletableFuture<Boolean> leavesToNextLeader(String podUid) {
        return CompletableFuture.completedFuture(session.leavesToNextLeader(podUid));
    }

    @Override
    public void onNewTokensObtained(byte[] tokens) throws Exception {
        moveContext.useTokens(tokens);
        super.onNewTokensObtained(tokens);
    }

    @Override
    public void disconnectTaskManager(ResourceID id, Exception cause) {
        PoolWorker worker = driver.workerNamed(id);
        // A StatefulSet's earlier pod of this name may say its goodbye late. All say theirs to a
        // leader that has withdrawn its address, and Flink would release them if it still ran.
        if (!session.hasResigned() && (worker == null || workers.isLive(worker, id))) {
            super.disconnectTaskManager(id, cause);
        }
    }

    @Override
    public void stopWorkerIfSupported(PoolWorker disconnected) {
        driver.engine().lostContact(disconnected.podUid());
        super.stopWorkerIfSupported(disconnected);
    }

    @Override
    protected void onWorkerRegistered(PoolWorker worker, WorkerResourceSpec reported) {
        WorkerProcess process = workers.processOf(worker);
        if (process == null) {
            super.onWorkerRegistered(worker, reported);
            return;
        }
        super.onWorkerRegistered(worker, process.spec());
        process.markRegistered();
        if (worker.requestedAs == null) {
            // Flink counts an adopted worker from now on, and its last declaration did not.
            workers.declareAgain();
        }
        driver.wake();
    }

    @Override
    public void declareResourceNeeded(Collection<ResourceDeclaration> fromSlotManager) {
        workers.needed(fromSlotManager);
    }
}

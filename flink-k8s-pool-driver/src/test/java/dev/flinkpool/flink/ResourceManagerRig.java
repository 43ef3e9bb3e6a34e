package dev.flinkpool.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.spy;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.engine.Observer;
import dev.flinkpool.model.Actor;
import dev.flinkpool.model.Pod;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.time.Time;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.clusterframework.types.ResourceProfile;
import org.apache.flink.runtime.entrypoint.ClusterInformation;
import org.apache.flink.runtime.heartbeat.HeartbeatServices;
import org.apache.flink.runtime.instance.HardwareDescription;
import org.apache.flink.runtime.instance.InstanceID;
import org.apache.flink.runtime.metrics.NoOpMetricRegistry;
import org.apache.flink.runtime.metrics.groups.UnregisteredMetricGroups;
import org.apache.flink.runtime.registration.RegistrationResponse;
import org.apache.flink.runtime.resourcemanager.ResourceManagerGateway;
import org.apache.flink.runtime.resourcemanager.ResourceManagerProcessContext;
import org.apache.flink.runtime.resourcemanager.ResourceManagerRuntimeServices;
import org.apache.flink.runtime.resourcemanager.ResourceManagerRuntimeServicesConfiguration;
import org.apache.flink.runtime.resourcemanager.TaskExecutorRegistration;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;
import org.apache.flink.runtime.resourcemanager.slotmanager.ResourceDeclaration;
import org.apache.flink.runtime.resourcemanager.slotmanager.SlotManager;
import org.apache.flink.runtime.resourcemanager.utils.MockResourceManagerRuntimeServices;
import org.apache.flink.runtime.rest.messages.taskmanager.SlotInfo;
import org.apache.flink.runtime.rpc.RpcUtils;
import org.apache.flink.runtime.rpc.TestingRpcService;
import org.apache.flink.runtime.taskexecutor.SlotReport;
import org.apache.flink.runtime.taskexecutor.TaskExecutorMemoryConfiguration;
import org.apache.flink.runtime.taskexecutor.TaskExecutorRegistrationSuccess;
import org.apache.flink.runtime.taskexecutor.TestingTaskExecutorGatewayBuilder;
import org.apache.flink.runtime.util.TestingFatalErrorHandler;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.mockito.ArgumentCaptor;

/** Flink's real ResourceManager and the real driver, between a mock slot manager and a model. */
abstract class ResourceManagerRig {
    static final Time TIMEOUT = Time.seconds(10);
    static final WorkerResourceSpec SPEC =
            new WorkerResourceSpec.Builder()
                    .setCpuCores(1)
                    .setTaskHeapMemoryMB(64)
                    .setNumSlots(1)
                    .build();
    static final ResourceProfile PROFILE =
            ResourceProfile.newBuilder().setCpuCores(1).setTaskHeapMemoryMB(64).build();

    final TestingRpcService rpc = new TestingRpcService();
    final TestingFatalErrorHandler fatalErrors = new TestingFatalErrorHandler();
    final ModelBackend model = new ModelBackend(WorkloadKind.STATEFULSET);
    final SlotManager slots = mock(SlotManager.class);
    final Map<String, InstanceID> instances = new HashMap<>();
    final JobID job = new JobID();
    final List<Notice> notices = new CopyOnWriteArrayList<>();
    final MockResourceManagerRuntimeServices services =
            new MockResourceManagerRuntimeServices(rpc, slots);
    PoolDriver driver;
    PoolResourceManager manager;
    ResourceManagerGateway gateway;
    Executor mainThread;

    @BeforeEach
    void startWithThreeBusyWorkers() throws Exception {
        Configuration config =
                Configuration.fromMap(
                        Map.of(
                                "kubernetes.pool.workload",
                                "statefulset",
                                // The jobs' masters are stand-ins.
                                "kubernetes.pool.handover.planned-restart",
                                "false"));
        SlotInfo slot = new SlotInfo(job, PROFILE);
        when(slots.registerTaskManager(any(), any(), any(), any()))
                .thenReturn(SlotManager.RegistrationResult.SUCCESS);
        when(slots.getAllocatedSlotsOf(any())).thenReturn(List.of(slot));
        Backend backend = spy(model);
        driver = new PoolDriver(config, PoolSettings.parse(config), backend, model.time);
        driver.observers()
                .add(
                        new Observer() {
                            @Override
                            public void notice(Notice notice) {
                                notices.add(notice);
                            }
                        });
        manager = PoolResourceManager.create(parts(config), driver);
        manager.start();
        manager.getStartedFuture().join();
        gateway = manager.getSelfGateway(ResourceManagerGateway.class);
        ArgumentCaptor<Executor> executor = ArgumentCaptor.captor();
        verify(backend).connect(executor.capture(), any());
        mainThread = executor.getValue();

        declare(3);
        admitted().forEach(this::join);
        assertThat(instances).hasSize(3);
    }

    @AfterEach
    void stop() throws Exception {
        RpcUtils.terminateRpcEndpoint(manager);
        RpcUtils.terminateRpcService(rpc);
        fatalErrors.rethrowError();
    }

    void declare(int count, InstanceID... unwanted) {
        onMainThread(
                () -> {
                    manager.declareResourceNeeded(
                            List.of(new ResourceDeclaration(SPEC, count, List.of(unwanted))));
                    return null;
                });
        letPass(15_000);
    }

    void join(Pod pod) {
        var success = (TaskExecutorRegistrationSuccess) register(pod.name, pod.uid).join();
        gateway.sendSlotReport(
                        new ResourceID(pod.name, pod.uid),
                        success.getRegistrationId(),
                        new SlotReport(),
                        TIMEOUT)
                .join();
        instances.put(pod.name, success.getRegistrationId());
    }

    CompletableFuture<RegistrationResponse> register(String name, String uid) {
        String address = UUID.randomUUID().toString();
        rpc.registerGateway(
                address,
                new TestingTaskExecutorGatewayBuilder()
                        .setCanBeReleasedSupplier(() -> CompletableFuture.completedFuture(true))
                        .createTestingTaskExecutorGateway());
        var call =
                new TaskExecutorRegistration(
                        address,
                        new ResourceID(name, uid),
                        1,
                        2,
                        new HardwareDescription(1, 1, 1, 1),
                        new TaskExecutorMemoryConfiguration(1L, 1L, 1L, 1L, 1L, 1L, 1L, 1L, 1L, 1L),
                        PROFILE,
                        PROFILE,
                        "node");
        return gateway.registerTaskExecutor(call, TIMEOUT);
    }

    Pod evictOne() {
        Pod leaver = admitted().get(0);
        onMainThread(() -> model.api.deletePod(leaver.name, 20_000, Actor.OUTSIDER));
        letPass(10_000);
        return leaver;
    }

    List<Reason> reasons() {
        return notices.stream().map(Notice::reason).toList();
    }

    List<Pod> admitted() {
        return onMainThread(() -> model.api.pods.where(pod -> !pod.gated)).stream()
                .sorted(Comparator.comparing(pod -> pod.name))
                .toList();
    }

    static List<String> uids(List<Pod> pods) {
        return pods.stream().map(pod -> pod.uid).toList();
    }

    /** In steps, each of which is followed by a pass. */
    void letPass(long millis) {
        for (long left = millis; left > 0; left -= 100) {
            onMainThread(
                    () -> {
                        model.time.runFor(100);
                        return null;
                    });
        }
    }

    <T> T onMainThread(Supplier<T> action) {
        return CompletableFuture.supplyAsync(action, mainThread).join();
    }

    ResourceManagerParts parts(Configuration config) {
        return new ResourceManagerParts(
                new ResourceManagerProcessContext(
                        config,
                        ResourceID.generate(),
                        mock(ResourceManagerRuntimeServicesConfiguration.class),
                        rpc,
                        services.highAvailabilityServices,
                        HeartbeatServices.noOp(),
                        services.delegationTokenManager,
                        fatalErrors,
                        new ClusterInformation("localhost", 1),
                        null,
                        NoOpMetricRegistry.INSTANCE,
                        "localhost",
                        Runnable::run),
                UUID.randomUUID(),
                UnregisteredMetricGroups.createUnregisteredResourceManagerMetricGroup(),
                new ResourceManagerRuntimeServices(slots, services.jobLeaderIdService),
                Optional.empty());
    }
}

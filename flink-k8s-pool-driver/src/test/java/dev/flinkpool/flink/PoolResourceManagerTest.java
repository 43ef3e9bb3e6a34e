package dev.flinkpool.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.spy;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.model.Actor;
import dev.flinkpool.model.Pod;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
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
import org.apache.flink.runtime.metrics.groups.UnregisteredMetricGroups;
import org.apache.flink.runtime.registration.RegistrationResponse;
import org.apache.flink.runtime.resourcemanager.ResourceManagerGateway;
import org.apache.flink.runtime.resourcemanager.ResourceManagerRuntimeServices;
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
import org.apache.flink.runtime.taskexecutor.TaskExecutorRegistrationRejection;
import org.apache.flink.runtime.taskexecutor.TaskExecutorRegistrationSuccess;
import org.apache.flink.runtime.taskexecutor.TestingTaskExecutorGatewayBuilder;
import org.apache.flink.runtime.util.TestingFatalErrorHandler;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.mockito.ArgumentCaptor;

/** Flink's real ResourceManager and the real driver, between a mock slot manager and a model. */
class PoolResourceManagerTest {
    private static final Time TIMEOUT = Time.seconds(10);
    private static final WorkerResourceSpec SPEC =
            new WorkerResourceSpec.Builder()
                    .setCpuCores(1)
                    .setTaskHeapMemoryMB(64)
                    .setNumSlots(1)
                    .build();
    private static final ResourceProfile PROFILE =
            ResourceProfile.newBuilder().setCpuCores(1).setTaskHeapMemoryMB(64).build();

    private final TestingRpcService rpc = new TestingRpcService();
    private final TestingFatalErrorHandler fatalErrors = new TestingFatalErrorHandler();
    private final ModelBackend model = new ModelBackend(WorkloadKind.STATEFULSET);
    private final SlotManager slots = mock(SlotManager.class);
    private final Map<String, InstanceID> instances = new HashMap<>();
    private PoolResourceManager manager;
    private ResourceManagerGateway gateway;
    private Executor mainThread;

    @BeforeEach
    void startWithThreeBusyWorkers() throws Exception {
        Configuration config =
                Configuration.fromMap(Map.of("kubernetes.pool.workload", "statefulset"));
        SlotInfo slot = new SlotInfo(new JobID(), PROFILE);
        when(slots.registerTaskManager(any(), any(), any(), any()))
                .thenReturn(SlotManager.RegistrationResult.SUCCESS);
        when(slots.getAllocatedSlotsOf(any())).thenReturn(List.of(slot));
        Backend backend = spy(model);
        manager =
                PoolResourceManager.create(
                        parts(config),
                        new PoolDriver(config, PoolSettings.parse(config), backend, model.time));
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

    @Test
    void aLowCountReleasesNoWorkerThatFlinkHasNotNamed() {
        List<Pod> before = admitted();

        declare(1, instances.get(before.get(1).name));

        assertThat(uids(admitted())).containsExactly(before.get(0).uid, before.get(2).uid);
    }

    @Test
    void aStandbyIsUnknownToFlinkUntilTheCutoverAndOutlastsTheDipAfterIt() {
        Pod leaver = admitted().get(0);
        onMainThread(() -> model.api.deletePod(leaver.name, 330_000, Actor.OUTSIDER));
        letPass(10_000);
        Pod standby = admitted().get(3);

        CompletableFuture<RegistrationResponse> registration = register(standby.name, standby.uid);
        assertThat(gateway.getNumberOfRegisteredTaskManagers().join()).isEqualTo(3);
        assertThat(registration).isNotDone();

        letPass(10_000);
        assertThat(registration.join()).isInstanceOf(TaskExecutorRegistrationSuccess.class);
        assertThat(register(leaver.name, leaver.uid).join())
                .isInstanceOf(TaskExecutorRegistrationRejection.class);

        declare(2);
        assertThat(uids(admitted())).contains(standby.uid).doesNotContain(leaver.uid).hasSize(3);
    }

    @Test
    void anEarlierPodOfTheSameNameCanNeitherRegisterNorDisconnect() {
        List<Pod> before = admitted();
        String name = before.get(0).name;

        RegistrationResponse answer = register(name, "earlier-uid").join();
        gateway.disconnectTaskManager(
                new ResourceID(name, "earlier-uid"), new Exception("goodbye"));
        letPass(10_000);

        assertThat(answer).isInstanceOf(TaskExecutorRegistrationRejection.class);
        assertThat(gateway.getNumberOfRegisteredTaskManagers().join()).isEqualTo(3);
        assertThat(uids(admitted())).isEqualTo(uids(before));
    }

    private void declare(int count, InstanceID... unwanted) {
        onMainThread(
                () -> {
                    manager.declareResourceNeeded(
                            List.of(new ResourceDeclaration(SPEC, count, List.of(unwanted))));
                    return null;
                });
        letPass(15_000);
    }

    private void join(Pod pod) {
        var success = (TaskExecutorRegistrationSuccess) register(pod.name, pod.uid).join();
        gateway.sendSlotReport(
                        new ResourceID(pod.name, pod.uid),
                        success.getRegistrationId(),
                        new SlotReport(),
                        TIMEOUT)
                .join();
        instances.put(pod.name, success.getRegistrationId());
    }

    private CompletableFuture<RegistrationResponse> register(String name, String uid) {
        rpc.clearGateways();
        rpc.registerGateway(
                uid, new TestingTaskExecutorGatewayBuilder().createTestingTaskExecutorGateway());
        var call =
                new TaskExecutorRegistration(
                        uid,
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

    private List<Pod> admitted() {
        return onMainThread(() -> model.api.pods.where(pod -> !pod.gated)).stream()
                .sorted(Comparator.comparing(pod -> pod.name))
                .toList();
    }

    private static List<String> uids(List<Pod> pods) {
        return pods.stream().map(pod -> pod.uid).toList();
    }

    /** In steps, each of which is followed by a pass. */
    private void letPass(long millis) {
        for (long left = millis; left > 0; left -= 100) {
            onMainThread(
                    () -> {
                        model.time.runFor(100);
                        return null;
                    });
        }
    }

    private <T> T onMainThread(Supplier<T> action) {
        return CompletableFuture.supplyAsync(action, mainThread).join();
    }

    private ResourceManagerParts parts(Configuration config) {
        var services = new MockResourceManagerRuntimeServices(rpc, slots);
        return ResourceManagerParts.builder()
                .configuration(config)
                .resourceId(ResourceID.generate())
                .rpcService(rpc)
                .leaderSessionId(UUID.randomUUID())
                .heartbeatServices(HeartbeatServices.noOp())
                .delegationTokenManager(services.delegationTokenManager)
                .fatalErrorHandler(fatalErrors)
                .clusterInformation(new ClusterInformation("localhost", 1))
                .metricGroup(
                        UnregisteredMetricGroups.createUnregisteredResourceManagerMetricGroup())
                .runtimeServices(
                        new ResourceManagerRuntimeServices(slots, services.jobLeaderIdService))
                .ioExecutor(Runnable::run)
                .build();
    }
}

package dev.flinkpool.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.AdditionalAnswers.delegatesTo;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.model.Pod;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessSpec;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;
import org.apache.flink.runtime.resourcemanager.active.ResourceManagerDriver;
import org.apache.flink.runtime.resourcemanager.active.ResourceManagerDriverTestBase;
import org.apache.flink.util.function.RunnableWithException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Flink's own contract for drivers, on a model cluster whose time passes on the main thread. */
@ParameterizedClass
@EnumSource(value = WorkloadKind.class, mode = EnumSource.Mode.EXCLUDE, names = "NONE")
class PoolDriverContractTest extends ResourceManagerDriverTestBase<PoolWorker> {
    private static final long STEP = 500;
    private static final int ROUNDS = 30;

    private final WorkloadKind kind;
    private final ModelBackend model;
    private final List<ResourceID> terminated = new CopyOnWriteArrayList<>();
    private ModelContext context;

    PoolDriverContractTest(WorkloadKind kind) {
        this.kind = kind;
        this.model = new ModelBackend(kind);
    }

    @Override
    protected Context createContext() {
        context = new ModelContext();
        return context;
    }

    @AfterEach
    void stopTheDriver() {
        context.stop();
    }

    @Test
    void aCancelledRequestTakesItsPodAway() throws Exception {
        createContext();
        model.nodes.setCordoned(model.nodes.get("node"), true);
        context.run(
                () -> {
                    CompletableFuture<PoolWorker> request = context.request();
                    assertThat(context.admittedPodsLater()).hasSize(1);

                    context.onMainThread(() -> request.cancel(true));

                    assertThat(context.admittedPodsLater()).isEmpty();
                });
    }

    @Test
    void aDeathReachesFlinkOnce() throws Exception {
        createContext();
        context.run(
                () -> {
                    CompletableFuture<PoolWorker> request = context.request();
                    Pod pod = context.admittedPodsLater().get(0);

                    context.onMainThread(() -> model.nodes.exit(pod, 137));

                    assertThat(context.admittedPodsLater()).isEmpty();
                    assertThat(terminated).containsExactly(request.getNow(null).getResourceID());
                });
    }

    /** Flink keeps most of a context's methods from other classes, so the helpers are here. */
    private final class ModelContext extends Context {
        @Override
        protected void prepareRunTest() {
            resourceEventHandlerBuilder.setOnWorkerTerminatedConsumer(
                    (id, diagnostics) -> {
                        validateInMainThread();
                        terminated.add(id);
                    });
        }

        @Override
        protected ResourceManagerDriver<PoolWorker> createResourceManagerDriver() {
            flinkConfig.setString("kubernetes.pool.workload", kind.name().toLowerCase(Locale.ROOT));
            PoolDriver driver =
                    new PoolDriver(flinkConfig, PoolSettings.parse(flinkConfig), model, model.time);
            ResourceManagerAdapter supervisor =
                    mock(ResourceManagerAdapter.class, delegatesTo(ResourceManagerAdapter.NONE));
            doAnswer(pass -> step()).when(supervisor).afterPass();
            driver.runUnder(supervisor);
            return driver;
        }

        @Override
        protected void preparePreviousAttemptWorkers() {
            model.addEarlierPods();
        }

        @Override
        protected void validateInitialization() {
            assertThat(model.watched).isTrue();
            assertThat(later(() -> model.network.writes())).isZero();
        }

        @Override
        protected void validateWorkersRecoveredFromPreviousAttempt(Collection<PoolWorker> workers) {
            assertThat(workers)
                    .hasSize(2)
                    .extracting(worker -> worker.podName() + "/" + worker.podUid())
                    .containsExactlyInAnyOrderElementsOf(
                            admittedPodsLater().stream().map(p -> p.name + "/" + p.uid).toList());
        }

        @Override
        protected void validateTermination() {
            assertThat(model.watched).isFalse();
            assertThat(model.clusterDeleted).isFalse();
            assertStopped();
        }

        @Override
        protected void validateDeregisterApplication() {
            assertThat(model.clusterDeleted).isTrue();
            assertStopped();
        }

        @Override
        protected void validateRequestedResources(Collection<TaskExecutorProcessSpec> specs) {
            List<Pod> pods = admittedPodsLater();
            List<String> podSpecs =
                    later(
                            () ->
                                    pods.stream()
                                            .map(p -> model.api.workloads.get(p.workload).spec)
                                            .toList());

            assertThat(pods).allMatch(pod -> pod.running && !pod.owner.isEmpty());
            assertThat(podSpecs)
                    .map(SpecKeys::parse)
                    .containsExactlyInAnyOrderElementsOf(
                            specs.stream()
                                    .map(WorkerResourceSpec::fromTaskExecutorProcessSpec)
                                    .toList());
        }

        @Override
        protected void validateReleaseResources(Collection<PoolWorker> workers) {
            assertThat(workers).hasSize(1);
            assertThat(later(() -> model.api.pods.where(pod -> true))).isEmpty();
            assertThat(terminated).isEmpty();
        }

        void run(RunnableWithException test) throws Exception {
            runTest(test);
        }

        void stop() {
            onMainThread(getDriver()::terminate);
        }

        CompletableFuture<PoolWorker> request() {
            return runInMainThread(() -> getDriver().requestResource(TASK_EXECUTOR_PROCESS_SPEC))
                    .join();
        }

        void onMainThread(RunnableWithException action) {
            runInMainThread(action).join();
        }

        List<Pod> admittedPodsLater() {
            return later(() -> model.api.pods.where(pod -> !pod.gated));
        }

        private void assertStopped() {
            request();
            assertThat(later(() -> model.network.writes())).isZero();
        }

        /** Reads the model once the driver and the controllers have had time to finish. */
        private <T> T later(Supplier<T> read) {
            for (int i = 0; i < ROUNDS; i++) {
                onMainThread(this::step);
            }
            return runInMainThread(read).join();
        }

        private Void step() {
            model.time.runFor(STEP);
            return null;
        }
    }
}

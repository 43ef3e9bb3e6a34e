package dev.flinkpool.observe;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.flinkpool.kube.StatusMap;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.runtime.metrics.groups.ResourceManagerMetricGroup;
import org.apache.flink.runtime.metrics.util.TestingMetricRegistry;
import org.junit.jupiter.api.Test;

/** Dashboards, alerts and log settings name what commit 0f553e1 reported, so all of it stays. */
class ReleasedReportsTest {
    private static final List<String> WARNINGS =
            words(
                    """
                    PodRefused PodMissing Unschedulable NoCacheNode CacheNodesFull ImageUnavailable
                    SlowStart PoolsFull SpillOver SettingsRefused WorkerDied StrayPod
                    HandoverNoStandby HandoverNoCheckpoint HoldEndedEarly MoveDeferred VolumeGivenUp
                    ApiError WatchFailed Outranked
                    """);
    private static final List<String> NOTES =
            words(
                    """
                    PoolsChanged IdleWorkerLeft HandoverStarted HandoverWaiting HandoverCompleted
                    CacheAffinity MissingRight
                    """);

    @Test
    void reasonsKeepTheirNamesAndLevels() {
        assertThat(Stream.of(Reason.values()).filter(Reason::isWarning))
                .map(Reason::toString)
                .containsAll(WARNINGS);
        assertThat(Stream.of(Reason.values()).filter(reason -> !reason.isWarning()))
                .map(Reason::toString)
                .containsAll(NOTES);
    }

    @Test
    void metricsKeepTheirNamesAndTypes() {
        List<String> offered = new ArrayList<>();
        TestingMetricRegistry registry =
                TestingMetricRegistry.builder()
                        .setRegisterConsumer(
                                (metric, name, group) ->
                                        offered.add(
                                                "%s %s.%s"
                                                        .formatted(
                                                                metric.getMetricType(),
                                                                group.getQueryServiceMetricInfo(
                                                                                text -> text)
                                                                        .scope,
                                                                name)))
                        .build();

        new PoolMetrics(ResourceManagerMetricGroup.create(registry, "host"))
                .status(Status.of(1, 0, 1, List.of(Status.Pool.of("spot", 4, 3, 2, 1, "")), 5));

        assertThat(offered)
                .contains(
                        "GAUGE k8sPool.pool.spot.phase.running.taskManagers",
                        "GAUGE k8sPool.pool.spot.phase.pending.taskManagers",
                        "GAUGE k8sPool.pool.spot.phase.standby.taskManagers",
                        "GAUGE k8sPool.pool.spot.phase.leaving.taskManagers",
                        "GAUGE k8sPool.unplaced",
                        "COUNTER k8sPool.outcome.completed.handovers",
                        "COUNTER k8sPool.outcome.noStandby.handovers",
                        "COUNTER k8sPool.outcome.noCheckpoint.handovers",
                        "COUNTER k8sPool.outcome.endedEarly.handovers",
                        "COUNTER k8sPool.outcome.idle.handovers",
                        "COUNTER k8sPool.spillOvers",
                        "COUNTER k8sPool.apiErrors",
                        "HISTOGRAM k8sPool.handoverMillis")
                .containsAll(
                        Stream.concat(WARNINGS.stream(), NOTES.stream())
                                .map(reason -> "COUNTER k8sPool.reason." + reason + ".reports")
                                .toList());
    }

    @Test
    void loggersKeepTheirNames() {
        JavaClasses jar =
                new ClassFileImporter()
                        .importUrl(
                                Reason.class.getProtectionDomain().getCodeSource().getLocation());

        assertThat(
                        jar.stream()
                                .flatMap(type -> type.getStaticInitializer().stream())
                                .filter(
                                        initializer ->
                                                initializer.getMethodCallsFromSelf().stream()
                                                        .anyMatch(
                                                                call ->
                                                                        call.getName()
                                                                                .equals(
                                                                                        "getLogger")))
                                .flatMap(
                                        initializer ->
                                                initializer.getReferencedClassObjects().stream()))
                .map(named -> named.getValue().getName())
                .contains(
                        "dev.flinkpool.flink.PoolDriver",
                        "dev.flinkpool.flink.Passes",
                        "dev.flinkpool.flink.Leftovers",
                        "dev.flinkpool.flink.GoingBack",
                        "dev.flinkpool.kube.ListWatch",
                        "dev.flinkpool.kube.KubeApi");
        // Flink names the loggers of these after the class.
        assertThat(jar.stream().map(JavaClass::getName))
                .contains(
                        "dev.flinkpool.flink.Flink1ResourceManager",
                        "dev.flinkpool.flink.Flink2ResourceManager",
                        "org.apache.flink.kubernetes.entrypoint.KubernetesResourceManagerFactory");
    }

    @Test
    void theStatusKeepsItsNameAndEntries() {
        assertThat(StatusMap.nameOf("orders")).isEqualTo("orders-pool-status");
        assertThat(
                        List.of(
                                StatusMap.TOTAL_WORKLOADS,
                                StatusMap.READY_WORKLOADS,
                                StatusMap.UPDATED_WORKLOADS,
                                StatusMap.POOLS,
                                StatusMap.UNPLACED,
                                StatusMap.UNPLACED_REASON,
                                StatusMap.SETTINGS,
                                StatusMap.SETTINGS_VERSION))
                .isEqualTo(
                        words(
                                """
                                totalWorkloads readyWorkloads updatedWorkloads pools unplaced
                                unplacedReason settings settingsVersion
                                """));
    }

    private static List<String> words(String text) {
        return List.of(text.strip().split("\\s+"));
    }
}

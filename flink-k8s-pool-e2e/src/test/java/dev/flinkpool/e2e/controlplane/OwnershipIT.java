package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static dev.flinkpool.e2e.Patience.throughout;
import static dev.flinkpool.e2e.controlplane.FlinkCluster.MAIN_CONTAINER;
import static dev.flinkpool.e2e.controlplane.FlinkCluster.uid;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.DeletionPropagation;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchContext;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchType;

/** Workloads outlive a JobManager, but not its Deployment. */
@ControlPlaneTest
class OwnershipIT {
    @EachKind
    void aNewJobManagerAdoptsTheLivingAndRemovesTheRest(FlinkCluster cluster) throws Exception {
        cluster.addNode("small", 4);
        cluster.useOwnNodes();
        JobManager first = cluster.startJobManager();
        List<String> workers = new ArrayList<>(first.acquire(4));
        first.request(1);
        Pod pending = cluster.awaitPendingPods(1).get(0);
        first.stop();
        Pod dead = cluster.pod(workers.remove(1));
        cluster.kubelet().restart(dead, MAIN_CONTAINER, 137, "OOMKilled");

        JobManager second = cluster.newJobManager(JobManager.POOL_DRIVER);

        assertThat(second.start()).containsExactlyInAnyOrderElementsOf(workers);
        cluster.awaitGone(dead);
        cluster.awaitGone(pending);
        second.release(workers.remove(0));
        workers.addAll(second.acquire(2));
        cluster.awaitAdmitted(workers);
        assertThat(cluster.workloads()).hasSize(1);
        assertThat(second.deaths()).noneMatch(JobManager.Death::held);
    }

    @EachKind
    void theEndOfTheApplicationLeavesNothing(FlinkCluster cluster) throws Exception {
        JobManager flink = cluster.startJobManager();
        flink.acquire(3);

        flink.endApplication();
        flink.stop();

        awaitNothingLeft(cluster);
    }

    /** The operator deletes in the foreground, and the JobManager may still be asking for pods. */
    @EachKind
    void deletingTheClusterUnderALiveDriverLeavesNothing(FlinkCluster cluster) throws Exception {
        JobManager flink = cluster.startJobManager();
        flink.acquire(3);

        cluster.jobManager().withPropagationPolicy(DeletionPropagation.FOREGROUND).delete();
        flink.requestMany(3);

        awaitNothingLeft(cluster);
    }

    @EachKind
    void aClusterOfTheSameNameAdoptsNothingFromTheOneBefore(FlinkCluster cluster) throws Exception {
        JobManager first = cluster.startJobManager();
        List<String> old = first.acquire(2);
        first.stop();
        cluster.jobManager().withPropagationPolicy(DeletionPropagation.ORPHAN).delete();
        eventually().until(() -> cluster.jobManager().get() == null);
        cluster.submit();

        JobManager second = cluster.newJobManager(JobManager.POOL_DRIVER);

        assertThat(second.start()).isEmpty();
        assertThat(second.acquire(2)).doesNotContainAnyElementsOf(old);
    }

    @EachKind
    void workersThatAnOutsiderScalesAwayAreReportedAndReplaced(FlinkCluster cluster)
            throws Exception {
        JobManager flink = cluster.startJobManager();
        List<String> workers = flink.acquire(3);

        cluster.client()
                .resource(cluster.workloads().get(0))
                .patch(PatchContext.of(PatchType.JSON_MERGE), "{\"spec\": {\"replicas\": 0}}");

        assertReplaceable(cluster, flink, workers);
    }

    @EachKind
    void workersWhoseWorkloadIsDeletedAreReportedAndReplaced(FlinkCluster cluster)
            throws Exception {
        JobManager flink = cluster.startJobManager();
        List<String> workers = flink.acquire(3);

        cluster.client().resource(cluster.workloads().get(0)).delete();

        assertReplaceable(cluster, flink, workers);
    }

    @EachKind
    void workersOutliveAWorkloadThatIsDeletedWithoutItsPods(FlinkCluster cluster) throws Exception {
        JobManager flink = cluster.startJobManager();
        List<String> workers = new ArrayList<>(flink.acquire(3));
        HasMetadata deleted = cluster.workloads().get(0);

        cluster.client()
                .resource(deleted)
                .withPropagationPolicy(DeletionPropagation.ORPHAN)
                .delete();

        eventually()
                .untilAsserted(
                        () ->
                                assertThat(cluster.workloads())
                                        .singleElement()
                                        .matches(workload -> !uid(workload).equals(uid(deleted))));
        workers.addAll(flink.acquire(1));
        cluster.awaitAdmitted(workers);
        assertThat(flink.deaths()).isEmpty();
    }

    /** The driver may be quick enough to save some of the workers. */
    private static void assertReplaceable(
            FlinkCluster cluster, JobManager flink, List<String> workers) {
        eventually()
                .during(Duration.ofSeconds(2))
                .untilAsserted(
                        () -> {
                            List<String> accounted = new ArrayList<>(cluster.admittedPods());
                            flink.deaths().forEach(death -> accounted.add(death.worker()));
                            assertThat(accounted).containsExactlyInAnyOrderElementsOf(workers);
                        });
        List<String> held = new ArrayList<>(cluster.admittedPods());
        held.addAll(flink.acquire(3));
        cluster.awaitAdmitted(held);
    }

    private static void awaitNothingLeft(FlinkCluster cluster) {
        KubernetesClient client = cluster.client();
        throughout(Duration.ofSeconds(3))
                .untilAsserted(
                        () ->
                                assertThat(
                                                Stream.of(
                                                        client.pods(),
                                                        client.configMaps(),
                                                        client.apps().replicaSets(),
                                                        client.apps().statefulSets(),
                                                        client.apps().deployments()))
                                        .allSatisfy(
                                                type ->
                                                        assertThat(type.list().getItems())
                                                                .isEmpty()));
    }
}

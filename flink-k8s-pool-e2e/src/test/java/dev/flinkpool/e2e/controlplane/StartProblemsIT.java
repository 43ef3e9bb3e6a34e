package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ResourceQuota;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.Resource;

/** A pod that cannot start is explained in the log within 30 s, and starts once it can. */
@ControlPlaneTest
class StartProblemsIT {
    private static final String QUOTA =
            """
            apiVersion: v1
            kind: ResourceQuota
            metadata: {name: few-pods}
            spec:
              hard: {pods: 3}
            """;

    @EachKind
    void aFullQuotaIsExplainedAndHarmsNoWorker(FlinkCluster cluster) throws Exception {
        JobManager flink = cluster.startJobManager();
        List<String> workers = new ArrayList<>(flink.acquire(2));
        cluster.create(QUOTA);
        Resource<ResourceQuota> quota = cluster.client().resourceQuotas().withName("few-pods");
        eventually().until(() -> quota.get().getStatus().getUsed().containsKey("pods"));

        List<CompletableFuture<String>> refused = flink.requestMany(2);

        cluster.log().awaitLine("[PodRefused]", "exceeded quota: few-pods");
        assertThat(refused).noneMatch(Future::isDone);
        quota.delete();
        workers.addAll(JobManager.granted(refused));
        cluster.awaitAdmitted(workers);
        assertThat(flink.deaths()).isEmpty();
        assertThat(cluster.log().lines("[PodRefused]")).hasSize(1);
    }

    @EachKind
    void anAdmissionPolicysRefusalIsExplained(FlinkCluster cluster) throws Exception {
        JobManager flink = cluster.startJobManager();
        enforcePodSecurity(cluster, "restricted");

        List<CompletableFuture<String>> refused = flink.requestMany(1);

        cluster.log().awaitLine("[PodRefused]", "violates PodSecurity");
        enforcePodSecurity(cluster, "baseline");
        cluster.awaitAdmitted(JobManager.granted(refused));
    }

    @EachKind(Kind.REPLICASET)
    void theSchedulersComplaintIsPassedOn(FlinkCluster cluster) throws Exception {
        cluster.addNode("small", 1);
        cluster.useOwnNodes();

        List<CompletableFuture<String>> large = cluster.startJobManager().requestMany(1, 2);

        cluster.log().awaitLine("[Unschedulable]", "Insufficient cpu");
        cluster.addNode("large", 2);
        cluster.awaitAdmitted(JobManager.granted(large));
    }

    @EachKind(Kind.REPLICASET)
    void anImageThatCannotBePulledIsNamed(FlinkCluster cluster) throws Exception {
        cluster.set("kubernetes.container.image.ref", FakeKubelet.MISSING_IMAGE);

        CompletableFuture<String> request = cluster.startJobManager().request(1);

        cluster.log().awaitLine("[ImageUnavailable]", FakeKubelet.MISSING_IMAGE);
        assertThat(request).isNotDone();
    }

    private static void enforcePodSecurity(FlinkCluster cluster, String level) {
        cluster.client()
                .namespaces()
                .withName(cluster.namespace())
                .edit(
                        namespace -> {
                            namespace
                                    .getMetadata()
                                    .getLabels()
                                    .put("pod-security.kubernetes.io/enforce", level);
                            return namespace;
                        });
    }
}

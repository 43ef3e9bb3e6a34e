package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.kube.Pages;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** How long this takes is a matter for {@code ./benchmark scale}. */
@ControlPlaneTest
@Isolated
class ManyTaskManagersIT {
    private static final int COUNT = 600;

    @Test
    void theControllerLearnsOf600TaskManagersInOneWrite(ControlPlane plane) throws Exception {
        try (FlinkCluster cluster = new FlinkCluster(plane, Kind.REPLICASET)) {
            JobManager flink = cluster.startJobManager();

            List<CompletableFuture<String>> requests = flink.requestMany(COUNT);

            await("all to be granted").until(() -> requests.stream().allMatch(Future::isDone));
            flink.proxy().awaitSilence(ApiRequest::isWrite, Duration.ofSeconds(2));
            assertThat(cluster.admittedPods())
                    .containsExactlyInAnyOrderElementsOf(JobManager.granted(requests));
            assertThat(
                            Pages.<Pod>all(
                                    cluster.client().pods().withLabel("component", "taskmanager")))
                    .as("the pods, read in two pages")
                    .map(FlinkCluster::uid)
                    .hasSize(COUNT)
                    .doesNotHaveDuplicates();
            List<ApiRequest> writes = flink.proxy().requests(ApiRequest::isWrite);
            assertThat(writes)
                    .filteredOn(write -> write.resource().equals("replicasets"))
                    .hasSize(1);
            assertThat(writes).hasSizeLessThanOrEqualTo(COUNT * 11 / 10);
            flink.stop();
            cluster.removeTaskManagers();
        }
    }
}

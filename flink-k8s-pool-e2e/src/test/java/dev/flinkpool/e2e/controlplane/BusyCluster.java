package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.flink.StandInJob;
import dev.flinkpool.plan.JobState;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchContext;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchType;

/** A cluster with handovers on nodes of its own, whose deleted pods are held. */
final class BusyCluster implements AutoCloseable {
    static final PatchContext MERGE = PatchContext.of(PatchType.JSON_MERGE);

    final StandInJob job = new StandInJob();
    final JobManager flink;
    private final FlinkCluster cluster;
    private final AutoCloseable hooks;

    BusyCluster(FlinkCluster cluster) throws Exception {
        this.cluster = cluster;
        cluster.useOwnNodes();
        flink =
                cluster.set("kubernetes.pool.handover.enabled", "true")
                        .newJobManager(job::newDriver);
        flink.start();
        hooks = cluster.kubelet().runHooks(cluster.namespace());
    }

    /** Adds these operations to the pod's spec, which is the only way to shape it here. */
    static void patchPods(FlinkCluster cluster, String... pathsAndValues) {
        StringJoiner patches = new StringJoiner(", ", "[", "]");
        for (int i = 0; i < pathsAndValues.length; i += 2) {
            patches.add(
                    "{op: add, path: /spec/template/spec/%s, value: %s}"
                            .formatted(pathsAndValues[i], pathsAndValues[i + 1]));
        }
        cluster.set("kubernetes.pool.node-pools", "all")
                .set("kubernetes.pool.node-pool.all.node-selector", "{}")
                .set("kubernetes.pool.node-pool.all.patches", patches.toString());
    }

    List<String> run(int workers) {
        List<String> names = flink.acquire(workers);
        job.enter(JobState.MOVABLE);
        return names;
    }

    void evict(String worker) {
        assertThat(cluster.client().pods().withName(worker).evict())
                .as("the eviction of " + worker)
                .isTrue();
    }

    /** The one admitted pod that is not among these, once it has a node. */
    Pod awaitStandby(List<String> workers) {
        return eventually()
                .until(
                        () ->
                                cluster.pods().stream()
                                        .filter(FlinkCluster::isAdmitted)
                                        .filter(
                                                pod ->
                                                        pod.getSpec().getNodeName() != null
                                                                && !workers.contains(
                                                                        pod.getMetadata()
                                                                                .getName()))
                                        .findAny(),
                        Optional::isPresent)
                .orElseThrow();
    }

    /** The time that the first report of its hold has left. */
    Duration awaitHold(String worker) throws IOException {
        cluster.log().awaitLine("Holding " + worker + " ", " s left");
        return Duration.ofSeconds(
                Long.parseLong(
                        cluster.log()
                                .lines("Holding " + worker + " ", " s left")
                                .get(0)
                                .replaceAll(".*\\((\\d+) s left.*", "$1")));
    }

    @Override
    public void close() throws Exception {
        hooks.close();
    }
}

package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.demo.DemoJob;
import dev.flinkpool.plan.Reason;
import java.time.Duration;
import java.time.Instant;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** With the operator's Role, and the jar on the JobManager alone. */
class PodStopIT extends PodStopContract {
    PodStopIT() {
        super(
                Submission.application("pool-pod")
                        .workload("deployment")
                        .jar(Submission.Jar.FROM_CONFIG_MAP));
    }

    @Override
    String expected(Stop stop) {
        return stop.pool;
    }

    @Override
    void assertAfter(Stop stop, String pod, Episode episode) {
        if (stop == Stop.EVICTION) {
            assertHandedOver(episode);
        }
        if (stop == Stop.FAILED_PROBE) {
            // To the driver this is a stop with no deletion, as a node's shutdown is.
            assertThat(episode.replayed()).isLessThan(2 * DemoJob.DEFAULT_RATE);
            assertThat(episode.reports(Reason.HOLD_ENDED_EARLY)).isEmpty();
        } else {
            assertThat(cluster.kubectl("events", "--types=Warning", "--for=pod/" + pod)).isEmpty();
        }
    }

    @Test
    @Order(1)
    void aRestrictedNamespaceAcceptsThePod() {
        Pod pod = cluster.pod(aTaskManager());
        pod.setMetadata(
                new ObjectMetaBuilder().withName("copy").withNamespace(cluster.name()).build());
        // The sandbox's shared folder is the one thing that it would refuse.
        pod.getSpec().getVolumes().stream()
                .filter(volume -> volume.getHostPath() != null)
                .forEach(volume -> volume.setHostPath(null));
        String label = "pod-security.kubernetes.io/enforce";
        cluster.kubectl("label", "namespace", cluster.name(), label + "=restricted");
        try {
            assertThat(
                            Sandbox.shared()
                                    .client()
                                    .resource(pod)
                                    .dryRun()
                                    .create()
                                    .getSpec()
                                    .getVolumes())
                    .anyMatch(volume -> volume.getName().equals("flink-k8s-pool-agent"));
        } finally {
            cluster.kubectl("label", "namespace", cluster.name(), label + "-");
        }
    }

    @Test
    @Order(3)
    @Tag("matrix")
    void aSidecarThatIgnoresSigtermDelaysTheOperatorsUpgradeByTheUsersGracePeriodOnly() {
        pods.startFault("deaf");
        submission.set("parallelism.default", 1).set("high-availability.type", "NONE");
        submission.deploy(Sandbox.shared(), cluster);
        await("a TaskManager to be ready")
                .until(
                        () ->
                                Sandbox.shared()
                                        .client()
                                        .resource(cluster.admittedPods().get(0))
                                        .isReady());
        Instant start = Instant.now();

        OperatorUpgrade.shutDown(cluster);

        assertThat(cluster.taskManagerPods()).isEmpty();
        assertThat(Duration.between(start, Instant.now())).isBetween(UsersPod.GRACE, IN_TIME);
    }
}

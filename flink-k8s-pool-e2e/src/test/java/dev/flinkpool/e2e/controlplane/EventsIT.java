package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.engine.Observer;
import dev.flinkpool.kube.KubeApi;
import dev.flinkpool.observe.KubernetesEvents;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Status;
import java.time.Duration;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Event;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReference;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReferenceBuilder;
import org.junit.jupiter.api.Test;

@ControlPlaneTest
class EventsIT {
    private static final OwnerReference JOB_MANAGER =
            new OwnerReferenceBuilder()
                    .withApiVersion("apps/v1")
                    .withKind("Deployment")
                    .withName("other")
                    .withUid("1")
                    .build();

    @Test
    void anOutrankedJobManagerWritesNoEventUntilItLeadsAgain(ControlPlane plane) throws Exception {
        try (FlinkCluster cluster = new FlinkCluster(plane, Kind.REPLICASET);
                KubeApi api = connect(plane, cluster.namespace())) {
            KubernetesEvents events = new KubernetesEvents(api, JOB_MANAGER);

            events.notice(Notice.of(Reason.OUTRANKED, "outranked"));
            events.notice(Notice.of(Reason.WORKER_DIED, "meanwhile"));
            events.status(Status.EMPTY);
            events.notice(Notice.of(Reason.WORKER_DIED, "afterwards"));

            var written = cluster.client().v1().events().withLabel("app", JOB_MANAGER.getName());
            throughout(Duration.ofSeconds(1))
                    .untilAsserted(
                            () ->
                                    assertThat(written.list().getItems())
                                            .map(Event::getMessage)
                                            .containsExactly("afterwards"));
        }
    }

    private static KubeApi connect(ControlPlane plane, String namespace) {
        Map<String, String> options =
                Map.of(
                        "kubernetes.config.file",
                        plane.adminKubeconfig().toString(),
                        "kubernetes.namespace",
                        namespace);
        return new KubeApi(Configuration.fromMap(options), Runnable::run, new Observer() {});
    }
}

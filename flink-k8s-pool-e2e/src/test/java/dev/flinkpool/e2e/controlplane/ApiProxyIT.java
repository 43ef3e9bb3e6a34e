package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.Config;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.Watcher;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.WatcherException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchContext;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The faults that other tests rely on do what they say. */
@ControlPlaneTest
class ApiProxyIT {
    private FlinkCluster cluster;
    private ApiProxy proxy;
    private KubernetesClient client;

    @BeforeEach
    void connect(ControlPlane plane) throws IOException {
        cluster = new FlinkCluster(plane, Kind.REPLICASET);
        proxy = plane.proxyAs(cluster.namespace(), "flink");
        Config config = Config.fromKubeconfig(Files.readString(proxy.kubeconfig()));
        config.setNamespace(cluster.namespace());
        config.setRequestRetryBackoffLimit(0);
        client = new KubernetesClientBuilder().withConfig(config).build();
    }

    @AfterEach
    void disconnect() throws Exception {
        client.close();
        proxy.close();
        cluster.close();
    }

    @Test
    void actsWithTheServiceAccountsRightsOnly() {
        assertThat(client.apps().deployments().withName(FlinkCluster.ID).get()).isNotNull();
        assertThatThrownBy(() -> client.secrets().list()).hasMessageContaining("forbidden");
    }

    @Test
    void delaysPodEventsAndKeepsTheirOrder() {
        eventually().until(() -> cluster.client().pods().list().getItems().size() == 1);
        Pod pod = cluster.client().pods().list().getItems().get(0);
        List<String> seen = new CopyOnWriteArrayList<>();
        Changes<Pod> steps =
                new Changes<>(
                        (before, after) -> seen.add(after.getMetadata().getLabels().get("step")),
                        gone -> {});
        try (var watch = client.pods().withLabel("step").inform(steps)) {
            proxy.delayPodWatches();
            Instant start = Instant.now();
            for (String step : List.of("a", "b", "c", "d")) {
                String patch = "{\"metadata\": {\"labels\": {\"step\": \"" + step + "\"}}}";
                cluster.client().resource(pod).patch(PatchContext.of(PatchType.JSON_MERGE), patch);
            }
            eventually().until(() -> !seen.isEmpty());
            assertThat(Duration.between(start, Instant.now()))
                    .isGreaterThan(Duration.ofMillis(500));
            eventually()
                    .untilAsserted(() -> assertThat(seen).contains("a", "b", "c", "d").isSorted());
        }
    }

    @Test
    void aWriteLandsAlthoughItsCallerSawItFail() {
        proxy.inject(ApiRequest::isWrite, Fault.timeOutAndLandAfter(Duration.ofMillis(200)));
        ConfigMap map =
                new ConfigMapBuilder().withNewMetadata().withName("late").endMetadata().build();

        assertThatThrownBy(() -> client.resource(map).create()).hasMessageContaining("504");

        eventually().until(() -> cluster.client().resource(map).get() != null);
        assertThat(proxy.requests(ApiRequest::isWrite))
                .extracting(ApiRequest::resource)
                .containsExactly("configmaps");
    }

    @Test
    void anExpiredWatchEndsWithGone() throws Exception {
        proxy.inject(ApiRequest::isPodWatch, Fault.expireWatch());
        CompletableFuture<WatcherException> end = new CompletableFuture<>();

        client.pods()
                .watch(
                        new Watcher<>() {
                            @Override
                            public void eventReceived(Action action, Pod pod) {
                                end.completeExceptionally(
                                        new AssertionError("Got an event: " + action));
                            }

                            @Override
                            public void onClose(WatcherException cause) {
                                end.complete(cause);
                            }
                        });

        assertThat(end.get(30, TimeUnit.SECONDS)).matches(WatcherException::isHttpGone);
    }
}

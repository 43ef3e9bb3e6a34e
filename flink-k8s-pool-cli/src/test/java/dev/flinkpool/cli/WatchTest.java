package dev.flinkpool.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.pod.Marks;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class WatchTest {
    @RegisterExtension final ListServer api = new ListServer();

    private final ByteArrayOutputStream output = new ByteArrayOutputStream();

    @Test
    void itPrintsEachChangeOnceAndOutlastsTheApiServer() throws Exception {
        ConfigMap status = Yaml.as(ConfigMap.class, Fixtures.flinkMetadata("shop/orders", ""));
        status.getMetadata().setName("orders-pool-status");
        status.getMetadata().getLabels().put(Marks.STATUS_LABEL, "true");
        status.setData(new ConcurrentHashMap<>());
        api.add(
                status,
                Fixtures.with(
                        Yaml.as(
                                Deployment.class,
                                Fixtures.flinkMetadata("shop/orders", "jobmanager")),
                        "{metadata: {name: orders}, status: {readyReplicas: 1}}"));
        PrintStream out = new PrintStream(output, true, UTF_8);
        Thread watch =
                new Thread(
                        () ->
                                new Main(InputStream.nullInputStream(), out, out, Optional.empty())
                                        .run(api.words("status --watch -n shop")));
        watch.start();
        try {
            awaitOutput("Cluster orders");
            status.getData().put("pools", "[{\"fetches\": [\"orders-y has fetched 1 of 9 MiB\"]}]");
            awaitOutput("Z orders: orders-y has fetched 1 of 9 MiB.");
            api.refuse(".*", 401);
            awaitOutput("is asked again");
            api.refuse(".*", 200);
            status.getData()
                    .put(
                            "moves",
                            "[{\"what\": \"orders-x\", \"outcome\": \"completed\", \"detail\": \"it was quick\"}]");
            awaitOutput("Z orders: Moved orders-x: completed: it was quick.");
        } finally {
            watch.interrupt();
            watch.join();
        }

        assertThat(output.toString(UTF_8)).containsOnlyOnce("has fetched");
    }

    private void awaitOutput(String text) {
        Awaitility.await()
                .atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(output.toString(UTF_8)).contains(text));
    }
}

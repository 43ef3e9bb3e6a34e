package dev.flinkpool.kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.timeout;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import dev.flinkpool.engine.Observer;
import dev.flinkpool.engine.Reply;
import dev.flinkpool.plan.Notice;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ListOptions;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodList;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodListBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.Watch;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.Watcher;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.FilterWatchListDeletable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An {@link Error} ends no call, repeating task or watch in silence. No server is called. */
class ErrorsTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final List<Notice> notices = new CopyOnWriteArrayList<>();
    private ServerSocket server;
    private KubeApi api;

    @BeforeEach
    void connect(@TempDir Path folder) throws IOException {
        server = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"));
        Path kubeconfig =
                Files.writeString(
                        folder.resolve("kubeconfig"),
                        """
                        current-context: none
                        contexts: [{name: none, context: {cluster: none, user: none}}]
                        clusters: [{name: none, cluster: {server: "http://127.0.0.1:%d"}}]
                        users: [{name: none, user: {token: none}}]
                        """
                                .formatted(server.getLocalPort()));
        api =
                new KubeApi(
                        Configuration.fromMap(
                                Map.of("kubernetes.config.file", kubeconfig.toString())),
                        Runnable::run,
                        new Observer() {
                            @Override
                            public void notice(Notice notice) {
                                notices.add(notice);
                            }
                        });
    }

    @AfterEach
    void close() throws IOException {
        api.close();
        server.close();
    }

    @Test
    void aCallIsAnswered() {
        assertThat(
                        api.call(
                                () -> {
                                    throw new StackOverflowError();
                                }))
                .succeedsWithin(PATIENCE)
                .satisfies(reply -> assertThat(reply.kind()).isEqualTo(Reply.Kind.UNKNOWN))
                .satisfies(reply -> assertThat(reply.detail()).contains("StackOverflowError"));
    }

    @Test
    void aRepeatingTaskRunsAgain() {
        AtomicInteger runs = new AtomicInteger();

        api.repeat(
                "count",
                Duration.ofMillis(10),
                () -> {
                    runs.incrementAndGet();
                    throw new StackOverflowError();
                });

        await().atMost(PATIENCE).until(() -> runs.get() >= 3);
    }

    @Test
    @SuppressWarnings("unchecked")
    void aWatchGoesOnWhetherAListAWatchOrAnEventFails() {
        FilterWatchListDeletable<Pod, PodList, ?> source = mock(FilterWatchListDeletable.class);
        ListWatch.Listener<Pod> listener = mock(ListWatch.Listener.class);
        when(source.list(any(ListOptions.class)))
                .thenReturn(listAt(1))
                .thenThrow(new StackOverflowError("in a list"))
                .thenReturn(listAt(2))
                .thenReturn(listAt(3));
        doThrow(new StackOverflowError()).when(listener).changed(any());
        when(source.watch(any(ListOptions.class), any()))
                .thenThrow(new StackOverflowError())
                .thenAnswer(
                        call -> {
                            call.<Watcher<Pod>>getArgument(1)
                                    .eventReceived(Watcher.Action.ADDED, new Pod());
                            return mock(Watch.class);
                        });

        api.follow("pods", ListWatch.Polling.QUICK, source, listener);
        api.stopOwnRetries();

        verify(listener, timeout(PATIENCE.toMillis()).atLeastOnce()).listed(List.of(), 3);
        assertThat(notices).anyMatch(notice -> notice.text().contains("in a list"));
    }

    private static PodList listAt(int version) {
        return new PodListBuilder()
                .withNewMetadata()
                .withResourceVersion(String.valueOf(version))
                .endMetadata()
                .build();
    }
}

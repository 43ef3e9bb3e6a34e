package dev.flinkpool.leader;

import dev.flinkpool.kube.JobManagerPods;
import dev.flinkpool.kube.KubeApi;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Polls the JobManagers' pods for one thread, which no call that fails or hangs holds up. */
final class JobManagerPodPoller {
    private static final Logger LOG = LoggerFactory.getLogger(JobManagerPodPoller.class);
    private static final Duration INTERVAL = Duration.ofMillis(500);
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final KubernetesClient client;
    private final String clusterId;
    private final Executor blockable;
    private @Nullable CompletableFuture<JobManagerPods> question;
    private @Nullable String version;
    private Instant askedAt = Instant.MIN;
    private boolean hasTried;
    private boolean failing;

    JobManagerPodPoller(KubernetesClient client, String clusterId, Executor blockable) {
        this.client = client;
        this.clusterId = clusterId;
        this.blockable = blockable;
    }

    /** Whether a first call has been answered, or has failed. */
    boolean hasTried() {
        return hasTried;
    }

    /** Passes on a new answer, with the time of its question. */
    void poll(BiConsumer<JobManagerPods, Instant> onAnswer) {
        if (question != null && question.isDone()) {
            hasTried = true;
            try {
                JobManagerPods pods = question.join();
                version = pods.version();
                failing = false;
                onAnswer.accept(pods, askedAt);
            } catch (CompletionException e) {
                noteFailure(e);
            }
            question = null;
        }
        if (question == null && Instant.now().isAfter(askedAt.plus(INTERVAL))) {
            askedAt = Instant.now();
            String notOlderThan = version;
            question =
                    CompletableFuture.supplyAsync(
                                    () -> JobManagerPods.read(client, clusterId, notOlderThan),
                                    blockable)
                            .orTimeout(PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    private void noteFailure(Throwable failure) {
        if (!failing) {
            failing = true;
            LOG.warn(
                    "Cannot read the JobManagers' pods, so the last answer stands: {}",
                    KubeApi.describe(failure));
        }
    }
}

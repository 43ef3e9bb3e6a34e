package dev.flinkpool.engine;

import dev.flinkpool.plan.CheckpointLog;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Takes the checkpoints that handovers ask for, and remembers how they went. */
final class Checkpoints {
    private final Context context;
    private final Map<String, CheckpointLog> logs = new HashMap<>();

    Checkpoints(Context context) {
        this.context = context;
    }

    Map<String, CheckpointLog> logs() {
        return Collections.unmodifiableMap(logs);
    }

    boolean failFor(Set<String> jobs) {
        return jobs.stream().anyMatch(job -> logOf(job).isFailing());
    }

    void keepOnly(Set<String> jobs) {
        logs.entrySet().removeIf(log -> !jobs.contains(log.getKey()) && !log.getValue().running());
    }

    void take(String job) {
        Instant askedAt = context.now();
        CompletableFuture<?> checkpoint = context.jobs.checkpoint(job);
        logs.put(job, logOf(job).started());
        CompletableFuture<?> unused =
                checkpoint.whenComplete(
                        (done, failure) -> {
                            logs.put(
                                    job,
                                    failure == null
                                            ? logOf(job).completed(askedAt, context.now())
                                            : logOf(job).failed(context.now(), causeOf(failure)));
                            context.wake.run();
                        });
    }

    private CheckpointLog logOf(String job) {
        return logs.getOrDefault(job, CheckpointLog.EMPTY);
    }

    private static String causeOf(Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
        return String.valueOf(cause);
    }
}

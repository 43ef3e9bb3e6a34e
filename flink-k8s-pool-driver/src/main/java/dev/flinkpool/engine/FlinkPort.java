package dev.flinkpool.engine;

import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Usage;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** What the engine may ask of Flink, and tell it. A call may re-enter the engine. */
public interface FlinkPort {
    Usage usage(String podName);

    Set<String> blockedNodes();

    /** Completes on the engine's thread; exceptionally if the checkpoint fails. */
    CompletableFuture<?> checkpoint(String jobId);

    /**
     * Tells Flink, once, that a worker that it was given is gone.
     *
     * @param replace false for an idle worker, which nothing is waiting for
     */
    void terminated(PodView pod, String diagnostics, boolean replace);

    /** Makes the worker's process end, with its slots and their local state kept on disk. */
    void stop(PodView pod);
}

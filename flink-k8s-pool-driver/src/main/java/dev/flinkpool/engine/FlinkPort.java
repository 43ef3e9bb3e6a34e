package dev.flinkpool.engine;

import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Usage;
import dev.flinkpool.plan.WorkerEnd;
import java.util.Set;
import org.apache.flink.kubernetes.pool.LeaderTransfer;

/** What the engine may ask of the ResourceManager, and tell it. A call may re-enter the engine. */
public interface FlinkPort {
    Usage usage(String podName);

    Set<String> blockedNodes();

    /** Told once for each worker that Flink was given, unless Flink has released it first. */
    void terminated(PodView pod, WorkerEnd how, String diagnostics);

    /** Makes the worker's process end, with its slots and their local state kept on disk. */
    void stop(PodView pod);

    /** Whether Flink is about to delete the cluster, so that no other JobManager should follow. */
    boolean applicationHasEnded();

    /** This JobManager may stop now. Returns whether another is there to finish its handover. */
    boolean resign(LeaderTransfer transfer);
}

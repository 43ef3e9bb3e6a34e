package dev.flinkpool.jobs;

import com.google.auto.value.AutoValue;
import dev.flinkpool.internals.JobActivity;
import dev.flinkpool.internals.JobControl;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.scheduler.ExecutionGraphInfo;

/** The calls to one job's master. Their signatures differ between Flink 1.20 and 2.x. */
@AutoValue
public abstract class JobMasterCalls {
    abstract Supplier<CompletableFuture<JobStatus>> status();

    /** Copies the whole execution graph, so it is costly. */
    abstract Supplier<CompletableFuture<ExecutionGraphInfo>> graph();

    abstract Supplier<CompletableFuture<CheckpointStatsSnapshot>> checkpointStats();

    abstract Supplier<CompletableFuture<?>> checkpoint();

    /** Empty if Flink will take a move of this job for a failure. */
    abstract Optional<JobControl> control();

    /** Empty if this Flink does not let a move see what else happens to the job. */
    abstract Optional<JobActivity> activity();

    public static JobMasterCalls of(
            Supplier<CompletableFuture<JobStatus>> status,
            Supplier<CompletableFuture<ExecutionGraphInfo>> graph,
            Supplier<CompletableFuture<CheckpointStatsSnapshot>> checkpointStats,
            Supplier<CompletableFuture<?>> checkpoint) {
        return new AutoValue_JobMasterCalls(
                status, graph, checkpointStats, checkpoint, Optional.empty(), Optional.empty());
    }

    public final JobMasterCalls through(JobControl control, boolean movesArePlanned) {
        return new AutoValue_JobMasterCalls(
                status(),
                graph(),
                checkpointStats(),
                movesArePlanned ? control::checkpoint : checkpoint(),
                Optional.of(control).filter(planned -> movesArePlanned),
                Optional.of(control.activity()));
    }
}

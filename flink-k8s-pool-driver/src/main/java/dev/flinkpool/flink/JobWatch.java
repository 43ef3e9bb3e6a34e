package dev.flinkpool.flink;

import dev.flinkpool.plan.JobState;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.jspecify.annotations.Nullable;

/** Follows one job, but only while someone asks about it. It lives on the main thread. */
final class JobWatch {
    private static final Duration INTERVAL = Duration.ofSeconds(2);

    /** Beyond this, the last answer is no reason to move a worker. */
    private static final Duration SHELF_LIFE = Duration.ofSeconds(30);

    private static final Set<JobState> LASTING =
            Set.of(JobState.BATCH, JobState.NO_CHECKPOINTING, JobState.NO_RESTARTS);

    private final JobMasterCalls master;
    private final Configuration clusterConfig;
    private final Executor mainThread;
    private final Clock clock;
    private JobState state = JobState.UNKNOWN;
    private long restores;
    private boolean asking;
    private Instant answeredAt = Instant.MIN;

    JobWatch(JobMasterCalls master, Configuration clusterConfig, Executor mainThread, Clock clock) {
        this.master = master;
        this.clusterConfig = clusterConfig;
        this.mainThread = mainThread;
        this.clock = clock;
    }

    JobState state() {
        if (LASTING.contains(state)) {
            return state;
        }
        Instant now = clock.instant();
        if (now.isAfter(answeredAt.plus(SHELF_LIFE))) {
            state = JobState.UNKNOWN;
        }
        if (!asking && now.isAfter(answeredAt.plus(INTERVAL))) {
            asking = true;
            CompletableFuture<?> unused = ask().whenCompleteAsync(this::answered, mainThread);
        }
        return state;
    }

    CompletableFuture<?> checkpoint() {
        return master.checkpoint().get().whenCompleteAsync((done, failure) -> {}, mainThread);
    }

    /** A job that runs steadily needs only the two cheap calls. Any restore shows in the count. */
    private CompletableFuture<JobState> ask() {
        if (state != JobState.MOVABLE && state != JobState.NO_CHECKPOINT_YET) {
            return readGraph();
        }
        return master.status()
                .get()
                .thenComposeAsync(
                        status ->
                                status == JobStatus.RUNNING
                                        ? master.checkpointStats()
                                                .get()
                                                .thenComposeAsync(this::fromStats, mainThread)
                                        : CompletableFuture.completedFuture(JobState.RESTORING),
                        mainThread);
    }

    private CompletableFuture<JobState> fromStats(@Nullable CheckpointStatsSnapshot stats) {
        if (JobStates.restores(stats) != restores) {
            return readGraph();
        }
        return CompletableFuture.completedFuture(
                JobStates.hasCheckpoint(stats) ? JobState.MOVABLE : JobState.NO_CHECKPOINT_YET);
    }

    private CompletableFuture<JobState> readGraph() {
        return master.graph()
                .get()
                .thenApplyAsync(
                        info -> {
                            AccessExecutionGraph graph = info.getArchivedExecutionGraph();
                            restores = JobStates.restores(graph.getCheckpointStatsSnapshot());
                            return JobStates.of(graph, clusterConfig);
                        },
                        mainThread);
    }

    private void answered(@Nullable JobState answer, @Nullable Throwable failure) {
        asking = false;
        answeredAt = clock.instant();
        state = failure == null && answer != null ? answer : JobState.UNKNOWN;
    }
}

package dev.flinkpool.jobs;

import dev.flinkpool.plan.JobState;
import org.apache.flink.api.common.ArchivedExecutionConfig;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.jobgraph.tasks.CheckpointCoordinatorConfiguration;
import org.jspecify.annotations.Nullable;

/** Reads from a job's execution graph what a restart would cost it. */
final class JobStates {
    private JobStates() {}

    /**
     * @param movesArePlanned whether a move leaves the job's restart strategy out of it
     */
    static JobState of(
            AccessExecutionGraph graph, Configuration clusterConfig, boolean movesArePlanned) {
        if (graph.getJobType() == JobType.BATCH) {
            return JobState.BATCH;
        }
        if (graph.getState() != JobStatus.RUNNING) {
            return JobState.RESTORING;
        }
        CheckpointCoordinatorConfiguration checkpointing =
                graph.getCheckpointCoordinatorConfiguration();
        if (checkpointing == null || !checkpointing.isCheckpointingEnabled()) {
            return JobState.NO_CHECKPOINTING;
        }
        ArchivedExecutionConfig execution = graph.getArchivedExecutionConfig();
        if (!movesArePlanned && execution != null) {
            RestartLimit limit =
                    RestartLimit.of(execution.getRestartStrategyDescription(), clusterConfig);
            if (limit != RestartLimit.UNLIMITED) {
                return limit == RestartLimit.LIMITED ? JobState.FEW_RESTARTS : JobState.NO_RESTARTS;
            }
        }
        for (AccessExecutionVertex task : graph.getAllExecutionVertices()) {
            ExecutionState state = task.getExecutionState();
            if (state != ExecutionState.RUNNING && state != ExecutionState.FINISHED) {
                return JobState.RESTORING;
            }
        }
        return hasCheckpoint(graph.getCheckpointStatsSnapshot())
                ? JobState.MOVABLE
                : JobState.NO_CHECKPOINT_YET;
    }

    /** The counts start again with each JobManager, so a restore shows that there is one too. */
    static boolean hasCheckpoint(@Nullable CheckpointStatsSnapshot stats) {
        return stats != null
                && (stats.getCounts().getNumberOfCompletedCheckpoints() > 0 || restores(stats) > 0);
    }

    static long restores(@Nullable CheckpointStatsSnapshot stats) {
        return stats == null ? 0 : stats.getCounts().getNumberOfRestoredCheckpoints();
    }

    /** The size of the latest checkpoint, whether it was taken or restored. */
    static long stateBytes(@Nullable CheckpointStatsSnapshot stats) {
        if (stats == null) {
            return 0;
        }
        var taken = stats.getHistory().getLatestCompletedCheckpoint();
        var restored = stats.getLatestRestoredCheckpoint();
        return taken != null
                ? taken.getStateSize()
                : restored != null ? restored.getStateSize() : 0;
    }
}

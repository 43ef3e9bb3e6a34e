package dev.flinkpool.flink;

import dev.flinkpool.plan.JobState;
import java.util.Locale;
import java.util.Set;
import org.apache.flink.api.common.ArchivedExecutionConfig;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.jobgraph.tasks.CheckpointCoordinatorConfiguration;
import org.jspecify.annotations.Nullable;

/** Reads from a job's execution graph what a restart would cost it. */
final class JobStates {
    private static final Set<String> NO_RESTART_TYPES = Set.of("none", "off", "disable");
    private static final Set<String> FIXED_DELAY_TYPES = Set.of("fixeddelay", "fixed-delay");

    private JobStates() {}

    static JobState of(AccessExecutionGraph graph, Configuration clusterConfig) {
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
        if (execution != null
                && forbidsRestarts(execution.getRestartStrategyDescription(), clusterConfig)) {
            return JobState.NO_RESTARTS;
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

    /** Flink tells a job's own restart strategy only as a sentence. */
    static boolean forbidsRestarts(String description, Configuration clusterConfig) {
        if (!description.startsWith("Cluster level default")) {
            return description.startsWith("Restart deactivated")
                    || description.contains("#0 restart attempts");
        }
        String type =
                clusterConfig
                        .getOptional(RestartStrategyOptions.RESTART_STRATEGY)
                        .orElse("")
                        .toLowerCase(Locale.ROOT);
        return NO_RESTART_TYPES.contains(type)
                || (FIXED_DELAY_TYPES.contains(type)
                        && clusterConfig.get(
                                        RestartStrategyOptions
                                                .RESTART_STRATEGY_FIXED_DELAY_ATTEMPTS)
                                == 0);
    }
}

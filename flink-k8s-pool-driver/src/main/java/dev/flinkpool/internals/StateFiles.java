package dev.flinkpool.internals;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.kubernetes.pool.StateFile;
import org.apache.flink.runtime.OperatorIDPair;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.checkpoint.CompletedCheckpoint;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.RestoredCheckpointStats;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.Execution;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.executiongraph.ExecutionVertex;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.jspecify.annotations.Nullable;

/** The files of one checkpoint that are worth fetching for some tasks. */
public final class StateFiles {
    public final long checkpoint;
    public final List<StateFile> files = new ArrayList<>();

    StateFiles(CompletedCheckpoint completed, ExecutionGraph graph, Set<String> tasks) {
        checkpoint = completed.getCheckpointID();
        long restored =
                Optional.ofNullable(graph.getCheckpointStatsSnapshot())
                        .map(CheckpointStatsSnapshot::getLatestRestoredCheckpoint)
                        .map(RestoredCheckpointStats::getCheckpointId)
                        .orElse(Long.MIN_VALUE);
        for (ExecutionVertex task : graph.getAllExecutionVertices()) {
            if (tasks.contains(task.getID().toString())) {
                Execution attempt = task.getCurrentExecutionAttempt();
                long runningSince = attempt.getStateTimestamp(ExecutionState.RUNNING);
                // Either would do, but the statistics may be out of date, and the clock may jump.
                boolean isItsOwn =
                        checkpoint > restored
                                && runningSince > 0
                                && completed.getTimestamp() > runningSince;
                for (OperatorIDPair id : task.getJobVertex().getOperatorIDs()) {
                    OperatorID operator = id.getGeneratedOperatorID();
                    String database = isItsOwn ? attempt.getAttemptId() + "/" + operator : "";
                    shareOf(task, completed.getOperatorStates().get(operator))
                            .forEach(state -> add(state, database));
                }
            }
        }
    }

    private static Collection<KeyedStateHandle> shareOf(
            ExecutionVertex task, @Nullable OperatorState operator) {
        // A checkpoint from before a rescale is cut differently.
        OperatorSubtaskState share =
                (operator == null
                                || operator.getParallelism()
                                        != task.getTotalNumberOfParallelSubtasks())
                        ? null
                        : operator.getState(task.getParallelSubtaskIndex());
        return share == null ? List.of() : share.getManagedKeyedState();
    }

    /**
     * One run of a database never gives two SST files the same name, but a restored one does. Its
     * other files change under their names.
     *
     * @param database names that run, or is empty if an earlier one may have written the state
     */
    private void add(KeyedStateHandle state, String database) {
        for (HandleAndLocalPath part : StateFile.partsOf(state)) {
            if (StateFile.isStored(part)) {
                boolean known = !database.isEmpty() && part.getLocalPath().endsWith(".sst");
                files.add(
                        new StateFile(
                                part.getHandle(),
                                known ? database + "/" + part.getLocalPath() : ""));
            }
        }
    }
}

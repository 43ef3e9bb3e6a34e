package dev.flinkpool.internals;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ToIntFunction;
import org.apache.flink.kubernetes.pool.StateFile;
import org.apache.flink.runtime.OperatorIDPair;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.checkpoint.CompletedCheckpoint;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.RestoredCheckpointStats;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.Execution;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.executiongraph.ExecutionJobVertex;
import org.apache.flink.runtime.executiongraph.ExecutionVertex;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.scheduler.strategy.ExecutionVertexID;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.KeyedStateHandle;

/** The files of one checkpoint that are worth fetching for some tasks. */
public final class StateFiles {
    public final long checkpoint;
    public final List<StateFile> files = new ArrayList<>();
    private final CompletedCheckpoint completed;
    private final long restored;

    /**
     * @param parallelism that of the next run
     * @param slotsByTask the tasks of that run, each with the id of the slot that it will get
     */
    StateFiles(
            CompletedCheckpoint completed,
            ExecutionGraph graph,
            ToIntFunction<ExecutionJobVertex> parallelism,
            Map<String, String> slotsByTask) {
        this.completed = completed;
        checkpoint = completed.getCheckpointID();
        restored =
                Optional.ofNullable(graph.getCheckpointStatsSnapshot())
                        .map(CheckpointStatsSnapshot::getLatestRestoredCheckpoint)
                        .map(RestoredCheckpointStats::getCheckpointId)
                        .orElse(Long.MIN_VALUE);
        for (ExecutionJobVertex vertex : graph.getVerticesTopologically()) {
            int count = parallelism.applyAsInt(vertex);
            List<KeyGroups> arriving = new ArrayList<>();
            for (int index = 0; index < count; index++) {
                String slot =
                        slotsByTask.get(
                                new ExecutionVertexID(vertex.getJobVertexId(), index).toString());
                if (slot != null
                        && !(count == vertex.getParallelism()
                                && runsIn(slot, vertex.getTaskVertices()[index]))) {
                    arriving.add(new KeyGroups(vertex.getMaxParallelism(), count, index));
                }
            }
            for (OperatorIDPair id : vertex.getOperatorIDs()) {
                Optional.ofNullable(completed.getOperatorStates().get(id.getGeneratedOperatorID()))
                        .ifPresent(operator -> addShares(vertex, operator, arriving));
            }
        }
    }

    /** Such a task finds the copy that it has kept. */
    private static boolean runsIn(String slot, ExecutionVertex task) {
        return AllocationID.fromHexString(slot)
                .equals(task.getCurrentExecutionAttempt().getAssignedAllocationID());
    }

    private void addShares(
            ExecutionJobVertex vertex, OperatorState operator, List<KeyGroups> arriving) {
        Set<Integer> subtasks = new TreeSet<>();
        arriving.forEach(
                owned -> subtasks.addAll(owned.sharesAmong(operator.getParallelism()).keySet()));
        for (int index : subtasks) {
            OperatorSubtaskState share = operator.getState(index);
            if (share != null) {
                String database =
                        operator.getParallelism() == vertex.getParallelism()
                                ? databaseOf(
                                        vertex.getTaskVertices()[index], operator.getOperatorID())
                                : "";
                share.getManagedKeyedState()
                        .forEach(state -> add(operator.getOperatorID(), state, database));
            }
        }
    }

    /** Names the run that wrote the state. Empty if an earlier one may have. */
    private String databaseOf(ExecutionVertex task, OperatorID operator) {
        Execution attempt = task.getCurrentExecutionAttempt();
        long runningSince = attempt.getStateTimestamp(ExecutionState.RUNNING);
        // Either would do, but the statistics may be out of date, and the clock may jump.
        boolean isItsOwn =
                checkpoint > restored
                        && runningSince > 0
                        && completed.getTimestamp() > runningSince;
        return isItsOwn ? attempt.getAttemptId() + "/" + operator : "";
    }

    /**
     * One run of a database never gives two SST files the same name, but a restored one does. Its
     * other files change under their names.
     */
    private void add(OperatorID operator, KeyedStateHandle state, String database) {
        for (HandleAndLocalPath part : StateFile.partsOf(state)) {
            if (StateFile.isStored(part)) {
                String name = part.getLocalPath();
                boolean known = !database.isEmpty() && StateFile.isTable(name);
                files.add(
                        new StateFile(
                                part.getHandle(),
                                known ? database + "/" + name : "",
                                StateFile.originOf(
                                        checkpoint, operator, state.getKeyGroupRange(), name)));
            }
        }
    }
}

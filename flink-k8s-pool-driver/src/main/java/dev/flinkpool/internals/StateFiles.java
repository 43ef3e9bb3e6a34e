package dev.flinkpool.internals;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.flink.runtime.OperatorIDPair;
import org.apache.flink.runtime.checkpoint.CompletedCheckpoint;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.executiongraph.ExecutionVertex;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;

/** The files of one checkpoint that are worth fetching for some tasks. */
public final class StateFiles {
    public final long checkpoint;
    public final List<StreamStateHandle> files = new ArrayList<>();

    StateFiles(CompletedCheckpoint completed, ExecutionGraph graph, Set<String> tasks) {
        checkpoint = completed.getCheckpointID();
        for (ExecutionVertex task : graph.getAllExecutionVertices()) {
            if (tasks.contains(task.getID().toString())) {
                for (OperatorIDPair id : task.getJobVertex().getOperatorIDs()) {
                    OperatorState operator =
                            completed.getOperatorStates().get(id.getGeneratedOperatorID());
                    if (operator != null) {
                        addShareOf(task, operator);
                    }
                }
            }
        }
    }

    private void addShareOf(ExecutionVertex task, OperatorState operator) {
        // A checkpoint from before a rescale is cut differently.
        if (operator.getParallelism() == task.getTotalNumberOfParallelSubtasks()) {
            OperatorSubtaskState share = operator.getState(task.getParallelSubtaskIndex());
            if (share != null) {
                share.getManagedKeyedState().forEach(this::add);
            }
        }
    }

    /** A full checkpoint shares no file with the next, so none of it is fetched. */
    private void add(KeyedStateHandle state) {
        if (state instanceof IncrementalRemoteKeyedStateHandle) {
            var incremental = (IncrementalRemoteKeyedStateHandle) state;
            if (!incremental.getSharedState().isEmpty()) {
                incremental.getSharedState().forEach(file -> addIfStored(file.getHandle()));
                incremental.getPrivateState().forEach(file -> addIfStored(file.getHandle()));
                addIfStored(incremental.getMetaDataStateHandle());
            }
        }
    }

    private void addIfStored(StreamStateHandle file) {
        if (file.asBytesIfInMemory().isEmpty()) {
            files.add(file);
        }
    }
}

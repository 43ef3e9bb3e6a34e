package dev.flinkpool.agent.warm;

import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.state.TaskLocalStateStore;
import org.jspecify.annotations.Nullable;

/**
 * The checkpoints that the agent keeps for one subtask. Their hard links pin files that RocksDB has
 * replaced, so they go as soon as they can.
 */
final class KeptCopies {
    final JobID job;
    final AllocationID slot;
    private final TaskLocalStateStore store;
    private @Nullable Restore reader;

    KeptCopies(JobID job, AllocationID slot, TaskLocalStateStore store) {
        this.job = job;
        this.slot = slot;
        this.store = store;
    }

    /** Call before a task is given one. It then stays until that task has read it. */
    synchronized void lendTo(Restore task) {
        reader = task;
    }

    /**
     * @param wanted whether a restart may still come that they would serve
     */
    synchronized void sweep(boolean wanted) {
        if (reader != null) {
            ExecutionState state = reader.taskState.get();
            if (state == ExecutionState.RUNNING) {
                long restored = reader.checkpoint;
                store.pruneMatchingCheckpoints(checkpoint -> checkpoint <= restored);
            } else if (!state.isTerminal()) {
                return;
            }
            reader = null;
        }
        if (!wanted) {
            store.pruneMatchingCheckpoints(any -> true);
        }
    }
}

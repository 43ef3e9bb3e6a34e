package dev.flinkpool.agent.warm;

import java.util.function.Supplier;
import org.apache.flink.runtime.checkpoint.TaskStateSnapshot;
import org.apache.flink.runtime.execution.ExecutionState;

/** What the JobManager has told one task to restore. */
final class Restore {
    final long checkpoint;
    final TaskStateSnapshot state;

    final Supplier<ExecutionState> taskState;

    Restore(long checkpoint, TaskStateSnapshot state, Supplier<ExecutionState> taskState) {

        this.taskState = taskState;
        this.checkpoint = checkpoint;
        this.state = state;
    }

    boolean hasEnded() {
        ExecutionState now = taskState.get();
        return now == ExecutionState.RUNNING || now.isTerminal();
    }
}

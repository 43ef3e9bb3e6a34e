package dev.flinkpool.agent.warm;

import java.util.function.Supplier;
import org.apache.flink.runtime.checkpoint.TaskStateSnapshot;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.state.KeyGroupRange;

/** What the JobManager has told one task to restore. */
final class Restore {
    final long checkpoint;
    final TaskStateSnapshot state;

    /** Those that the task owns now. */
    final KeyGroupRange keyGroups;

    final Supplier<ExecutionState> taskState;

    Restore(
            long checkpoint,
            TaskStateSnapshot state,
            KeyGroupRange keyGroups,
            Supplier<ExecutionState> taskState) {
        this.taskState = taskState;
        this.checkpoint = checkpoint;
        this.state = state;
        this.keyGroups = keyGroups;
    }
}

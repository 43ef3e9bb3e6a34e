package dev.flinkpool.internals;

import org.apache.flink.runtime.checkpoint.CheckpointCoordinator;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.executiongraph.failover.FixedDelayRestartBackoffTimeStrategy;
import org.apache.flink.runtime.executiongraph.failover.RestartBackoffTimeStrategy;

/** A job whose strategy forbids restarts is moved from a checkpoint, but never run again whole. */
final class RestartRule {
    private final HiddenField<Integer> fixedAttempts =
            new HiddenField<>(
                    FixedDelayRestartBackoffTimeStrategy.class,
                    "maxNumberRestartAttempts",
                    int.class);

    RestartRule() throws NoSuchFieldException {}

    boolean mayRestart(ExecutionGraph graph, RestartBackoffTimeStrategy strategy) {
        CheckpointCoordinator checkpoints = graph.getCheckpointCoordinator();
        if (checkpoints != null
                && checkpoints.isPeriodicCheckpointingConfigured()
                && checkpoints.getNumberOfRetainedSuccessfulCheckpoints() > 0) {
            return true;
        }
        return strategy instanceof FixedDelayRestartBackoffTimeStrategy
                ? fixedAttempts.get(strategy) > 0
                : strategy.canRestart();
    }
}

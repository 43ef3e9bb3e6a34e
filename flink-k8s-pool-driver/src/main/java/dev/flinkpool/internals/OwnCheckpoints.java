package dev.flinkpool.internals;

import java.io.IOException;
import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.checkpoint.CheckpointCoordinator;
import org.apache.flink.runtime.checkpoint.CheckpointException;
import org.apache.flink.runtime.checkpoint.CheckpointFailureManager;
import org.apache.flink.runtime.checkpoint.CheckpointProperties;
import org.apache.flink.runtime.checkpoint.CheckpointStatsTracker;
import org.apache.flink.runtime.checkpoint.CompletedCheckpoint;
import org.apache.flink.runtime.checkpoint.PendingCheckpoint;
import org.apache.flink.runtime.checkpoint.PendingCheckpointStats;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.util.InstantiationUtil;
import org.jspecify.annotations.Nullable;

/**
 * Stands before a job's own failure manager, and keeps the failures of our checkpoints from it.
 * Ours are those that carry our copy of the job's checkpoint properties.
 */
final class OwnCheckpoints extends CheckpointFailureManager {
    static final class Members {
        final HiddenField<CheckpointFailureManager> manager =
                new HiddenField<>(
                        CheckpointCoordinator.class,
                        "failureManager",
                        CheckpointFailureManager.class);
        final HiddenField<CheckpointProperties> properties =
                new HiddenField<>(
                        CheckpointCoordinator.class,
                        "checkpointProperties",
                        CheckpointProperties.class);
        final Method trigger =
                CheckpointCoordinator.class.getDeclaredMethod(
                        "triggerCheckpointFromCheckpointThread",
                        CheckpointProperties.class,
                        String.class,
                        boolean.class);

        Members() throws ReflectiveOperationException {
            trigger.setAccessible(true);
        }
    }

    private final CheckpointFailureManager theJobs;
    private final CheckpointProperties ours;

    private OwnCheckpoints(CheckpointFailureManager theJobs, CheckpointProperties ours) {
        super(UNLIMITED_TOLERABLE_FAILURE_NUMBER, new NeverCalled());
        this.theJobs = theJobs;
        this.ours = ours;
    }

    @SuppressWarnings("unchecked") // Every way to trigger a checkpoint has this result.
    static CompletableFuture<CompletedCheckpoint> trigger(
            CheckpointCoordinator coordinator, Members members) {
        try {
            CheckpointFailureManager current = members.manager.get(coordinator);
            OwnCheckpoints own =
                    current instanceof OwnCheckpoints
                            ? (OwnCheckpoints) current
                            : new OwnCheckpoints(
                                    current,
                                    InstantiationUtil.clone(members.properties.get(coordinator)));
            members.manager.set(coordinator, own);
            return (CompletableFuture<CompletedCheckpoint>)
                    members.trigger.invoke(coordinator, own.ours, null, false);
        } catch (ReflectiveOperationException | IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Either way the failure is logged, and shows in the job's checkpoint statistics. */
    @Override
    @SuppressWarnings("ReferenceEquality") // The job's own properties are equal to ours.
    public void handleCheckpointException(
            @Nullable PendingCheckpoint checkpoint,
            CheckpointProperties properties,
            CheckpointException cause,
            @Nullable ExecutionAttemptID task,
            JobID job,
            @Nullable PendingCheckpointStats stats,
            CheckpointStatsTracker tracker) {
        if (properties == ours) {
            super.handleCheckpointException(
                    checkpoint, properties, cause, task, job, stats, tracker);
        } else {
            theJobs.handleCheckpointException(
                    checkpoint, properties, cause, task, job, stats, tracker);
        }
    }

    @Override
    public void handleCheckpointSuccess(long checkpointId) {
        theJobs.handleCheckpointSuccess(checkpointId);
    }

    /** With no limit, Flink calls this only for a savepoint, and we take none. */
    private static final class NeverCalled implements FailJobCallback {
        @Override
        public void failJob(Throwable cause) {}

        @Override
        public void failJobDueToTaskFailure(Throwable cause, ExecutionAttemptID task) {}
    }
}

package dev.flinkpool.agent.warm;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import org.apache.flink.kubernetes.pool.RestoreTally;
import org.apache.flink.kubernetes.pool.StateFile;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.TaskStateSnapshot;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the local state for the restarting tasks of a job that moves, and keeps a tally. */
final class JobRestores {
    private static final Logger LOG = LoggerFactory.getLogger(JobRestores.class);

    private final Path stage;
    private volatile boolean keepsCopies;
    private volatile BooleanSupplier copiesHeap = () -> false;
    private volatile @Nullable FileCache cache;
    private RestoreTally tally = RestoreTally.NOTHING;

    /**
     * @param stage on the cache's disk
     */
    JobRestores(Path stage) {
        this.stage = stage;
    }

    boolean keepsCopies() {
        return keepsCopies || copiesHeap.getAsBoolean();
    }

    void keepCopies(boolean keep) {
        keepsCopies = keep;
    }

    void copyHeapWhile(BooleanSupplier fits) {
        copiesHeap = fits;
    }

    void restoreFrom(@Nullable FileCache files) {
        cache = files;
    }

    synchronized RestoreTally tally() {
        return tally;
    }

    /** Counts a task that has kept its own copy of the checkpoint. */
    void countKept(Restore restore, TaskStateSnapshot kept) {
        for (Map.Entry<OperatorID, OperatorSubtaskState> operator :
                restore.state.getSubtaskStateMappings()) {
            OperatorSubtaskState copy = kept.getSubtaskStateByOperatorID(operator.getKey());
            for (KeyedStateHandle remote : operator.getValue().getManagedKeyedState()) {
                if (copy != null && covers(copy.getManagedKeyedState(), remote)) {
                    count(new RestoreTally(remote.getStateSize(), 0, ""));
                } else {
                    leaveToFlink(remote, "its local copy is for other key groups");
                }
            }
        }
    }

    /** Null if Flink is to download everything. */
    @Nullable TaskStateSnapshot stage(Restore restore) {
        TaskStateSnapshot staged = new TaskStateSnapshot();
        for (Map.Entry<OperatorID, OperatorSubtaskState> operator :
                restore.state.getSubtaskStateMappings()) {
            Collection<KeyedStateHandle> remotes = operator.getValue().getManagedKeyedState();
            for (KeyedStateHandle remote : remotes) {
                stage(remote, remotes.size() == 1 ? restore.keyGroups : null)
                        .map(local -> OperatorSubtaskState.builder().setManagedKeyedState(local))
                        .ifPresent(
                                local ->
                                        staged.putSubtaskStateByOperatorID(
                                                operator.getKey(), local.build()));
            }
        }
        return staged.hasState() ? staged : null;
    }

    private Optional<KeyedStateHandle> stage(
            KeyedStateHandle remote, @Nullable KeyGroupRange keyGroups) {
        FileCache files = cache;
        List<HandleAndLocalPath> parts = StateFile.partsOf(remote);
        if (parts.isEmpty()) {
            return leaveToFlink(remote, "");
        }
        if (parts.stream().noneMatch(StateFile::isStored)) {
            // It has come with the task.
            return Optional.empty();
        }
        if (files == null) {
            return leaveToFlink(remote, "its TaskManager had no copy");
        }
        Staging staging = new Staging(remote, files);
        String why;
        try {
            long missing = staging.missingBytes();
            if (!remote.getKeyGroupRange().equals(keyGroups)) {
                why = "the job has been rescaled";
            } else if (missing > remote.getStateSize() / 2) {
                // Flink may have a faster way to fetch the bulk, such as s5cmd.
                why = "less than half of it had been fetched";
            } else {
                KeyedStateHandle local = staging.stageIn(stage);
                count(new RestoreTally(remote.getStateSize() - missing, missing, ""));
                return Optional.of(local);
            }
        } catch (InterruptedException cancelled) {
            // The files stay, for the task's next run.
            Thread.currentThread().interrupt();
            return Optional.empty();
        } catch (IOException | CancellationException e) {
            why = "it could not be staged: " + e;
        }
        try {
            staging.abandon();
        } catch (IOException e) {
            LOG.warn("Could not delete state files that were fetched in vain.", e);
        }
        return leaveToFlink(remote, why);
    }

    /**
     * @param why empty for state of a kind that is never fetched ahead
     */
    private Optional<KeyedStateHandle> leaveToFlink(KeyedStateHandle remote, String why) {
        if (!why.isEmpty()) {
            LOG.info("Flink downloads the state of {} itself: {}.", remote.getKeyGroupRange(), why);
        }
        count(new RestoreTally(0, remote.getStateSize(), why));
        return Optional.empty();
    }

    private synchronized void count(RestoreTally more) {
        tally = tally.plus(more);
    }

    private static boolean covers(Collection<KeyedStateHandle> copies, KeyedStateHandle remote) {
        return copies.stream()
                .anyMatch(copy -> copy.getKeyGroupRange().equals(remote.getKeyGroupRange()));
    }
}

package dev.flinkpool.agent.warm;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.flink.kubernetes.pool.RestoreTally;
import org.apache.flink.kubernetes.pool.StateFile;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.StateObjectCollection;
import org.apache.flink.runtime.checkpoint.TaskStateSnapshot;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the local state for the restarting tasks of a job that moves, and keeps a tally. */
final class JobRestores {
    private static final Logger LOG = LoggerFactory.getLogger(JobRestores.class);

    final KeptFiles keptFiles = new KeptFiles();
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

    /**
     * The local state for each handle that the task was given. Flink downloads the rest.
     *
     * @param kept what this subtask has kept of that checkpoint. Before a rescale it owned other
     *     key groups
     * @param onStaged takes what the caller must discard once the task has read it
     */
    TaskStateSnapshot find(
            Restore restore,
            @Nullable TaskStateSnapshot kept,
            Consumer<KeyedStateHandle> onStaged) {
        TaskStateSnapshot found = new TaskStateSnapshot();
        for (Map.Entry<OperatorID, OperatorSubtaskState> operator :
                restore.state.getSubtaskStateMappings()) {
            Collection<KeyedStateHandle> remotes = operator.getValue().getManagedKeyedState();
            var locals = new StateObjectCollection<KeyedStateHandle>();
            for (KeyedStateHandle remote : remotes) {
                // A merge writes to the folders that it is given, and a later run may need the
                // copy.
                Optional<KeyedStateHandle> copy =
                        copyOf(remote, operator.getKey(), kept)
                                .filter(any -> remotes.size() == 1 || !isFetched(remote));
                if (copy.isPresent()) {
                    count(new RestoreTally(remote.getStateSize(), 0, ""));
                    locals.add(copy.get());
                } else {
                    stage(remote).ifPresent(onStaged.andThen(locals::add));
                }
            }
            if (!locals.isEmpty()) {
                found.putSubtaskStateByOperatorID(
                        operator.getKey(),
                        OperatorSubtaskState.builder().setManagedKeyedState(locals).build());
            }
        }
        return found;
    }

    private boolean isFetched(KeyedStateHandle remote) {
        FileCache files = cache;
        return files != null && new Staging(remote, files).isWorthFinishing();
    }

    private Optional<KeyedStateHandle> stage(KeyedStateHandle remote) {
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
            if (!staging.isWorthFinishing()) {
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

    private static Optional<KeyedStateHandle> copyOf(
            KeyedStateHandle remote, OperatorID operator, @Nullable TaskStateSnapshot kept) {
        return Optional.ofNullable(kept)
                .map(all -> all.getSubtaskStateByOperatorID(operator))
                .stream()
                .flatMap(state -> state.getManagedKeyedState().stream())
                .filter(copy -> copy.getKeyGroupRange().equals(remote.getKeyGroupRange()))
                .findAny();
    }
}

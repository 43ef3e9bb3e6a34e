package dev.flinkpool.agent.warm;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import org.apache.flink.runtime.checkpoint.TaskStateSnapshot;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.LocalRecoveryConfig;
import org.apache.flink.runtime.state.TaskLocalStateStore;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The local state of one run of a task. While its job does not move, it behaves as the user's
 * settings say. What it stages serves this run alone.
 */
final class SubtaskStore implements TaskLocalStateStore {
    private static final Logger LOG = LoggerFactory.getLogger(SubtaskStore.class);

    private final TaskLocalStateStore store;
    private final LocalRecoveryConfig config;
    private final Supplier<Optional<JobRestores>> move;
    private final Supplier<Optional<Restore>> restore;
    private final @Nullable KeptCopies copies;
    private final Map<KeyedStateHandle, Restore> staged;
    private boolean searched;
    private @Nullable TaskStateSnapshot found;

    /**
     * @param config what the task's state back ends are told
     * @param copies null if the store is Flink's, for the user's own local recovery
     * @param staged takes what is to be discarded when its restore has ended
     */
    SubtaskStore(
            TaskLocalStateStore store,
            LocalRecoveryConfig config,
            Supplier<Optional<JobRestores>> move,
            Supplier<Optional<Restore>> restore,
            @Nullable KeptCopies copies,
            Map<KeyedStateHandle, Restore> staged) {
        this.staged = staged;
        this.copies = copies;
        this.store = store;
        this.config = config;
        this.move = move;
        this.restore = restore;
    }

    /** The task's thread calls it once for each of its operators. */
    @Override
    public @Nullable TaskStateSnapshot retrieveLocalState(long checkpoint) {
        if (!searched) {
            searched = true;
            found = copies == null ? store.retrieveLocalState(checkpoint) : null;
            move.get().ifPresent(job -> search(job, checkpoint));
        }
        return found;
    }

    private void search(JobRestores job, long checkpoint) {
        try {
            Restore told = restore.get().filter(it -> it.checkpoint == checkpoint).orElseThrow();
            if (copies != null) {
                copies.lendTo(told);
                found = store.retrieveLocalState(checkpoint);
            }
            found =
                    BufferedKeyGroups.viewOf(
                            job.find(told, found, handle -> staged.put(handle, told)));
        } catch (RuntimeException | LinkageError e) {
            LOG.warn("The agent could not stage a task's state. Flink restores it as usual.", e);
        }
    }

    @Override
    public void storeLocalState(long checkpoint, @Nullable TaskStateSnapshot state) {
        if (state != null || config.isLocalRecoveryEnabled()) {
            store.storeLocalState(checkpoint, state);
        }
        if (state != null) {
            move.get().ifPresent(job -> list(job, checkpoint, state));
        }
    }

    @Override
    public LocalRecoveryConfig getLocalRecoveryConfig() {
        return config;
    }

    @Override
    public void confirmCheckpoint(long checkpoint) {
        store.confirmCheckpoint(checkpoint);
        move.get().ifPresent(job -> job.keptFiles.forgetBefore(checkpoint));
    }

    @Override
    public void abortCheckpoint(long checkpoint) {
        store.abortCheckpoint(checkpoint);
    }

    @Override
    public void pruneMatchingCheckpoints(LongPredicate matcher) {
        store.pruneMatchingCheckpoints(matcher);
    }

    private void list(JobRestores job, long checkpoint, TaskStateSnapshot kept) {
        try {
            job.keptFiles.add(checkpoint, kept);
        } catch (IOException | RuntimeException e) {
            LOG.warn("Could not list a kept checkpoint, so a rescale would download it.", e);
        }
    }
}

package dev.flinkpool.agent.warm;

import java.io.File;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateChangelogOptions;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.LocalRecoveryConfig;
import org.apache.flink.runtime.state.StateUtil;
import org.apache.flink.runtime.state.TaskExecutorLocalStateStoresManager;
import org.apache.flink.runtime.state.TaskLocalStateStore;
import org.apache.flink.util.Reference;

/**
 * Stands before the TaskManager's own manager of local state. Where the user has no local recovery,
 * it supplies a store that keeps checkpoints only while their job moves.
 */
final class StateStores extends TaskExecutorLocalStateStoresManager {
    private final TaskExecutorLocalStateStoresManager flinks;
    private final Map<TaskLocalStateStore, KeptCopies> kept = new ConcurrentHashMap<>();
    private final Map<KeyedStateHandle, Restore> staged = new ConcurrentHashMap<>();
    private final Executor cleaner;
    private final LocalDisk disk;
    private final TaskExecutorAccess taskManager;
    private final Function<JobID, Optional<JobRestores>> moves;

    StateStores(
            LocalDisk disk,
            TaskExecutorAccess taskManager,
            Function<JobID, Optional<JobRestores>> moves,
            Executor cleaner)
            throws IOException {
        // Owned, so the whole folder goes when the TaskManager stops.
        super(true, true, Reference.owned(new File[] {disk.folder().toFile()}), cleaner);
        this.flinks = taskManager.stateStores();
        this.disk = disk;
        this.cleaner = cleaner;
        this.taskManager = taskManager;
        this.moves = moves;
    }

    @Override
    public TaskLocalStateStore localStateStoreForSubtask(
            JobID job,
            AllocationID slot,
            JobVertexID vertex,
            int index,
            Configuration cluster,
            Configuration ofJob) {
        TaskLocalStateStore store =
                flinks.localStateStoreForSubtask(job, slot, vertex, index, cluster, ofJob);
        if (ofJob.getOptional(StateChangelogOptions.ENABLE_STATE_CHANGE_LOG)
                .orElse(cluster.get(StateChangelogOptions.ENABLE_STATE_CHANGE_LOG))) {
            return store;
        }
        Supplier<Optional<JobRestores>> move = () -> moves.apply(job);
        LocalRecoveryConfig config = store.getLocalRecoveryConfig();
        KeptCopies copies = null;
        if (!config.isLocalRecoveryOrLocalBackupEnabled()) {
            store = super.localStateStoreForSubtask(job, slot, vertex, index, cluster, ofJob);
            copies = kept.computeIfAbsent(store, own -> new KeptCopies(job, slot, own));
            boolean links = disk.holdsEveryDatabaseOf(ofJob);
            config =
                    new CopiesOnDemand(
                            store.getLocalRecoveryConfig(),
                            () -> links && move.get().filter(JobRestores::keepsCopies).isPresent());
        }
        return new SubtaskStore(
                store,
                config,
                move,
                () -> taskManager.restoreOf(job, vertex, index),
                copies,
                staged);
    }

    /** Drops the copies that no move needs any more, or all of them if the disk is short. */
    void sweep(boolean hasRoom) {
        staged.forEach(
                (handle, restore) -> {
                    if (restore.hasEnded() && staged.remove(handle, restore)) {
                        cleaner.execute(() -> StateUtil.discardStateObjectQuietly(handle));
                    }
                });
        kept.values()
                .forEach(copies -> copies.sweep(hasRoom && moves.apply(copies.job).isPresent()));
    }

    @Override
    public void releaseLocalStateForAllocationId(AllocationID slot) {
        kept.values().removeIf(copies -> copies.slot.equals(slot));
        flinks.releaseLocalStateForAllocationId(slot);
        super.releaseLocalStateForAllocationId(slot);
    }

    /** Called at the start, when only Flink's own stores can hold anything. */
    @Override
    public void retainLocalStateForAllocations(Set<AllocationID> slots) {
        flinks.retainLocalStateForAllocations(slots);
    }

    /** A back end asks at each checkpoint. One that sees both answers just keeps no copy. */
    private static final class CopiesOnDemand extends LocalRecoveryConfig {
        private final BooleanSupplier wanted;

        CopiesOnDemand(LocalRecoveryConfig always, BooleanSupplier wanted) {
            super(false, false, always.getLocalStateDirectoryProvider().orElseThrow());
            this.wanted = wanted;
        }

        @Override
        public boolean isLocalBackupEnabled() {
            return wanted.getAsBoolean();
        }
    }
}

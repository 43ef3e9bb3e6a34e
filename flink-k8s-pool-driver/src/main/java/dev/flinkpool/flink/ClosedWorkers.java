package dev.flinkpool.flink;

import dev.flinkpool.engine.Observer;
import dev.flinkpool.jobs.Jobs;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.flink.runtime.blocklist.BlockedNode;
import org.apache.flink.runtime.blocklist.BlocklistHandler;
import org.apache.flink.runtime.blocklist.BlocklistListener;
import org.apache.flink.runtime.clusterframework.types.ResourceID;

/**
 * Keeps new tasks off workers that are held only to finish their batch work. The slot manager gives
 * out no slot there, and each job gives back those that it has. It lives on the main thread.
 */
final class ClosedWorkers {
    private final Jobs jobs;
    private final Observer observer;
    private final Executor mainThread;
    private Map<String, Set<ResourceID>> toldByJob = Map.of();

    ClosedWorkers(Jobs jobs, Observer observer, Executor mainThread) {
        this.jobs = jobs;
        this.observer = observer;
        this.mainThread = mainThread;
    }

    /** Flink's own blocklist, to which the closed workers count as blocked too. */
    static BlocklistHandler.Factory blockedBeside(
            BlocklistHandler.Factory own, Predicate<ResourceID> isClosed) {
        return (context, nodeOf, thread, log) ->
                new Blocklist(own.create(context, nodeOf, thread, log), isClosed);
    }

    void tellJobs(Collection<PoolWorker> closed, Function<PoolWorker, Set<String>> jobsOn) {
        Map<String, Set<ResourceID>> byJob = new HashMap<>();
        for (PoolWorker worker : closed) {
            for (String job : jobsOn.apply(worker)) {
                byJob.computeIfAbsent(job, first -> new HashSet<>()).add(worker.getResourceID());
            }
        }
        Set<String> concerned = new HashSet<>(byJob.keySet());
        concerned.addAll(toldByJob.keySet());
        for (String job : concerned) {
            Set<ResourceID> ids = byJob.getOrDefault(job, Set.of());
            if (!ids.equals(toldByJob.get(job))) {
                jobs.control(job).ifPresent(control -> reportFailure(control.keepOff(ids)));
            }
        }
        toldByJob = byJob;
    }

    private void reportFailure(CompletableFuture<?> call) {
        CompletableFuture<?> unused =
                call.whenCompleteAsync(
                        (done, failure) -> {
                            if (failure != null) {
                                observer.fault("keep new tasks off a leaver", failure);
                            }
                        },
                        mainThread);
    }

    private static final class Blocklist implements BlocklistHandler {
        private final BlocklistHandler own;
        private final Predicate<ResourceID> isClosed;

        Blocklist(BlocklistHandler own, Predicate<ResourceID> isClosed) {
            this.own = own;
            this.isClosed = isClosed;
        }

        @Override
        public boolean isBlockedTaskManager(ResourceID id) {
            return own.isBlockedTaskManager(id) || isClosed.test(id);
        }

        @Override
        public void addNewBlockedNodes(Collection<BlockedNode> nodes) {
            own.addNewBlockedNodes(nodes);
        }

        @Override
        public Set<String> getAllBlockedNodeIds() {
            return own.getAllBlockedNodeIds();
        }

        @Override
        public void registerBlocklistListener(BlocklistListener listener) {
            own.registerBlocklistListener(listener);
        }

        @Override
        public void deregisterBlocklistListener(BlocklistListener listener) {
            own.deregisterBlocklistListener(listener);
        }
    }
}

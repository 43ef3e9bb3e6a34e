package dev.flinkpool.engine;

import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.plan.ProtectionCause;
import dev.flinkpool.plan.Status;
import dev.flinkpool.plan.WorkloadView;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Sums up the workers and workloads. */
final class StatusReport {
    private StatusReport() {}

    static Status of(Context context, Placement placement, Handovers handovers) {
        Map<String, List<Worker>> byPool = new LinkedHashMap<>();
        context.pools.forEach(pool -> byPool.put(pool.name(), new ArrayList<>()));
        Set<String> unready = new HashSet<>();
        for (Worker worker : context.roster.select(Worker::isPlaced)) {
            byPool.computeIfAbsent(worker.pool(), key -> new ArrayList<>()).add(worker);
            if (!worker.isReady()) {
                unready.add(worker.assignment().workload);
            }
        }
        int ready = 0;
        int updated = 0;
        for (WorkloadView workload : context.view.workloads()) {
            ready += unready.contains(workload.name()) ? 0 : 1;
            updated += context.isCurrent(workload.pool(), workload.revision()) ? 1 : 0;
        }
        List<Status.Pool> pools = new ArrayList<>();
        byPool.forEach(
                (name, workers) ->
                        pools.add(
                                summary(name, workers, placement.whyShunned(name))
                                        .fetching(fetches(workers, handovers))));
        int unplaced = context.roster.select(worker -> !worker.isPlaced()).size();
        return Status.of(context.view.workloads().size(), ready, updated, pools, unplaced);
    }

    /** By what is written on the pods, since that is what an autoscaler goes by. */
    static Map<ProtectionCause, Integer> protectedWorkers(Context context) {
        Map<ProtectionCause, Integer> counts = new EnumMap<>(ProtectionCause.class);
        for (Worker worker : context.roster.select(w -> w.hasPod() && !w.pod().isTerminating())) {
            WorkerPod.Stamp stamp = worker.workerPod().stamp;
            if (stamp != null) {
                stamp.protection
                        .map(Protection::cause)
                        .ifPresent(cause -> counts.merge(cause, 1, Integer::sum));
            }
        }
        return counts;
    }

    private static List<String> fetches(List<Worker> workers, Handovers handovers) {
        List<String> fetches = new ArrayList<>();
        for (Worker worker : workers) {
            TaskManagerLeaver leaver = handovers.leaverOf(worker);
            if (leaver != null && !leaver.fetchProgress().isEmpty()) {
                fetches.add(
                        "The standby for " + worker.pod().name() + " " + leaver.fetchProgress());
            }
        }
        return fetches;
    }

    private static Status.Pool summary(String name, List<Worker> workers, String whyShunned) {
        int running = 0;
        int pending = 0;
        int standby = 0;
        int leaving = 0;
        String reason = "";
        for (Worker worker : workers) {
            if (worker.exit() != null) {
                leaving++;
            } else if (!worker.isReady()) {
                pending++;
            } else if (worker.isGranted()) {
                running++;
            } else {
                standby++;
            }
            Notice problem = worker.reports.problem();
            if (problem != null && reason.isEmpty() && (worker.isGranted() || !worker.isReady())) {
                reason = problem.reason() + ": " + problem.text();
            }
        }
        return Status.Pool.of(
                name, running, pending, standby, leaving, reason.isEmpty() ? whyShunned : reason);
    }
}

package dev.flinkpool.engine;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.plan.Blockage;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.ScalePlan;
import dev.flinkpool.plan.ScalePlanner;
import dev.flinkpool.plan.WorkloadView;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Gives each placed worker a parked pod of its workload, and deletes workloads once empty. */
final class Scaling {
    private static final Duration NUDGE_INTERVAL = Duration.ofSeconds(10);
    private static final Duration LONGEST_REFILL_WAIT = Duration.ofSeconds(5);
    private static final Duration EMPTY_LIFETIME = Duration.ofMinutes(10);

    /** How the API server's quota check begins a refusal. */
    private static final String OVER_QUOTA = "exceeded quota";

    private final Context context;
    private final ScalePlanner planner;
    private final @Nullable String defaultSpec;
    private final Map<String, WorkloadKeeper> keepers = new HashMap<>();
    private final Map<String, Instant> emptySince = new HashMap<>();
    private final Map<String, Instant> starvedSince = new HashMap<>();
    private long serial;

    Scaling(Context context, ScalePlanner planner, @Nullable String defaultSpec) {
        this.context = context;
        this.planner = planner;
        this.defaultSpec = defaultSpec;
    }

    void distrustAll() {
        keepers.values().forEach(WorkloadKeeper::distrust);
    }

    void scale() {
        Map<String, List<PodView>> pods =
                context.view.pods().stream().collect(groupingBy(PodView::workload));
        Map<String, List<Worker>> workers =
                context.roster.select(Worker::isPlaced).stream()
                        .collect(groupingBy(worker -> worker.assignment().workload));
        String reserved = reservedWorkload();
        Set<String> names = new TreeSet<>(workers.keySet());
        context.view.workloads().forEach(workload -> names.add(workload.name()));
        if (reserved != null) {
            names.add(reserved);
        }
        keepers.entrySet()
                .removeIf(kept -> !names.contains(kept.getKey()) && !kept.getValue().isBusy());
        emptySince.keySet().retainAll(names);
        starvedSince.keySet().retainAll(names);
        context.surpluses.keepOnly(names);
        for (String name : names) {
            context.observer.guard(
                    "scale a workload",
                    () ->
                            scale(
                                    name,
                                    pods.getOrDefault(name, List.of()),
                                    workers.getOrDefault(name, List.of()),
                                    name.equals(reserved) ? context.settings.reserve() : 0));
        }
    }

    private @Nullable String reservedWorkload() {
        return context.settings.reserve() > 0 && defaultSpec != null && !context.pools.isEmpty()
                ? context.workloadName(context.pools.get(0), defaultSpec)
                : null;
    }

    private void scale(String name, List<PodView> pods, List<Worker> workers, int reserve) {
        WorkloadKeeper keeper =
                keepers.computeIfAbsent(
                        name, key -> new WorkloadKeeper(context, planner, key, () -> ++serial));
        List<Worker> waiting =
                workers.stream()
                        .filter(w -> !w.hasPod() && w.assignment().ordinal.isEmpty())
                        .collect(toList());
        Map<Integer, Worker> returning = new HashMap<>();
        workers.stream()
                .filter(w -> !w.hasPod() && w.assignment().ordinal.isPresent())
                .forEach(w -> returning.put(w.assignment().ordinal.getAsInt(), w));
        WorkloadView workload = context.view.workload(name);
        if (workload == null) {
            create(keeper, name, pods, workers, waiting.size() + reserve);
            return;
        }
        long parked = pods.stream().filter(pod -> pod.isParked() && !pod.isTerminating()).count();
        boolean allAdmitted = workers.stream().allMatch(w -> w.hasPod() && !w.pod().isParked());
        context.surpluses.see(name, allAdmitted && parked > reserve, context.now());
        ScalePlan plan =
                keeper.plan(workload, pods, waiting.size(), reserve, returning.keySet())
                        .orElse(null);
        if (plan != null) {
            plan.discard().forEach(pod -> context.roster.doomed().add(pod.uid()));
            bind(keeper, plan.admit(), waiting, returning);
            int replicas = Math.max(plan.replicas(), context.volumes.leastReplicas(workload));
            if (isSpent(workload, pods, workers.isEmpty() && reserve == 0)) {
                keeper.retire(workload);
            } else if (replicas < workload.replicas()
                    || (replicas > workload.replicas() && !refillCanWait(workers))) {
                keeper.scale(workload, replicas);
            }
        }
        // Until our own write has landed, the controller is not to blame.
        if (waiting.isEmpty()
                || (plan != null && !plan.admit().isEmpty())
                || context.calls.hasFailed(name)) {
            starvedSince.remove(name);
        } else {
            chase(workload, waiting);
        }
    }

    /** Also brings back a workload that someone deleted, leaving its pods as orphans. */
    private void create(
            WorkloadKeeper keeper,
            String name,
            List<PodView> pods,
            List<Worker> workers,
            int wanted) {
        String spec = workers.isEmpty() ? defaultSpec : workers.get(0).spec;
        NodePool pool =
                workers.isEmpty()
                        ? context.pools.get(0)
                        : context.pool(workers.get(0).pool()).orElse(null);
        if (spec != null && pool != null && context.workloadName(pool, spec).equals(name)) {
            keeper.create(pool, spec, wanted, pods);
        }
    }

    private void bind(
            WorkloadKeeper keeper,
            List<PodView> parked,
            List<Worker> waiting,
            Map<Integer, Worker> returning) {
        Instant now = context.now();
        Iterator<Worker> rested =
                waiting.stream().filter(worker -> !worker.startHistory.isResting(now)).iterator();
        for (PodView pod : parked) {
            Worker worker = returning.get(pod.ordinal());
            if (worker == null && rested.hasNext()) {
                worker = rested.next();
            }
            if (worker != null && !worker.startHistory.isResting(now)) {
                context.roster.bind(worker, pod, now);
                keeper.admitting(pod);
            }
        }
    }

    /** Pods that nobody waits for would compete with those that are on their way to a node. */
    private boolean refillCanWait(List<Worker> workers) {
        Instant recently = context.now().minus(LONGEST_REFILL_WAIT);
        return context.settings.reserve() > 0
                && workers.stream().allMatch(Worker::hasPod)
                && workers.stream()
                        .anyMatch(
                                worker ->
                                        worker.pod().node() == null
                                                && worker.workerPod().since.isAfter(recently));
    }

    /**
     * A current workload waits a while for new demand. A Deployment would be closed by shrinking.
     */
    private boolean isSpent(WorkloadView workload, List<PodView> pods, boolean unwanted) {
        if (!unwanted || !pods.stream().allMatch(PodView::isParked)) {
            emptySince.remove(workload.name());
            return false;
        }
        Instant since = emptySince.computeIfAbsent(workload.name(), key -> context.now());
        return workload.kind() == WorkloadKind.DEPLOYMENT
                || context.now().isAfter(since.plus(EMPTY_LIFETIME))
                || context.pool(workload.pool())
                        .map(pool -> context.workloadName(pool, workload.spec()))
                        .filter(workload.name()::equals)
                        .isEmpty();
    }

    /** A refused controller backs off for minutes, unless the workload is touched. */
    private void chase(WorkloadView workload, List<Worker> waiting) {
        String name = workload.name();
        String refusal = workload.refusal();
        if (refusal != null) {
            explain(workload, waiting, refusal);
        }
        Instant since = starvedSince.computeIfAbsent(name, key -> context.now());
        if (context.now().isBefore(since.plus(NUDGE_INTERVAL))) {
            return;
        }
        starvedSince.put(name, context.now());
        context.calls.start(
                "nudge " + name,
                "touch workload " + name,
                () -> context.cluster.nudge(workload),
                reply -> {
                    if (refusal == null) {
                        reply.value().ifPresent(complaint -> explain(workload, waiting, complaint));
                    }
                });
    }

    private void explain(WorkloadView workload, List<Worker> waiting, String complaint) {
        String subject = "Workload " + workload.name() + " in pool '" + workload.pool() + "' ";
        Notice notice =
                complaint.isEmpty()
                        ? Notice.of(
                                Reason.POD_MISSING,
                                subject
                                        + "has not made a pod that is needed. A quota or an"
                                        + " admission policy may be refusing it. See: kubectl"
                                        + " events --for "
                                        + workload.kind().name().toLowerCase(Locale.ROOT)
                                        + "/"
                                        + workload.name())
                        : Notice.of(Reason.POD_REFUSED, subject + "cannot make pods: " + complaint);
        boolean news = true;
        for (Worker worker : waiting) {
            news &= worker.reports.add(notice, "");
            if (complaint.contains(OVER_QUOTA)) {
                worker.startHistory.blockedBy(Optional.of(Blockage.Cause.QUOTA), context.now());
            }
        }
        if (news) {
            context.observer.notice(notice);
        }
    }
}

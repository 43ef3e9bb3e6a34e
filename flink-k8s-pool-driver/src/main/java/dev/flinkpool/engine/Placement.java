package dev.flinkpool.engine;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.plan.Exit;
import dev.flinkpool.plan.NodeNews;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Shares;
import dev.flinkpool.plan.StartPlanner;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Puts workers that Flink does not have yet into pools, and moves on those that cannot start. */
final class Placement {
    private static final Duration SLOW = Duration.ofSeconds(20);

    private final Context context;
    private final Roster roster;
    private final StartPlanner planner;
    private final Avoidance avoidance;
    private final Map<String, Instant> shunnedUntil = new HashMap<>();
    private final Map<String, Notice> lastSpill = new HashMap<>();
    private final Map<String, Instant> crashingSince = new HashMap<>();

    Placement(Context context, boolean fixedHostPort) {
        this.avoidance = new Avoidance(context, fixedHostPort);
        this.context = context;
        this.roster = context.roster;
        this.planner = context.planners.start();
    }

    /** A pool whose workers only ever crash while starting is as good as full. */
    void crashedAtStart(String pool) {
        Instant now = context.now();
        Instant since = crashingSince.computeIfAbsent(pool, key -> now);
        if (context.pools.size() > 1
                && now.isAfter(since.plus(context.settings.spillOverTimeout()))) {
            String text =
                    "TaskManagers keep dying while they start in pool '"
                            + pool
                            + "', so other pools are tried first.";
            shun(pool, Notice.of(Reason.SPILL_OVER, text));
        }
    }

    void booted(String pool) {
        crashingSince.remove(pool);
    }

    /** New settings may have mended a pool, so each gets a new chance. */
    void poolsChanged() {
        shunnedUntil.clear();
        crashingSince.clear();
    }

    /** Why new workers go to other pools for now. Empty if they do not. */
    String whyShunned(String pool) {
        Notice why = lastSpill.get(pool);
        return why == null ? "" : why.reason() + ": " + why.text();
    }

    Set<String> nodesToAvoid(Worker worker) {
        return avoidance.nodesToAvoid(worker);
    }

    void place() {
        shunnedUntil.values().removeIf(context.now()::isAfter);
        lastSpill.keySet().retainAll(shunnedUntil.keySet());
        Map<String, Integer> counts = roster.countByPool();
        List<Worker> starting = roster.select(worker -> !worker.isGranted());
        starting.sort(Comparator.comparing(Worker::progress));
        for (Worker worker : starting) {
            if (worker.isPlaced() && !fitsPool(worker, counts)) {
                withdraw(worker, counts);
            } else if (worker.isPlaced()) {
                followUp(worker, counts);
            }
        }
        for (Worker worker : starting) {
            if (!worker.isPlaced()) {
                choosePool(worker, counts);
            }
        }
    }

    private boolean fitsPool(Worker worker, Map<String, Integer> counts) {
        return context.pool(worker.pool())
                .filter(pool -> hasTheRightWorkload(worker, pool))
                .filter(pool -> counts.getOrDefault(pool.name(), 0) <= pool.max())
                .isPresent();
    }

    /** A pod or a claim stays with its workload, also when new ones would go to another. */
    private boolean hasTheRightWorkload(Worker worker, NodePool pool) {
        String workload = worker.assignment().workload;
        return context.workloadName(pool, worker.spec).equals(workload)
                || (worker.hasPod() && pool.equals(worker.assignment().chosenBy))
                || (worker.assignment().ordinal.isPresent()
                        && !context.contested.contains(workload)
                        && pool.revision().equals(worker.revision())
                        && context.view.workload(workload) != null);
    }

    private void choosePool(Worker worker, Map<String, Integer> counts) {
        Optional<NodePool> choice =
                pinnedPool(worker)
                        .filter(pool -> counts.getOrDefault(pool.name(), 0) < pool.max())
                        .or(() -> Shares.next(context.pools, counts, shunnedUntil.keySet()))
                        .or(() -> Shares.next(context.pools, counts, Set.of()));
        if (choice.isPresent()) {
            put(worker, choice.get(), counts);
            return;
        }
        String text =
                context.pools.isEmpty()
                        ? "A TaskManager is waiting: no node pool is listed or selected."
                        : "A TaskManager is waiting: every node pool is at its max. Raise a"
                                + " kubernetes.pool.node-pool.<name>.max or add a pool.";
        roster.announce(worker, Notice.of(Reason.POOLS_FULL, text));
    }

    /** A canary must prove itself in its own pool. */
    private Optional<NodePool> pinnedPool(Worker worker) {
        Exit exit = worker.replaces();
        return exit != null && exit.cause() == Exit.Cause.OUTDATED
                ? Optional.ofNullable(worker.leaver()).map(Worker::pool).flatMap(context::pool)
                : Optional.empty();
    }

    private void followUp(Worker worker, Map<String, Integer> counts) {
        Instant now = context.now();
        NodeNews nodes = context.view.nodes();
        PodView pod = worker.podIfAny();
        if (pod != null) {
            weighRoom(worker, pod);
        }
        // A pod that is about to be made again has no problem to report.
        boolean outdated =
                pod != null
                        && pod.node() == null
                        && planner.hasOutdatedRules(worker, nodesToAvoid(worker), nodes, now);
        if (!worker.isReady() && !(outdated && worker.startHistory.foundNoRoom)) {
            explain(worker);
        }
        if (planner.isStuckInItsPool(worker, context.pools.size(), now) && spill(worker, counts)) {
            return;
        }
        if (planner.isOnTheWrongNode(worker, nodes)) {
            worker.startHistory.landedOnDrainingNode = true;
            roster.unbind(worker);
        } else if (outdated || planner.isStuckOnItsNode(worker, now)) {
            roster.unbind(worker);
        }
    }

    private void weighRoom(Worker worker, PodView pod) {
        boolean needsHostPort = avoidance.needsHostPort(worker);
        // Rules that are out of date say nothing of the room that a new pod would find.
        if (pod.isUnschedulable()
                && !needsHostPort
                && nodesToAvoid(worker).containsAll(worker.workerPod().avoidedNodes)) {
            worker.startHistory.foundNoRoom = true;
        }
        worker.startHistory.blockedBy(
                Optional.ofNullable(worker.leaver())
                        .flatMap(
                                leaver ->
                                        planner.blockage(
                                                pod,
                                                leaver.pod(),
                                                context.view.nodes(),
                                                context.pools.size(),
                                                needsHostPort)),
                context.now());
    }

    private void explain(Worker worker) {
        PodView pod = worker.podIfAny();
        if (pod == null) {
            return;
        }
        String subject = "Pod " + pod.name() + " in pool '" + worker.pool() + "' ";
        Notice trouble = pod.trouble();
        if (trouble != null) {
            roster.announce(worker, Notice.of(trouble.reason(), subject + trouble.text()));
        } else if (worker.reports.problem() == null
                && !context.now().isBefore(worker.workerPod().since.plus(SLOW))) {
            String state =
                    pod.node() != null
                            ? "has not started on node " + pod.node()
                            : pod.isParked() ? "could not be admitted" : "has not been scheduled";
            String text = subject + state + ". See: kubectl describe pod " + pod.name();
            roster.announce(worker, Notice.of(Reason.SLOW_START, text));
        }
    }

    private boolean spill(Worker worker, Map<String, Integer> counts) {
        if (context.pools.size() < 2 || pinnedPool(worker).isPresent()) {
            return false;
        }
        String from = worker.pool();
        Notice problem = worker.reports.problem();
        Set<String> excluded = new HashSet<>(shunnedUntil.keySet());
        excluded.add(from);
        Optional<NodePool> next = Shares.next(context.pools, counts, excluded);
        if (next.isEmpty()) {
            return false;
        }
        String text =
                String.format(
                        "A TaskManager did not start in pool '%s' within %d s, so it moves to"
                                + " pool '%s'.%s",
                        from,
                        planner.patience(worker, context.pools.size()).toSeconds(),
                        next.get().name(),
                        problem == null ? "" : " " + problem.text());
        shun(from, Notice.of(Reason.SPILL_OVER, text));
        withdraw(worker, counts);
        put(worker, next.get(), counts);
        return true;
    }

    private void shun(String pool, Notice why) {
        context.observer.notice(why);
        lastSpill.put(pool, why);
        shunnedUntil.put(pool, context.now().plus(context.settings.spillOverTimeout()));
        crashingSince.remove(pool);
    }

    private void put(Worker worker, NodePool pool, Map<String, Integer> counts) {
        String workload = context.workloadName(pool, worker.spec);
        worker.assign(new Assignment(pool.name(), pool.revision(), workload, context.now()));
        worker.assignment().chosenBy = pool;
        counts.merge(pool.name(), 1, Integer::sum);
    }

    private void withdraw(Worker worker, Map<String, Integer> counts) {
        counts.merge(worker.pool(), -1, Integer::sum);
        roster.unplace(worker);
    }
}

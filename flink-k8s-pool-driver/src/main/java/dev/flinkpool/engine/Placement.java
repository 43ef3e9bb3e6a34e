package dev.flinkpool.engine;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.plan.Move;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Shares;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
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
    private final Duration startTimeout;
    private final Map<String, Instant> shunnedUntil = new HashMap<>();
    private final Map<String, Notice> lastSpill = new HashMap<>();
    private final Map<String, Instant> crashingSince = new HashMap<>();

    Placement(Context context, Duration startTimeout) {
        this.context = context;
        this.roster = context.roster;
        this.startTimeout = startTimeout;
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
        Set<String> nodes = new HashSet<>(context.flink.blockedNodes());
        if (worker.replaces != null) {
            nodes.addAll(context.view.drainingNodes());
        }
        return nodes;
    }

    void place() {
        shunnedUntil.values().removeIf(context.now()::isAfter);
        lastSpill.keySet().retainAll(shunnedUntil.keySet());
        Map<String, Integer> counts = roster.countByPool();
        List<Worker> starting = roster.select(worker -> !worker.granted);
        starting.sort(Comparator.comparingInt(Worker::progress));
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
        return context.pool(worker.pool)
                .filter(
                        pool ->
                                context.cluster
                                        .workloadName(pool, worker.spec)
                                        .equals(worker.workload))
                .filter(pool -> counts.getOrDefault(pool.name(), 0) <= pool.max())
                .isPresent();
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
        Worker old = worker.replaces;
        return old != null && old.departure != null && old.departure.cause == Move.Cause.OUTDATED
                ? context.pool(old.pool)
                : Optional.empty();
    }

    private void followUp(Worker worker, Map<String, Integer> counts) {
        PodView pod = worker.pod;
        if (pod != null && isMisplaced(worker, pod)) {
            roster.unbind(worker);
        }
        if (worker.warmSince != null) {
            return;
        }
        if (!worker.isReady()) {
            explain(worker);
            if (hasWaited(worker.placedAt, patience(worker)) && spill(worker, counts)) {
                return;
            }
        }
        boolean onNode = worker.pod != null && worker.pod.node() != null;
        if (onNode && hasWaited(worker.podChosenAt, startTimeout)) {
            // As Flink does for a worker that does not register: another node may do better.
            roster.unbind(worker);
        }
    }

    /** A pod's node rules cannot change once it is admitted, so a new pod must take its place. */
    private boolean isMisplaced(Worker worker, PodView pod) {
        if (pod.node() != null) {
            return worker.replaces != null && context.view.drainingNodes().contains(pod.node());
        }
        if (pod.tiedToCache()
                && hasWaited(worker.podChosenAt, context.settings.spillOverTimeout())) {
            // The cache may have moved meanwhile.
            return true;
        }
        return !worker.avoidedNodes.isEmpty()
                && !nodesToAvoid(worker).containsAll(worker.avoidedNodes);
    }

    private void explain(Worker worker) {
        PodView pod = worker.pod;
        if (pod == null) {
            return;
        }
        String subject = "Pod " + pod.name() + " in pool '" + worker.pool + "' ";
        Notice trouble = pod.trouble();
        if (trouble != null) {
            roster.announce(worker, Notice.of(trouble.reason(), subject + trouble.text()));
        } else if (hasWaited(worker.podChosenAt, SLOW) && worker.problem == null) {
            String state =
                    pod.node() != null
                            ? "has not started on node " + pod.node()
                            : pod.isParked() ? "could not be admitted" : "has not been scheduled";
            String text = subject + state + ". See: kubectl describe pod " + pod.name();
            roster.announce(worker, Notice.of(Reason.SLOW_START, text));
        }
    }

    /**
     * A standby shares the time to its deadline among the pools, with one share left to boot. Once
     * it has a node and nothing is wrong it may take half, however many pools there are.
     */
    private Duration patience(Worker worker) {
        Duration patience = context.settings.spillOverTimeout();
        Worker.Departure departure = worker.replaces == null ? null : worker.replaces.departure;
        if (departure == null || departure.deadline == null) {
            return patience;
        }
        Duration window = Duration.between(departure.since, departure.deadline);
        PodView pod = worker.pod;
        boolean underWay = pod != null && pod.node() != null && pod.trouble() == null;
        long shares = underWay ? 2 : context.pools.size() + 1L;
        return Collections.min(List.of(patience, window.dividedBy(shares)));
    }

    private boolean spill(Worker worker, Map<String, Integer> counts) {
        if (context.pools.size() < 2 || pinnedPool(worker).isPresent()) {
            return false;
        }
        String from = worker.pool;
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
                        patience(worker).toSeconds(),
                        next.get().name(),
                        worker.problem == null ? "" : " " + worker.problem.text());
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
        worker.place(pool, context.cluster.workloadName(pool, worker.spec), context.now());
        worker.problem = null;
        counts.merge(pool.name(), 1, Integer::sum);
    }

    private void withdraw(Worker worker, Map<String, Integer> counts) {
        counts.merge(worker.pool, -1, Integer::sum);
        roster.unplace(worker);
    }

    private boolean hasWaited(Instant since, Duration time) {
        return !context.now().isBefore(since.plus(time));
    }
}

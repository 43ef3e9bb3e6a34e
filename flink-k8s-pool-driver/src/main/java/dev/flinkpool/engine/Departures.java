package dev.flinkpool.engine;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.plan.Move;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Usage;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides which workers are to leave. None is chosen of our own accord if it would lose work. */
final class Departures {
    /** Time for the old process to hear that it is dismissed, and to exit. */
    private static final Duration EXIT_MARGIN = Duration.ofSeconds(2);

    private final Context context;
    private final Roster roster;

    Departures(Context context) {
        this.context = context;
        this.roster = context.roster;
    }

    void update() {
        List<Worker> granted = roster.select(worker -> worker.granted);
        if (context.settings.handoverEnabled()) {
            granted.stream().filter(w -> w.pod().isTerminating()).forEach(this::evicted);
        }
        Map<Worker, Move.Cause> wanted = forSettings(granted);
        wanted.entrySet().removeIf(entry -> !mayMove(entry.getKey(), entry.getValue()));
        addWave(granted, wanted);
        for (Worker worker : granted) {
            if (!worker.pod().isTerminating()) {
                setVoluntary(worker, wanted.get(worker));
            }
        }
    }

    private void evicted(Worker worker) {
        Worker.Departure current = worker.departure;
        boolean known = current != null && current.cause == Move.Cause.EVICTED;
        Instant since = known && current != null ? current.since : context.now();
        PodView pod = worker.pod();
        // The grace period bounds it too, in case the API server's clock is ahead of ours.
        Instant deadline =
                Collections.min(
                                List.of(
                                        Objects.requireNonNull(pod.deletionDue()),
                                        since.plus(pod.deletionGrace()),
                                        since.plus(context.settings.handoverTimeout())))
                        .minus(EXIT_MARGIN);
        depart(worker, new Worker.Departure(Move.Cause.EVICTED, since, deadline));
    }

    private Map<Worker, Move.Cause> forSettings(List<Worker> granted) {
        Map<Worker, Move.Cause> wanted = new LinkedHashMap<>();
        Map<String, Integer> counts = new HashMap<>();
        for (Worker worker : granted) {
            if (worker.pod().isTerminating()) {
                continue;
            }
            counts.merge(worker.pool, 1, Integer::sum);
            if (!context.isCurrent(worker.pool, worker.revision)) {
                boolean listed = context.pool(worker.pool).isPresent();
                wanted.put(worker, listed ? Move.Cause.OUTDATED : Move.Cause.DISPLACED);
            }
        }
        for (NodePool pool : context.pools) {
            int excess = counts.getOrDefault(pool.name(), 0) - pool.max();
            if (excess > 0) {
                granted.stream()
                        .filter(w -> w.pool.equals(pool.name()) && !w.pod().isTerminating())
                        .sorted(Comparator.comparingInt(this::costOfMoving))
                        .limit(excess)
                        .forEach(worker -> wanted.put(worker, Move.Cause.DISPLACED));
            }
        }
        return wanted;
    }

    private int costOfMoving(Worker worker) {
        Usage usage = usage(worker);
        if (usage.holdsNothing()) {
            return 0;
        }
        return worker.departure != null ? 1 : usage.risk().isEmpty() ? 2 : 3;
    }

    private boolean mayMove(Worker worker, Move.Cause cause) {
        Usage usage = usage(worker);
        if (usage.kind() == Usage.Kind.STARTING || usage.kind() == Usage.Kind.UNSURE) {
            return false;
        }
        // Once begun, a move outlasts a restart of its job: the checkpoint before it is the proof.
        if (usage.kind() == Usage.Kind.IDLE
                || (worker.departure != null && usage.mayCheckpointAndRestart())) {
            return true;
        }
        Optional<String> risk =
                context.settings.handoverEnabled()
                        ? usage.risk()
                        : Optional.of("kubernetes.pool.handover.enabled is false");
        if (risk.isPresent()) {
            String text =
                    String.format(
                            "%s stays in pool '%s' for now, although %s: %s.",
                            worker.pod().name(), worker.pool, describe(cause), risk.get());
            roster.announce(worker, Notice.of(Reason.MOVE_DEFERRED, text));
        }
        return risk.isEmpty();
    }

    /** A wave takes only workers all of whose jobs are about to restart anyway. */
    private void addWave(List<Worker> granted, Map<Worker, Move.Cause> wanted) {
        Set<String> draining = context.view.drainingNodes();
        // A standby would leave the local state behind.
        if (draining.isEmpty() || context.settings.volume().isPresent()) {
            return;
        }
        Set<String> restarting = new HashSet<>();
        for (Worker worker : granted) {
            if (wanted.containsKey(worker)
                    || (worker.departure != null && worker.pod().isTerminating())) {
                restarting.addAll(usage(worker).jobs().keySet());
            }
        }
        for (Worker worker : restarting.isEmpty() ? List.<Worker>of() : granted) {
            String node = worker.pod().node();
            if (node == null || !draining.contains(node) || worker.pod().isTerminating()) {
                continue;
            }
            Set<String> jobs = usage(worker).jobs().keySet();
            if (!jobs.isEmpty()
                    && restarting.containsAll(jobs)
                    && !wanted.containsKey(worker)
                    && mayMove(worker, Move.Cause.WAVE)) {
                wanted.put(worker, Move.Cause.WAVE);
            }
        }
    }

    private void setVoluntary(Worker worker, Move.@Nullable Cause cause) {
        Worker.Departure current = worker.departure;
        if (cause != null && (current == null || current.cause != cause)) {
            depart(worker, new Worker.Departure(cause, context.now(), null));
        } else if (cause == null && current != null) {
            if (current.standby != null) {
                roster.remove(current.standby, context.now());
            }
            worker.departure = null;
            worker.announced.clear();
        }
        if (cause == null && context.isCurrent(worker.pool, worker.revision)) {
            worker.problem = isOverMax(worker) ? worker.problem : null;
        }
    }

    private boolean isOverMax(Worker worker) {
        return worker.problem != null
                && context.pool(worker.pool)
                        .filter(
                                pool ->
                                        roster.countByPool().getOrDefault(pool.name(), 0)
                                                > pool.max())
                        .isPresent();
    }

    private static void depart(Worker worker, Worker.Departure departure) {
        departure.standby = worker.departure == null ? null : worker.departure.standby;
        worker.departure = departure;
    }

    private Usage usage(Worker worker) {
        return context.flink.usage(worker.pod().name());
    }

    static String describe(Move.Cause cause) {
        switch (cause) {
            case EVICTED:
                return "its pod was evicted or deleted";
            case WAVE:
                return "its node is about to be drained";
            case OUTDATED:
                return "its pool's settings have changed";
            default:
                return "its pool is removed or over its max";
        }
    }
}

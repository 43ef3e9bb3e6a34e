package dev.flinkpool.plan;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.PoolSettings;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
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
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Decides which workers are to leave. None is chosen of our own accord if it would lose work. */
public final class ExitPlanner<W extends GrantedWorker> {
    /** Time for the old process to hear that it is dismissed, and to exit. */
    private static final Duration EXIT_MARGIN = Duration.ofSeconds(2);

    /** GKE's node shutdown leaves a pod 15 s. */
    private static final Duration STOP_WINDOW = Duration.ofSeconds(12);

    private final PoolSettings settings;
    private final List<NodePool> pools;
    private final NodeNews nodes;
    private final Function<W, Usage> usage;
    private final Instant now;
    private final Map<W, Exit> exits = new LinkedHashMap<>();
    private final Map<W, String> deferred = new LinkedHashMap<>();

    /**
     * @param usage asked only about candidates, since asking makes the driver follow their jobs
     */
    public ExitPlanner(
            List<W> workers,
            Function<W, Usage> usage,
            PoolSettings settings,
            List<NodePool> pools,
            NodeNews nodes,
            Instant now) {
        this.settings = settings;
        this.pools = pools;
        this.nodes = nodes;
        this.usage = usage;
        this.now = now;
        List<W> staying = new ArrayList<>();
        for (W worker : workers) {
            Exit forced = settings.handoverEnabled() ? forcedExit(worker) : null;
            if (forced != null) {
                exits.put(worker, forced);
            } else if (!worker.pod().isTerminating()) {
                staying.add(worker);
            }
        }
        forSettings(staying).forEach(this::moveIfSafe);
        addWave(staying);
    }

    public Map<W, Exit> exits() {
        return exits;
    }

    /** Why each worker stays that the settings would move. */
    public Map<W, String> deferred() {
        return deferred;
    }

    private @Nullable Exit forcedExit(W worker) {
        PodView pod = worker.pod();
        NodeOutlook.Ending ending = nodes.of(pod.node()).ending();
        Instant due = pod.deletionDue();
        Instant stopAskedAt = worker.stopAskedAt();
        if (due == null && ending == null && stopAskedAt == null) {
            return null;
        }
        Exit known = worker.exit();
        Instant since = known != null && known.isForced() ? known.since() : now;
        List<Instant> ends = new ArrayList<>(List.of(since.plus(settings.handoverTimeout())));
        Exit.Cause cause = Exit.Cause.NODE_ENDING;
        if (ending != null) {
            ending.at(Objects.requireNonNullElse(worker.noticeSeenAt(), now)).ifPresent(ends::add);
        }
        if (due != null) {
            cause = Exit.Cause.EVICTED;
            ends.add(due);
            // In case the API server's clock is ahead of ours.
            Instant deletedAt = Objects.requireNonNullElse(worker.deletedAt(), now);
            ends.add(deletedAt.plus(pod.deletionGrace()));
            endOfUsersGrace(worker, deletedAt).ifPresent(ends::add);
        } else if (stopAskedAt != null) {
            cause = Exit.Cause.STOPPED;
            ends.add(stopAskedAt.plus(STOP_WINDOW));
        }
        return Exit.forced(
                cause,
                since,
                Collections.min(ends).minus(EXIT_MARGIN),
                nodes.mayVanish(pod.node()));
    }

    /** For a pod whose place is needed. A quarter of the period is left for it to shut down. */
    private static Optional<Instant> endOfUsersGrace(GrantedWorker worker, Instant deletedAt) {
        Instant end = deletedAt.plus(worker.pod().usersGrace().multipliedBy(3).dividedBy(4));
        if (worker.pod().preempted()) {
            return Optional.of(end);
        }
        return Optional.ofNullable(worker.blockage())
                // A refusal may outlast the lack of quota, and then a slow checkpoint should
                // finish.
                .filter(blockage -> blockage.cause() != Blockage.Cause.QUOTA)
                .map(
                        blockage ->
                                Collections.max(
                                        List.of(end, blockage.since().plus(Exit.LEAST_NOTICE))));
    }

    private Map<W, Exit.Cause> forSettings(List<W> staying) {
        Map<String, NodePool> listed = new HashMap<>();
        pools.forEach(pool -> listed.put(pool.name(), pool));
        Map<W, Exit.Cause> wanted = new LinkedHashMap<>();
        Map<String, Integer> counts = new HashMap<>();
        for (W worker : staying) {
            counts.merge(worker.pool(), 1, Integer::sum);
            NodePool pool = listed.get(worker.pool());
            if (pool == null) {
                wanted.put(worker, Exit.Cause.DISPLACED);
            } else if (!pool.revision().equals(worker.revision())) {
                wanted.put(worker, Exit.Cause.OUTDATED);
            } else if (worker.isAboveGap()) {
                wanted.put(worker, Exit.Cause.ABOVE_GAP);
            }
        }
        for (NodePool pool : pools) {
            int excess = counts.getOrDefault(pool.name(), 0) - pool.max();
            if (excess > 0) {
                staying.stream()
                        .filter(worker -> worker.pool().equals(pool.name()))
                        .sorted(Comparator.comparingInt(this::costOfMoving))
                        .limit(excess)
                        .forEach(worker -> wanted.put(worker, Exit.Cause.DISPLACED));
            }
        }
        return wanted;
    }

    private int costOfMoving(W worker) {
        Usage use = usage.apply(worker);
        if (use.holdsNothing()) {
            return 0;
        }
        return worker.exit() != null ? 1 : use.risk().isEmpty() ? 2 : 3;
    }

    /** A wave takes only workers all of whose jobs are about to restart anyway. */
    private void addWave(List<W> staying) {
        // A standby would leave the local state behind.
        if (nodes.draining().isEmpty() || settings.volume().isPresent()) {
            return;
        }
        Set<String> restarting = new HashSet<>();
        exits.keySet().forEach(leaver -> restarting.addAll(usage.apply(leaver).jobs().keySet()));
        if (restarting.isEmpty()) {
            return;
        }
        for (W worker : staying) {
            if (nodes.isDraining(worker.pod()) && !exits.containsKey(worker)) {
                Set<String> jobs = usage.apply(worker).jobs().keySet();
                if (!jobs.isEmpty() && restarting.containsAll(jobs)) {
                    moveIfSafe(worker, Exit.Cause.WAVE);
                }
            }
        }
    }

    private void moveIfSafe(W worker, Exit.Cause cause) {
        Usage use = usage.apply(worker);
        if (use.kind() == Usage.Kind.STARTING || use.kind() == Usage.Kind.UNSURE) {
            return;
        }
        Exit known = worker.exit();
        // Once begun, a move outlasts a restart of its job: the checkpoint before it is the proof.
        boolean begun = known != null && use.mayCheckpointAndRestart();
        Optional<String> risk =
                settings.handoverEnabled()
                        ? use.risk()
                        : Optional.of("kubernetes.pool.handover.enabled is false");
        if (use.kind() == Usage.Kind.IDLE || begun || risk.isEmpty()) {
            exits.put(
                    worker,
                    known != null && known.cause() == cause ? known : Exit.of(cause, now, null));
        } else {
            deferred.put(
                    worker,
                    String.format(
                            "%s stays in pool '%s' for now, although %s: %s.",
                            worker.pod().name(), worker.pool(), cause.explanation(), risk.get()));
        }
    }
}

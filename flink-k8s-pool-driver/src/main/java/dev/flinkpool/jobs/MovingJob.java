package dev.flinkpool.jobs;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.internals.WarmControl;
import dev.flinkpool.plan.JobMove;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Readiness;
import dev.flinkpool.plan.Successor;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.pool.RestoreTally;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.util.concurrent.FutureUtils;
import org.jspecify.annotations.Nullable;

/**
 * The preparations for one job, from the first standby's boot or the start of a rescale until the
 * job runs again.
 */
final class MovingJob {
    private static final Duration RETRY = Duration.ofMillis(500);

    /** A job that stands still for so long gains nothing from a standby that waits for it. */
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    /** The JobManager has little time. */
    private static final Duration LEADERS_PATIENCE = Duration.ofSeconds(2);

    final WarmControl control;
    private final MoveContext context;
    private final Map<PodId, StandbyPreparation> byStandby = new HashMap<>();
    private final Set<PodId> stopped = new HashSet<>();
    private final Instant start;
    private @Nullable JobAgents agents;

    /** Null unless the checkpoint under way was begun as the heap's last. */
    private @Nullable Instant nextPeriodic;

    private Instant outlineAskedAt = Instant.MIN;
    private @Nullable JobMove changeOfLeader;
    private @Nullable Rescale rescale;
    private Set<PodId> leavers = Set.of();
    private @Nullable CompletableFuture<Instant> keepStateSince;

    MovingJob(MoveContext context, WarmControl control) {
        this.context = context;
        this.control = control;
        this.start = context.now();
        control.keepPlaces();
    }

    /**
     * Call in each pass, with all of this job's moves that have a successor to prepare.
     *
     * @param allLeavers also those whose standbys have yet to boot
     */
    void want(List<JobMove> moves, Set<PodId> allLeavers) {
        changeOfLeader = moves.stream().filter(JobMove::changesLeader).findAny().orElse(null);
        leavers = allLeavers;
        if (rescale != null) {
            rescale.advance(agents, leavers);
            if (rescale.hasEnded()) {
                endRescale();
            }
        }
        JobAgents known = agents;
        if (known == null) {
            askForOutline();
            return;
        }
        if (changeOfLeader != null && keepStateSince == null) {
            // Every task restarts, so every TaskManager keeps its state at hand.
            keepStateSince = known.tellAll().handleAsync(this::toldAt, context.mainThread);
        }
        Set<PodId> unwanted = new HashSet<>(byStandby.keySet());
        for (JobMove move : moves) {
            move.successors()
                    .forEach(
                            (leaver, successor) -> {
                                unwanted.remove(successor.standby());
                                context.standbys
                                        .find(successor.standby())
                                        .ifPresent(standby -> follow(known, move, leaver, standby));
                            });
        }
        stopped.clear();
        for (PodId standby : unwanted) {
            Objects.requireNonNull(byStandby.remove(standby)).end();
            known.hasLeft(standby);
        }
        known.renewIfDue();
    }

    private void follow(
            JobAgents known, JobMove move, PodId leaver, BootedStandbys.Standby standby) {
        StandbyPreparation prepared = byStandby.get(standby.id);
        if (move.cutAt() == null) {
            byStandby
                    .computeIfAbsent(
                            standby.id,
                            first -> new StandbyPreparation(context, known, leaver, standby))
                    .advance(move, leaver, layout());
        } else if (prepared != null
                && stopped.contains(leaver)
                && Objects.requireNonNull(move.successors().get(leaver)).granted()) {
            prepared.takeOver(move);
        }
    }

    Readiness readiness(PodId leaver, Successor successor) {
        if (successor.kind() == Successor.Kind.NEXT_LEADER) {
            return keepStateSince != null && keepStateSince.isDone()
                    ? Readiness.of(keepStateSince.join(), "")
                    : notReadyWithin(LEADERS_PATIENCE);
        }
        StandbyPreparation preparation = byStandby.get(successor.standby());
        if (preparation != null) {
            return !preparation.serves(leaver)
                    ? Readiness.UNASKED
                    : preparation
                            .readiness(layout())
                            .and(rescale == null ? Readiness.ALWAYS : rescale.readiness(leavers));
        }
        return agents == null ? notReadyWithin(PATIENCE) : Readiness.UNASKED;
    }

    /**
     * Its tasks have been stopped in this pass, so its standby takes over at the end of the pass.
     */
    void stopped(PodId leaver) {
        stopped.add(leaver);
        if (rescale != null && rescale.endsWith(leaver)) {
            rescale.shareCutover();
        }
        hasLeft(leaver);
    }

    void hasLeft(PodId taskManager) {
        Optional.ofNullable(agents).ifPresent(known -> known.hasLeft(taskManager));
    }

    /**
     * A restart or a rescale may have brought TaskManagers that keep no copies yet. It never fails.
     */
    CompletableFuture<?> beforeCheckpoint() {
        return agents == null
                ? CompletableFuture.completedFuture(true)
                : agents.tellAll()
                        .thenCombine(putOffThePeriodicOne(), (all, done) -> true)
                        .completeOnTimeout(false, RETRY.toMillis(), TimeUnit.MILLISECONDS)
                        .handleAsync(this::toldAt, context.mainThread);
    }

    /** Call when a checkpoint has completed. It never fails. */
    CompletableFuture<?> catchUp() {
        Instant due = Objects.requireNonNullElse(nextPeriodic, Instant.MIN);
        // A standby that became ready during this checkpoint gets the next one.
        return FutureUtils.waitForAll(
                preparations()
                        .filter(standby -> nextPeriodic != null || !standby.awaitsLastCheckpoint())
                        .map(standby -> standby.catchUp(due))
                        .collect(toList()));
    }

    CompletableFuture<Map<AllocationID, String>> places() {
        return changeOfLeader == null
                ? CompletableFuture.completedFuture(Map.of())
                : control.places(changeOfLeader);
    }

    boolean isRescaling() {
        return rescale != null;
    }

    void rescale(Rescale next) {
        endRescale();
        rescale = next;
    }

    CompletableFuture<RestoreTally> end() {
        endRescale();
        control.forgetPlaces();
        byStandby.values().forEach(StandbyPreparation::end);
        return agents == null
                ? CompletableFuture.completedFuture(RestoreTally.NOTHING)
                : agents.finish();
    }

    private void endRescale() {
        Optional.ofNullable(rescale).ifPresent(Rescale::end);
        rescale = null;
    }

    private int layout() {
        return rescale == null ? 0 : rescale.version();
    }

    private Stream<StandbyPreparation> preparations() {
        return Stream.concat(
                byStandby.values().stream(),
                Stream.ofNullable(rescale).flatMap(one -> one.preparations().stream()));
    }

    /** It would make all that is being fetched of this one useless. */
    private CompletableFuture<?> putOffThePeriodicOne() {
        nextPeriodic = null;
        Instant now = context.now();
        return preparations().noneMatch(StandbyPreparation::awaitsLastCheckpoint)
                ? CompletableFuture.completedFuture(true)
                : control.restartCheckpointInterval(context.blockable)
                        .thenAcceptAsync(
                                interval ->
                                        nextPeriodic =
                                                now.plus(
                                                        Collections.min(
                                                                List.of(
                                                                        interval,
                                                                        context.settings
                                                                                .handoverTimeout()))),
                                context.mainThread);
    }

    private Readiness notReadyWithin(Duration patience) {
        return context.hasPassed(patience, start) ? Readiness.ALWAYS : Readiness.UNASKED;
    }

    private Instant toldAt(@Nullable Object done, @Nullable Throwable failure) {
        if (failure != null) {
            context.observer.fault("have a job's TaskManagers keep their state", failure);
        }
        return context.now();
    }

    private void askForOutline() {
        if (context.hasPassed(RETRY, outlineAskedAt)) {
            outlineAskedAt = context.now();
            CompletableFuture<?> unused =
                    control.outline()
                            .whenCompleteAsync(
                                    (outline, failure) -> {
                                        if (failure != null) {
                                            context.observer.fault("read a job's outline", failure);
                                        } else if (agents == null && outline.isPresent()) {
                                            agents = new JobAgents(context, control, outline.get());
                                        }
                                    },
                                    context.mainThread);
        }
    }
}

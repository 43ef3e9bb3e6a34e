package dev.flinkpool.jobs;

import dev.flinkpool.internals.JobControl;
import dev.flinkpool.internals.RescaleControl;
import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.HandoverPhase;
import dev.flinkpool.plan.JobMove;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Readiness;
import dev.flinkpool.plan.Recovery;
import dev.flinkpool.plan.RescaleTiming;
import dev.flinkpool.plan.RescaleView;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One rescale that Flink has decided on: every TaskManager of its layout is prepared, and then the
 * job restarts once.
 */
final class Rescale {
    private static final Duration LOOK_INTERVAL = Duration.ofMillis(200);

    /**
     * A job under back-pressure may take minutes for a checkpoint. Without it, TaskManagers fetch
     * their own files too.
     */
    private static final Duration COPIES_PATIENCE = Duration.ofSeconds(10);

    private static final Duration CHECKPOINT_RETRY = Duration.ofSeconds(1);
    private static final int MOST_FAILED_CHECKPOINTS = 3;

    private final Instant since;
    private final MoveContext context;
    private final JobMoves moves;
    private final JobControl job;
    private final RescaleControl control;
    private final JobMove move;
    private final RescaleTiming timing;
    private final RescaleReport report;
    private final Map<PodId, StandbyPreparation> targets = new HashMap<>();
    private @Nullable RescaleView view;
    private CompletableFuture<?> look = CompletableFuture.completedFuture(true);
    private Instant lookedAt = Instant.MIN;
    private @Nullable CompletableFuture<?> copies;
    private CompletableFuture<?> cutover = CompletableFuture.completedFuture(true);
    private Instant failedAt = Instant.MIN;
    private int failures;

    /** When the oldest checkpoint that is still awaited was asked for. */
    private @Nullable Instant awaitedSince;

    private boolean hurries;
    private boolean leftToFlink;
    private @Nullable Instant cutAt;
    private boolean sharesACutover;
    private boolean hasNoLayout;

    Rescale(MoveContext context, JobMoves moves, String id, JobControl job, Instant since) {
        this.context = context;
        this.moves = moves;
        this.job = job;
        this.since = since;
        this.control = job.rescaling().orElseThrow();
        this.move = JobMove.of(id, Map.of(), null);
        this.report = new RescaleReport(context, id, since);
        this.timing = new RescaleTiming(context.settings.handoverTimeout());
    }

    /**
     * Call in each pass.
     *
     * @param agents null until the job's outline is known
     * @param leavers those of the job's handover
     */
    void advance(@Nullable JobAgents agents, Set<PodId> leavers) {
        if (cutAt != null) {
            report.stands(HandoverPhase.RESUMING, "the job runs again", cutAt);
            awaitRecovery(cutAt);
            return;
        }
        if (look.isDone() && context.hasPassed(LOOK_INTERVAL, lookedAt)) {
            lookAgain();
        }
        RescaleView latest = view;
        if (latest != null && !hasNoLayout) {
            reportWait(latest, readiness(leavers));
        }
        if (latest == null || agents == null || latest.version() == 0 || leftToFlink) {
            return;
        }
        if (mayFetch(agents, latest)) {
            prepare(agents, latest, leavers);
        }
        if (!isDue(latest, leavers)) {
            return;
        }
        Duration patience =
                RescaleTiming.patienceForCheckpoint(moves.timeToTransferStateOf(move.job()));
        if (awaitedSince != null && context.hasPassed(patience, awaitedSince) && !hurries) {
            hurries = true;
            report.goesWithoutCheckpoint(patience);
            cutover = CompletableFuture.completedFuture(true);
        }
        if (cutover.isDone() && !sharesACutover && context.hasPassed(CHECKPOINT_RETRY, failedAt)) {
            cutover =
                    (hurries ? CompletableFuture.completedFuture(true) : checkpoint())
                            .thenComposeAsync(
                                    done -> cutOverIfStillDue(latest, leavers), context.mainThread)
                            .whenCompleteAsync(this::tried, context.mainThread);
        }
    }

    boolean hasEnded() {
        return hasNoLayout || report.hasOutcome();
    }

    /** It changes whenever TaskManagers are to get other tasks. */
    int version() {
        return view == null ? 0 : view.version();
    }

    Collection<StandbyPreparation> preparations() {
        return targets.values();
    }

    /**
     * That of all its TaskManagers but the leavers. A handover's cutover rescales the job too, so
     * it waits for them.
     */
    Readiness readiness(Set<PodId> leavers) {
        if (cutAt != null || leftToFlink || (view != null && view.version() == 0) || isTooLarge()) {
            return Readiness.ALWAYS;
        }
        if (view == null) {
            return Readiness.UNASKED;
        }
        return view.targets().keySet().stream()
                .filter(id -> !leavers.contains(id))
                .map(
                        id ->
                                Optional.ofNullable(targets.get(id))
                                        .map(target -> target.readiness(version()))
                                        .orElse(Readiness.UNASKED))
                .reduce(Readiness.ALWAYS, Readiness::and);
    }

    /** Whether the job restarts when that TaskManager's tasks are stopped. */
    boolean endsWith(PodId leaver) {
        return view != null && view.sources().contains(leaver);
    }

    /** The job has been stopped as planned. */
    void shareCutover() {
        sharesACutover = true;
        for (StandbyPreparation target : targets.values()) {
            CompletableFuture<?> unused = target.stopFetching();
        }
    }

    /** Call once, also if the job's master has gone. */
    void end() {
        report.lost();
        control.forgetPlan();
        targets.values().forEach(StandbyPreparation::end);
    }

    private void reportWait(RescaleView latest, Readiness readiness) {
        if (readiness.since() == null) {
            report.stands(
                    HandoverPhase.PREPARING,
                    "its TaskManagers have their state"
                            + (readiness.progress().isEmpty()
                                    ? ""
                                    : ": one " + readiness.progress()),
                    null);
        } else if (!cutover.isDone()) {
            report.stands(HandoverPhase.CHECKPOINTING, "a checkpoint completes", null);
        } else {
            report.stands(
                    HandoverPhase.STARTING,
                    latest.hasAllSlots() ? "the job can restart" : "it has its slots",
                    null);
        }
    }

    private void lookAgain() {
        lookedAt = context.now();
        look =
                control.plan(context.standings.get(), context.packsTasks)
                        .whenCompleteAsync(this::see, context.mainThread);
    }

    private void see(@Nullable RescaleView latest, @Nullable Throwable failure) {
        if (latest == null) {
            leaveToFlink(
                    "it could not be laid out: "
                            + MoveContext.causeOf(Objects.requireNonNull(failure)));
            hasNoLayout = true;
        } else if (!latest.since().equals(since)) {
            cutAt = latest.since();
        } else if (latest.endedAt() != null) {
            cutAt = latest.endedAt();
            if (latest.activity() == Activity.STOPPING || latest.activity() == Activity.ENDING) {
                report.yielded(latest.activity());
            }
        } else {
            view = latest;
            report.planned(latest.change(), isTooLarge());
        }
    }

    private CompletableFuture<?> checkpoint() {
        awaitedSince = Objects.requireNonNullElse(awaitedSince, context.now());
        return moves.checkpoint(move.job(), () -> awaitedSince = null);
    }

    /**
     * Each TaskManager first keeps a checkpoint, so that it need not fetch what it wrote itself. Of
     * the heap only the last is fetched.
     */
    private boolean mayFetch(JobAgents agents, RescaleView latest) {
        if (copies == null && latest.activity() == Activity.UNDISTURBED && !isTooLarge()) {
            copies =
                    agents.job.usesRocksDb()
                            ? checkpoint()
                            : CompletableFuture.completedFuture(true);
        }
        return copies != null && (copies.isDone() || context.hasPassed(COPIES_PATIENCE, since));
    }

    private void prepare(JobAgents agents, RescaleView latest, Set<PodId> leavers) {
        Map<PodId, String> wanted = new HashMap<>(latest.targets());
        wanted.keySet().removeAll(leavers);
        for (PodId id : Set.copyOf(targets.keySet())) {
            if (!wanted.containsKey(id)) {
                Objects.requireNonNull(targets.remove(id)).end();
            }
        }
        PodId model = latest.sources().stream().findAny().orElse(null);
        wanted.forEach(
                (id, address) ->
                        targets.computeIfAbsent(
                                        id,
                                        first ->
                                                new StandbyPreparation(
                                                        context,
                                                        agents,
                                                        latest.sources().contains(id)
                                                                ? null
                                                                : model,
                                                        new BootedStandbys.Standby(id, address)))
                                .advance(move, null, latest.version()));
    }

    private boolean isTooLarge() {
        return moves.stateOf(move.job()) == JobState.LARGE_STATE && copies == null;
    }

    private boolean isDue(RescaleView latest, Set<PodId> leavers) {
        return timing.isDue(latest, readiness(leavers).since() != null, leavers, context.now());
    }

    private CompletableFuture<Boolean> cutOverIfStillDue(RescaleView planned, Set<PodId> leavers) {
        if (cutAt != null || hasEnded() || !isDue(planned, leavers)) {
            return CompletableFuture.completedFuture(false);
        }
        return job.rescale(planned.version());
    }

    private void tried(@Nullable Boolean restarted, @Nullable Throwable failure) {
        if (failure != null) {
            failedAt = context.now();
            // One that fails while the job is busy with something else says nothing about
            // checkpoints.
            boolean counts =
                    cutAt == null
                            && !sharesACutover
                            && view != null
                            && view.activity() == Activity.UNDISTURBED;
            if (counts && ++failures == MOST_FAILED_CHECKPOINTS) {
                leaveToFlink("its checkpoints fail: " + MoveContext.causeOf(failure));
            }
        } else if (Objects.equals(restarted, true)) {
            shareCutover();
            lookAgain();
        }
    }

    private void leaveToFlink(String why) {
        leftToFlink = true;
        control.leaveToFlink();
        report.leftToFlink(why);
    }

    private void awaitRecovery(Instant stopped) {
        Recovery recovery = moves.recoveryOf(move.job(), stopped);
        Instant running = recovery.runningSince();
        if (hasEnded()) {
            return;
        }
        if (running != null && running.isAfter(stopped)) {
            report.completed(stopped, running, recovery, sharesACutover);
            moves.resumed(move.job());
        } else if (recovery.kind() != Recovery.Kind.PENDING
                || context.hasPassed(context.settings.handoverTimeout(), stopped)) {
            report.notResumed(stopped);
        }
    }
}

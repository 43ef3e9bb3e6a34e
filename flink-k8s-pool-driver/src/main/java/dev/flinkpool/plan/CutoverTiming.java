package dev.flinkpool.plan;

import static java.util.stream.Collectors.toList;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a handover's leavers are cut over. One that is forced out goes by the deadline at
 * the latest. Any other goes only with a prepared standby and a fresh checkpoint of each of its
 * jobs. Both yield to whatever else happens to those jobs.
 */
final class CutoverTiming {
    /** How long a forced leaver with a warm standby waits for the rest of its wave. */
    private static final Duration WAVE_PATIENCE = Duration.ofMinutes(1);

    /** A pod that was just released keeps its quota and its place for a moment more. */
    private static final Duration BLOCKAGE_PATIENCE = Duration.ofSeconds(5);

    /** The kubelet may stop a pod before our watch shows that it was deleted. */
    private static final Duration DELETION_PATIENCE = Duration.ofSeconds(2);

    private static final Duration LEAST_CHECKPOINT_BUDGET = Duration.ofSeconds(5);
    private static final Duration URGENT_RETRY = Duration.ofSeconds(1);

    /** After so many failures the pause between tries grows no more. */
    private static final int MOST_URGENT_RETRIES = 5;

    private static final Duration CALM_RETRY = Duration.ofSeconds(15);
    private static final String FOR_STANDBYS = "the standbys have started";
    private static final String FOR_PREPARATION = "the standbys have fetched state and warmed up";
    private static final String FOR_BATCH = "it is known to hold no batch task or shuffle data";
    private static final String FOR_CHECKPOINT = "a checkpoint completes";

    /** Only the restore can tell whether the state was at hand. */
    private static final String CLEAN = "the successors had started and the checkpoint was fresh";

    private final List<LeaverView> group;
    private final List<LeaverView> forced;
    private final Map<String, JobState> jobs = new TreeMap<>();
    private final Map<String, Activity> activities = new TreeMap<>();
    private final Map<String, CheckpointLog> logs;
    private final Instant deadline;
    private final Instant freshFrom;
    private final Instant now;

    CutoverTiming(
            List<LeaverView> group,
            Map<String, CheckpointLog> logs,
            Instant deadline,
            Instant freshFrom,
            Instant now) {
        this.group = group;
        this.forced = select(group, move -> move.exit().isForced());
        this.logs = logs;
        this.deadline = deadline;
        this.freshFrom = freshFrom;
        this.now = now;
        group.forEach(move -> jobs.putAll(move.usage().jobs()));
        group.forEach(move -> activities.putAll(move.activities()));
    }

    HandoverStep next() {
        return forced.isEmpty() ? voluntary() : forced();
    }

    private HandoverStep voluntary() {
        Optional<Instant> warm = allSince(group, LeaverView::preparedSince);
        Optional<String> busy = busyJob();
        if (warm.isEmpty() || busy.isPresent()) {
            HandoverStep wait =
                    warm.isEmpty()
                            ? awaitSuccessors(group, Set.of())
                            : HandoverStep.waitIn(
                                    HandoverPhase.STARTING,
                                    Set.of(),
                                    forTheEndOf(busy.orElseThrow()));
            return now.isBefore(deadline) ? wait : HandoverStep.timeOut(wait.detail());
        }
        Instant round = roundFrom(Collections.max(List.of(warm.get(), freshFrom)));
        if (allCover(round)) {
            return HandoverStep.cutOver(group, Outcome.COMPLETED, CLEAN);
        }
        if (!now.isBefore(deadline) && jobsWhere(CheckpointLog::running).isEmpty()) {
            return HandoverStep.timeOut(FOR_CHECKPOINT);
        }
        boolean resting = !jobsWhere(log -> log.rests(now, CALM_RETRY)).isEmpty();
        return HandoverStep.waitIn(
                HandoverPhase.CHECKPOINTING,
                jobsWhere(log -> !resting && !log.running() && !log.covers(round)),
                FOR_CHECKPOINT);
    }

    /** After a failure all jobs start again, or the others' checkpoints would grow old. */
    private Instant roundFrom(Instant earliest) {
        List<Instant> moments = new ArrayList<>(List.of(earliest));
        jobs.keySet().forEach(job -> moments.add(log(job).lastFailure().plusNanos(1)));
        return Collections.max(moments);
    }

    private HandoverStep forced() {
        Instant noticed =
                Collections.min(forced.stream().map(move -> move.exit().since()).collect(toList()));
        Instant lastCall = deadline.minus(checkpointBudget(Duration.between(noticed, deadline)));
        Instant ready =
                anyIsUnfit() ? noticed : readySince().filter(lastCall::isAfter).orElse(lastCall);
        // Any hold may be cut short, so checkpoint at first notice too.
        boolean mayVanish = forced.stream().anyMatch(move -> move.exit().mayVanish());
        Set<String> first = due(log -> !log.covers(noticed) || (mayVanish && log.isStale(now)));
        if (now.isBefore(ready)) {
            return forced.stream().anyMatch(CutoverTiming::isLeftToFinish)
                    ? HandoverStep.waitIn(HandoverPhase.STARTING, first, FOR_BATCH)
                    : awaitSuccessors(withWave(), first);
        }
        Optional<String> busy = busyJob().map(this::forTheEndOf);
        if (busy.isPresent() && now.isBefore(lastCall)) {
            return HandoverStep.waitIn(HandoverPhase.STARTING, first, busy.get());
        }
        Instant go = Collections.max(List.of(ready, freshFrom));
        Instant round = roundFrom(go);
        Predicate<CheckpointLog> worthWaiting =
                log -> !log.covers(round) && isWorthWaitingFor(log, go);
        if (now.isBefore(deadline) && (busy.isPresent() || !jobsWhere(worthWaiting).isEmpty())) {
            return HandoverStep.waitIn(
                    HandoverPhase.CHECKPOINTING, due(worthWaiting), busy.orElse(FOR_CHECKPOINT));
        }
        return finishForced(noticed, go);
    }

    /**
     * Checkpoints that fail may pass again, and the job runs on meanwhile. An unfit leaver has one
     * try.
     */
    private boolean isWorthWaitingFor(CheckpointLog log, Instant go) {
        boolean hadItsTry = log.lastFailure().isAfter(go) || now.isAfter(go.plus(timeFor(log)));
        return !(anyIsUnfit() && hadItsTry)
                && (log.running() || now.plus(log.took()).isBefore(deadline));
    }

    /** The first job that a cutover would disturb. One that an unfit leaver keeps down is not. */
    private Optional<String> busyJob() {
        boolean unfit = anyIsUnfit();
        return jobs.keySet().stream()
                .filter(
                        job ->
                                !activity(job).allowsCutover()
                                        && !(unfit && activity(job).isRecovery()))
                .findFirst();
    }

    private String forTheEndOf(String busyJob) {
        return "job " + busyJob + " is no longer " + activity(busyJob).explanation();
    }

    private boolean anyIsUnfit() {
        return forced.stream().anyMatch(this::isUnfit);
    }

    /** Held any longer, it would fail its jobs again and again. */
    private boolean isUnfit(LeaverView move) {
        return move.exit().cause() == Exit.Cause.UNFIT
                || (move.sidecarIsStopping()
                        && move.usage().jobs().keySet().stream().anyMatch(this::isInTrouble));
    }

    private boolean isInTrouble(String job) {
        return activity(job) == Activity.RESTARTING
                || activity(job) == Activity.AWAITING_RESTART
                || log(job).failuresInARow() > 1;
    }

    private static HandoverStep awaitSuccessors(List<LeaverView> moves, Set<String> checkpoints) {
        return allSince(moves, LeaverView::warmSince).isPresent()
                        && allSince(moves, LeaverView::preparedSince).isEmpty()
                ? HandoverStep.waitIn(HandoverPhase.PREPARING, checkpoints, FOR_PREPARATION)
                : HandoverStep.waitIn(HandoverPhase.STARTING, checkpoints, FOR_STANDBYS);
    }

    private HandoverStep finishForced(Instant noticed, Instant go) {
        boolean fresh = allCover(go);
        List<LeaverView> going =
                select(
                        group,
                        move -> move.exit().isForced() || (fresh && move.preparedSince() != null));
        if (forced.stream().anyMatch(move -> move.usage().mayHoldShuffleData())) {
            return HandoverStep.cutOver(
                    going, Outcome.LOST_SHUFFLE_DATA, "shuffle data that may be needed is lost");
        }
        List<LeaverView> cold = select(forced, move -> move.warmSince() == null);
        if (!cold.isEmpty()) {
            return HandoverStep.cutOver(going, Outcome.NO_STANDBY, whyNoStandby(cold.get(0)));
        }
        for (Map.Entry<String, JobState> job : jobs.entrySet()) {
            String id = job.getKey();
            if (!isCovered(id, go)
                    && (!log(id).covers(noticed)
                            || log(id).isFailing()
                            || !activity(id).allowsCutover())) {
                return HandoverStep.cutOver(
                        going, Outcome.NO_CHECKPOINT, whyNoCheckpoint(id, job.getValue()));
            }
        }
        String detail =
                !fresh
                        ? "there was time for the first checkpoint only"
                        : activities.containsValue(Activity.AWAITING_RESTART)
                                ? "it shares a restart that was due anyway"
                                : CLEAN;
        if (allSince(forced, LeaverView::preparedSince).isEmpty()) {
            detail += ", but a successor was still fetching or warming up";
        }
        return HandoverStep.cutOver(going, Outcome.COMPLETED, detail);
    }

    private String whyNoStandby(LeaverView move) {
        if (isUnfit(move)) {
            return "its jobs are in trouble, and may need a sidecar that has stopped";
        }
        if (move.exit().cause() == Exit.Cause.STOPPED) {
            return "a stop with no deletion leaves no time for a standby";
        }
        Blockage blockage = move.blockage();
        return blockage == null ? "no standby started in time" : blockage.cause().explanation();
    }

    private String whyNoCheckpoint(String job, JobState state) {
        if (activity(job) != Activity.UNDISTURBED) {
            return "job " + job + " was still " + activity(job).explanation();
        }
        if (!state.takesCheckpoints()) {
            return "job " + job + " takes no checkpoints";
        }
        String error = log(job).error();
        return "the checkpoint of job "
                + job
                + (error.isEmpty() ? " was too slow" : " failed: " + error);
    }

    /** From when the forced leavers have nothing more to wait for. It may be in the future. */
    private Optional<Instant> readySince() {
        return allSince(withWave(), CutoverTiming::settledSince)
                .or(
                        () ->
                                allSince(forced, CutoverTiming::settledSince)
                                        .map(at -> at.plus(WAVE_PATIENCE)));
    }

    private List<LeaverView> withWave() {
        return select(
                group, move -> move.exit().isForced() || move.exit().cause() == Exit.Cause.WAVE);
    }

    /** From when waiting longer gains this worker nothing. */
    private static @Nullable Instant settledSince(LeaverView move) {
        if (move.exit().cause() == Exit.Cause.STOPPED) {
            return move.exit().since().plus(DELETION_PATIENCE);
        }
        if (isLeftToFinish(move)) {
            return null;
        }
        Blockage blockage = move.blockage();
        return blockage == null ? move.preparedSince() : blockage.since().plus(BLOCKAGE_PATIENCE);
    }

    private static boolean isLeftToFinish(LeaverView move) {
        return move.usage().mayFinish() && move.exit().cause() != Exit.Cause.STOPPED;
    }

    /** The time to keep for the last checkpoint: twice the first, within half of the window. */
    private Duration checkpointBudget(Duration window) {
        if (window.isNegative() || jobs.values().stream().noneMatch(JobState::takesCheckpoints)) {
            return Duration.ZERO;
        }
        Duration budget = Duration.ZERO;
        for (String job : jobs.keySet()) {
            budget = Collections.max(List.of(budget, timeFor(log(job))));
        }
        return Collections.min(List.of(budget, window.dividedBy(2)));
    }

    private static Duration timeFor(CheckpointLog log) {
        return Collections.max(List.of(LEAST_CHECKPOINT_BUDGET, log.took().multipliedBy(2)));
    }

    private Set<String> due(Predicate<CheckpointLog> wanted) {
        return jobsWhere(wanted.and(log -> !log.running() && !rests(log)));
    }

    private boolean rests(CheckpointLog log) {
        return log.rests(
                now,
                URGENT_RETRY.multipliedBy(Math.min(log.failuresInARow(), MOST_URGENT_RETRIES)));
    }

    /** Among the jobs that could take a checkpoint now. */
    private Set<String> jobsWhere(Predicate<CheckpointLog> test) {
        Set<String> found = new TreeSet<>();
        jobs.forEach(
                (job, state) -> {
                    if (state.takesCheckpoints()
                            && activity(job) == Activity.UNDISTURBED
                            && test.test(log(job))) {
                        found.add(job);
                    }
                });
        return found;
    }

    private boolean allCover(Instant moment) {
        return jobs.keySet().stream().allMatch(job -> isCovered(job, moment));
    }

    private boolean isCovered(String job, Instant moment) {
        return activity(job) == Activity.AWAITING_RESTART || log(job).covers(moment);
    }

    private Activity activity(String job) {
        return activities.getOrDefault(job, Activity.UNDISTURBED);
    }

    private CheckpointLog log(String job) {
        return logs.getOrDefault(job, CheckpointLog.EMPTY);
    }

    /** The latest of the moments and of the moves' starts. Empty if a move has no such moment. */
    private static Optional<Instant> allSince(
            List<LeaverView> moves, Function<LeaverView, @Nullable Instant> momentOf) {
        List<Instant> moments = new ArrayList<>();
        for (LeaverView move : moves) {
            Instant moment = momentOf.apply(move);
            if (moment == null) {
                return Optional.empty();
            }
            moments.add(moment);
            moments.add(move.exit().since());
        }
        return Optional.of(Collections.max(moments));
    }

    private static List<LeaverView> select(List<LeaverView> moves, Predicate<LeaverView> test) {
        return moves.stream().filter(test).collect(toList());
    }
}

package dev.flinkpool.plan;

import static java.util.stream.Collectors.toList;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * Decides when workers that share jobs are cut over. An evicted worker goes by its deadline at the
 * latest. Any other goes only with a warm standby and a fresh checkpoint of each of its jobs.
 */
public final class HandoverPlanner {
    /** How long an evicted worker with a warm standby waits for the rest of its wave. */
    private static final Duration WAVE_PATIENCE = Duration.ofMinutes(1);

    private static final Duration LEAST_CHECKPOINT_BUDGET = Duration.ofSeconds(5);
    private static final Duration URGENT_RETRY = Duration.ofSeconds(1);
    private static final Duration CALM_RETRY = Duration.ofSeconds(15);
    private static final String FOR_STANDBYS = "the standbys have started";
    private static final String FOR_CHECKPOINT = "a checkpoint completes";
    private static final String CLEAN = "all was ready and the checkpoint fresh";

    private final List<Move> group;
    private final List<Move> evicted;
    private final Map<String, JobState> jobs = new TreeMap<>();
    private final Map<String, CheckpointLog> logs;
    private final Instant now;

    private HandoverPlanner(List<Move> group, Map<String, CheckpointLog> logs, Instant now) {
        this.group = group;
        this.evicted = select(group, move -> move.cause() == Move.Cause.EVICTED);
        this.logs = logs;
        this.now = now;
        group.forEach(move -> jobs.putAll(move.jobs()));
    }

    public static List<HandoverStep> plan(
            List<Move> moves, Map<String, CheckpointLog> logs, Instant now) {
        return groupByJobs(moves).stream()
                .map(group -> new HandoverPlanner(group, logs, now))
                .map(planner -> planner.evicted.isEmpty() ? planner.voluntary() : planner.forced())
                .collect(toList());
    }

    private HandoverStep voluntary() {
        Optional<Instant> warm = allWarmSince(group);
        if (warm.isEmpty()) {
            return HandoverStep.waitFor(group, Set.of(), FOR_STANDBYS);
        }
        if (allCover(warm.get())) {
            return HandoverStep.finish(group, group, Reason.HANDOVER_COMPLETED, CLEAN);
        }
        return HandoverStep.waitFor(
                group,
                jobsWhere(log -> !log.covers(warm.get()) && log.mayStart(now, CALM_RETRY)),
                FOR_CHECKPOINT);
    }

    private HandoverStep forced() {
        Instant noticed = Collections.min(evicted.stream().map(Move::since).collect(toList()));
        Instant deadline =
                Collections.min(
                        evicted.stream()
                                .map(move -> Objects.requireNonNull(move.deadline()))
                                .collect(toList()));
        Instant lastCall = deadline.minus(checkpointBudget(Duration.between(noticed, deadline)));
        Instant go = readySince().filter(lastCall::isAfter).orElse(lastCall);
        if (now.isBefore(go)) {
            // A spot machine may vanish at any moment, so checkpoint at first notice too.
            return awaitCheckpoints(
                    log -> !log.covers(noticed) && !log.keptFailingSince(noticed), FOR_STANDBYS);
        }
        Predicate<CheckpointLog> worthWaiting =
                log ->
                        !log.covers(go)
                                && !log.keptFailingSince(go)
                                && (log.running() || now.plus(log.took()).isBefore(deadline));
        if (now.isBefore(deadline) && !jobsWhere(worthWaiting).isEmpty()) {
            return awaitCheckpoints(worthWaiting, FOR_CHECKPOINT);
        }
        return finishForced(noticed, go);
    }

    private HandoverStep finishForced(Instant noticed, Instant go) {
        boolean fresh = allCover(go);
        List<Move> going =
                select(
                        group,
                        move ->
                                move.cause() == Move.Cause.EVICTED
                                        || (fresh && move.warmSince() != null));
        if (allWarmSince(evicted).isEmpty()) {
            return HandoverStep.finish(
                    group, going, Reason.HANDOVER_NO_STANDBY, "no standby started in time");
        }
        for (Map.Entry<String, JobState> job : jobs.entrySet()) {
            CheckpointLog log = log(job.getKey());
            if (!log.covers(noticed) || log.keptFailingSince(go)) {
                return HandoverStep.finish(
                        group,
                        going,
                        Reason.HANDOVER_NO_CHECKPOINT,
                        whyNoCheckpoint(job.getKey(), job.getValue()));
            }
        }
        String detail = fresh ? CLEAN : "there was time for the first checkpoint only";
        return HandoverStep.finish(group, going, Reason.HANDOVER_COMPLETED, detail);
    }

    private String whyNoCheckpoint(String job, JobState state) {
        if (!state.takesCheckpoints()) {
            return "job " + job + " takes no checkpoints";
        }
        String error = log(job).error();
        return "the checkpoint of job "
                + job
                + (error.isEmpty() ? " was too slow" : " failed: " + error);
    }

    /** From when the evicted workers need wait no longer for standbys. It may be in the future. */
    private Optional<Instant> readySince() {
        Optional<Instant> withWave =
                allWarmSince(
                        select(
                                group,
                                move ->
                                        move.cause() == Move.Cause.EVICTED
                                                || move.cause() == Move.Cause.WAVE));
        return withWave.or(() -> allWarmSince(evicted).map(warm -> warm.plus(WAVE_PATIENCE)));
    }

    /** The time to keep for the last checkpoint: twice the first, within half of the window. */
    private Duration checkpointBudget(Duration window) {
        Duration budget = LEAST_CHECKPOINT_BUDGET;
        for (String job : jobs.keySet()) {
            budget = Collections.max(List.of(budget, log(job).took().multipliedBy(2)));
        }
        return window.isNegative()
                ? Duration.ZERO
                : Collections.min(List.of(budget, window.dividedBy(2)));
    }

    private HandoverStep awaitCheckpoints(Predicate<CheckpointLog> wanted, String what) {
        return HandoverStep.waitFor(
                group, jobsWhere(wanted.and(log -> log.mayStart(now, URGENT_RETRY))), what);
    }

    private Set<String> jobsWhere(Predicate<CheckpointLog> test) {
        Set<String> found = new TreeSet<>();
        jobs.forEach(
                (job, state) -> {
                    if (state.takesCheckpoints() && test.test(log(job))) {
                        found.add(job);
                    }
                });
        return found;
    }

    private boolean allCover(Instant moment) {
        return jobs.keySet().stream().allMatch(job -> log(job).covers(moment));
    }

    private CheckpointLog log(String job) {
        return logs.getOrDefault(job, CheckpointLog.EMPTY);
    }

    private static Optional<Instant> allWarmSince(List<Move> moves) {
        List<Instant> moments = new ArrayList<>();
        for (Move move : moves) {
            Instant warm = move.warmSince();
            if (warm == null) {
                return Optional.empty();
            }
            moments.add(warm);
            moments.add(move.since());
        }
        return Optional.of(Collections.max(moments));
    }

    /** Workers move together when they share a job, directly or through other workers. */
    private static List<List<Move>> groupByJobs(List<Move> moves) {
        List<List<Move>> groups = new ArrayList<>();
        List<Move> rest = new ArrayList<>(moves);
        while (!rest.isEmpty()) {
            List<Move> group = new ArrayList<>(List.of(rest.remove(0)));
            Set<String> shared = new HashSet<>(group.get(0).jobs().keySet());
            for (boolean grew = true; grew; ) {
                grew = false;
                for (Iterator<Move> others = rest.iterator(); others.hasNext(); ) {
                    Move other = others.next();
                    if (!Collections.disjoint(shared, other.jobs().keySet())) {
                        grew |= shared.addAll(other.jobs().keySet());
                        group.add(other);
                        others.remove();
                    }
                }
            }
            groups.add(group);
        }
        return groups;
    }

    private static List<Move> select(List<Move> moves, Predicate<Move> test) {
        return moves.stream().filter(test).collect(toList());
    }
}

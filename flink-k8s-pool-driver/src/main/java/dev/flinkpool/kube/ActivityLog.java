package dev.flinkpool.kube;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.flinkpool.engine.Observer;
import dev.flinkpool.plan.MoveReport;
import dev.flinkpool.plan.Occupancy;
import dev.flinkpool.plan.Outcome;
import dev.flinkpool.plan.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.flink.kubernetes.pool.LeaderTransfer;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.core.JsonProcessingException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The part of the status that says what runs and what has moved. It passes from leader to leader.
 */
public final class ActivityLog implements Observer {
    public static final String LEADER = "leader";
    public static final String JOBS = "jobs";
    public static final String SLOTS = "slots";
    public static final String SLOTS_IN_USE = "slotsInUse";
    static final String MOVES = "moves";
    static final int MOST_JOBS = 100;

    private static final Logger LOG = LoggerFactory.getLogger(ActivityLog.class);
    private static final int MOST_ENDED = 10;
    private static final int MOST_UNDER_WAY = 20;

    /** They cost a job nothing, and would push out those that did. */
    private static final Set<String> UNEVENTFUL =
            Set.of(Outcome.IDLE.label(), Outcome.CALLED_OFF.label());

    private final Runnable writeNow;

    /** Those that have ended are in that order. */
    private final Map<String, StoredMove> moves = new LinkedHashMap<>();

    private Map<String, String> earlier = Map.of();
    private long term;
    private String leader = "";
    private @Nullable Occupancy occupancy;

    ActivityLog(Runnable writeNow) {
        this.writeNow = writeNow;
    }

    /** Flink's state of each job in this status, by id. */
    public static Map<String, String> jobsIn(Map<String, String> status) {
        Map<String, String> jobs = new TreeMap<>();
        status.getOrDefault(JOBS, "")
                .lines()
                .forEach(
                        line ->
                                jobs.put(
                                        StringUtils.substringBefore(line, "="),
                                        StringUtils.substringAfter(line, "=")));
        return jobs;
    }

    synchronized void inherit(Map<String, String> status, long ownTerm) {
        earlier = status;
        term = ownTerm;
        try {
            StoredMove.allIn(status).forEach(move -> moves.put(move.id, move));
        } catch (JsonProcessingException e) {
            LOG.warn("The status has lost its earlier moves, since that entry is damaged.", e);
        }
    }

    /** Ends what the last leader left under way, and returns its own move if it has moved. */
    public synchronized Optional<LeaderTransfer> lead(JobManagerPods pods) {
        leader = pods.ownName();
        String last = earlier.getOrDefault(LEADER, "");
        Optional<LeaderTransfer> own =
                moves.values().stream()
                        .filter(move -> !move.hasEnded() && move.movesTheJobManager())
                        .findAny()
                        .map(ActivityLog::resume)
                        .or(
                                () ->
                                        Optional.of(last)
                                                .filter(
                                                        name ->
                                                                !name.isEmpty()
                                                                        && pods.hasLeft(name)
                                                                        && !jobsIn(earlier)
                                                                                .isEmpty())
                                                .map(this::lost));
        for (StoredMove move : List.copyOf(moves.values())) {
            if (!move.hasEnded()) {
                move.judge(Verdict.of(Outcome.INTERRUPTED, "its JobManager stopped leading"));
                move.end();
                file(move);
            }
        }
        return own;
    }

    private static LeaderTransfer resume(StoredMove move) {
        Instant cutAt = StoredMove.time(move.cutAt).orElse(Instant.now());
        Optional<Outcome> verdict =
                Stream.of(Outcome.values())
                        .filter(one -> one.label().equals(move.outcome))
                        .findAny();
        LeaderTransfer transfer =
                new LeaderTransfer(
                        move.id,
                        verdict.orElse(Outcome.ENDED_EARLY).name(),
                        verdict.isPresent()
                                ? String.valueOf(move.detail)
                                : "it ended while it was held until "
                                        + move.waitsFor
                                        + ", and is timed from the next leader's start",
                        Duration.between(StoredMove.time(move.since).orElse(cutAt), cutAt),
                        cutAt);
        transfer.jobs.addAll(move.jobs);
        return transfer;
    }

    private LeaderTransfer lost(String pod) {
        LeaderTransfer transfer =
                new LeaderTransfer(
                        term + ".0",
                        Outcome.ENDED_EARLY.name(),
                        "pod "
                                + pod
                                + " went with no hold, and is timed from the next leader's start",
                        Duration.ZERO,
                        Instant.now());
        transfer.jobs.addAll(jobsIn(earlier).keySet());
        return transfer;
    }

    @Override
    public synchronized void moved(MoveReport report) {
        StoredMove move = moves.computeIfAbsent(report.id(), first -> new StoredMove());
        move.update(report);
        if (move.hasEnded()) {
            file(move);
        } else if (move.movesTheJobManager()) {
            // Its process may not last until the next write is due.
            writeNow.run();
        }
    }

    private void file(StoredMove ended) {
        moves.remove(ended.id);
        if (!UNEVENTFUL.contains(String.valueOf(ended.outcome))) {
            moves.put(ended.id, ended);
        }
        List<String> all =
                moves.values().stream()
                        .filter(StoredMove::hasEnded)
                        .map(move -> move.id)
                        .collect(toList());
        all.subList(0, Math.max(0, all.size() - MOST_ENDED)).forEach(moves::remove);
    }

    @Override
    public synchronized void fetchedAhead(String job, long moreBytes) {
        latestOf(job, move -> !move.hasEnded())
                .ifPresent(move -> move.bytesFetchedAhead += moreBytes);
    }

    @Override
    public synchronized void restored(
            String job, long shareBytes, @Nullable Long downloadedBytes, boolean cold) {
        Optional<StoredMove> last = latestOf(job, move -> move.cutAt != null);
        // An eviction and a rescale may have shared the restart.
        for (StoredMove move : moves.values()) {
            if (last.isPresent() && move.jobs.contains(job) && sharesRestart(move, last.get())) {
                move.shareBytes += shareBytes;
                move.cold |= cold;
                if (downloadedBytes != null) {
                    move.bytesFetchedAfter =
                            Objects.requireNonNullElse(move.bytesFetchedAfter, 0L)
                                    + downloadedBytes;
                }
            }
        }
    }

    private static boolean sharesRestart(StoredMove one, StoredMove last) {
        Instant lastCut = StoredMove.time(last.cutAt).orElse(Instant.MAX);
        return one.equals(last)
                || StoredMove.time(one.cutAt)
                        .filter(
                                cut ->
                                        cut.plusMillis(
                                                        Objects.requireNonNullElse(
                                                                one.pauseMillis, 0L))
                                                .isAfter(lastCut))
                        .isPresent();
    }

    private Optional<StoredMove> latestOf(String job, Predicate<StoredMove> test) {
        return moves.values().stream()
                .filter(test.and(move -> move.jobs.contains(job)))
                .max(Comparator.comparing(move -> StoredMove.time(move.cutAt).orElse(Instant.MIN)));
    }

    @Override
    public synchronized void occupancy(Occupancy latest) {
        occupancy = latest;
    }

    synchronized Map<String, String> entries() {
        Map<String, String> entries = new HashMap<>();
        entries.put(LEADER, leader);
        if (!moves.isEmpty()) {
            Stream<StoredMove> underWay =
                    moves.values().stream()
                            .filter(move -> !move.hasEnded())
                            .sorted(Comparator.comparing(move -> !move.movesTheJobManager()))
                            .limit(MOST_UNDER_WAY);
            entries.put(
                    MOVES,
                    Stream.concat(moves.values().stream().filter(StoredMove::hasEnded), underWay)
                            .map(move -> move.json().toString())
                            .collect(joining(",\n ", "[", "]\n")));
        }
        if (occupancy != null) {
            entries.put(
                    JOBS,
                    occupancy.jobs().entrySet().stream()
                            .map(job -> job.getKey() + "=" + job.getValue())
                            .sorted()
                            .limit(MOST_JOBS)
                            .collect(joining("\n")));
            entries.put(SLOTS, String.valueOf(occupancy.slots()));
            entries.put(SLOTS_IN_USE, String.valueOf(occupancy.slotsInUse()));
        }
        return entries;
    }
}

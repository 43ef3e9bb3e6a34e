package dev.flinkpool.engine;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.flinkpool.plan.Exit;
import dev.flinkpool.plan.HandoverPhase;
import dev.flinkpool.plan.JobMove;
import dev.flinkpool.plan.MoveReport;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Outcome;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Successor;
import dev.flinkpool.plan.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Leavers that go in one restart of their jobs. They may join or drop out until the cutover. It
 * only takes the steps that {@link HandoverPhase} allows, and so ends once, with one outcome.
 */
final class Handover {
    final String id;
    final Instant openedAt;

    /** The jobs that have been seen to run again. */
    final Set<String> resumed = new HashSet<>();

    private final Set<Leaver> leavers;
    private final Duration timeout;
    private final Exit origin;
    private HandoverPhase phase = HandoverPhase.STARTING;
    private @Nullable Instant checkpointingSince;
    private @Nullable Cutover cutover;

    /** The next leader goes on with it, so this one reports no outcome. */
    boolean passedOn;

    /** What it has last waited for before the cutover. */
    String waitsFor = "";

    @Nullable MoveReport reported;

    Handover(String id, Collection<? extends Leaver> leavers, Instant openedAt, Duration timeout) {
        this.id = id;
        this.leavers = new LinkedHashSet<>(leavers);
        this.openedAt = openedAt;
        this.timeout = timeout;
        this.origin = leavers.iterator().next().exit();
    }

    HandoverPhase phase() {
        return phase;
    }

    /** A copy. The JobManager comes first. */
    List<Leaver> leavers() {
        return leavers.stream()
                .sorted(Comparator.comparing(leaver -> !leaver.id().equals(PodId.JOB_MANAGER)))
                .collect(toList());
    }

    List<TaskManagerLeaver> taskManagers() {
        return ofType(TaskManagerLeaver.class).collect(toList());
    }

    Optional<JobManagerLeaver> jobManager() {
        return ofType(JobManagerLeaver.class).findAny();
    }

    boolean isInherited() {
        return ofType(FormerLeaver.class).findAny().isPresent();
    }

    boolean has(Leaver leaver) {
        return leavers.contains(leaver);
    }

    Set<String> jobs() {
        Set<String> jobs = new TreeSet<>();
        leavers.forEach(leaver -> jobs.addAll(leaver.jobs()));
        return jobs;
    }

    /** One for each of its jobs. */
    List<JobMove> moves() {
        Map<String, Map<PodId, Successor>> byJob = new TreeMap<>();
        for (Leaver leaver : leavers) {
            leaver.jobs()
                    .forEach(
                            job ->
                                    byJob.computeIfAbsent(job, first -> new LinkedHashMap<>())
                                            .put(leaver.id(), leaver.successor()));
        }
        List<JobMove> moves = new ArrayList<>();
        byJob.forEach((job, successors) -> moves.add(JobMove.of(job, successors, cutAt())));
        return moves;
    }

    /** When the leavers must have gone, and after that, when the jobs must run again. */
    Instant deadline() {
        Instant cutAt = cutAt();
        return cutAt != null
                ? cutAt.plus(timeout)
                : leavers.stream()
                        .map(leaver -> leaver.exit().deadline())
                        .filter(Objects::nonNull)
                        .min(Instant::compareTo)
                        .orElse(openedAt.plus(timeout));
    }

    Cutover cutover() {
        return Objects.requireNonNull(cutover);
    }

    void add(Collection<? extends Leaver> more) {
        leavers.addAll(more);
    }

    void drop(Collection<? extends Leaver> gone) {
        gone.forEach(leavers::remove);
        // The rest may have waited long for these.
        checkpointingSince = null;
    }

    /** The last checkpoint counts only if it was asked for from then on. */
    Instant freshFrom(Instant now) {
        return Objects.requireNonNullElse(checkpointingSince, now);
    }

    void waitIn(HandoverPhase next, Instant now) {
        enter(next);
        checkpointingSince = next == HandoverPhase.CHECKPOINTING ? freshFrom(now) : null;
    }

    void enter(HandoverPhase next) {
        if (next != phase && !phase.next().contains(next)) {
            throw new IllegalStateException("Handover " + id + ": " + phase + " to " + next);
        }
        phase = next;
    }

    /** Its leavers go, or have gone by themselves. */
    void cut(HandoverPhase next, Verdict verdict, Instant now) {
        List<Instant> starts = new ArrayList<>(List.of(now));
        leavers.forEach(leaver -> starts.add(leaver.exit().since()));
        enter(next);
        cutover = new Cutover(now, Duration.between(Collections.min(starts), now), verdict);
    }

    /** The report of this outcome. */
    Notice report(Verdict verdict) {
        Outcome outcome = verdict.outcome();
        if (outcome.phase() == HandoverPhase.ABORTED) {
            return notice(outcome.reason(), "Giving up on " + names() + ": " + verdict.detail());
        }
        if (outcome == Outcome.IDLE && !taskManagers().isEmpty()) {
            return notice(outcome.reason(), verdict.detail());
        }
        String text =
                String.format(
                        outcome == Outcome.COMPLETED || outcome == Outcome.IDLE
                                ? "Handed over %s after %d ms: %s"
                                : "Lost %s after %d ms, with no clean handover: %s",
                        names(),
                        cutover().took.toMillis(),
                        verdict.detail());
        return notice(outcome.reason(), text).timed(cutover().took, verdict.pause());
    }

    /**
     * @param outcome null until it has ended
     */
    MoveReport standing(@Nullable Verdict outcome) {
        return MoveReport.builder()
                .id(id)
                .what(names())
                .why(origin.cause().explanation())
                .since(cutover == null ? origin.since() : cutover.at.minus(cutover.took))
                .jobs(jobs())
                .phase(phase)
                .waitsFor(
                        phase.isBeforeCutover()
                                ? waitsFor
                                : phase == HandoverPhase.RESUMING
                                        ? "its jobs run again"
                                        : "the old pods have stopped")
                .deadline(outcome == null ? deadline() : openedAt)
                .cutAt(cutover == null ? null : cutover.at)
                .verdict(outcome == null && cutover != null ? cutover.verdict : outcome)
                .build();
    }

    /** A report that names this handover. The text has no full stop. */
    Notice notice(Reason reason, String text) {
        return notice(leavers().get(0), reason, text);
    }

    Notice notice(Leaver subject, Reason reason, String text) {
        return Notice.of(reason, text + " (handover " + id + ").")
                .about(
                        subject instanceof TaskManagerLeaver
                                ? ((TaskManagerLeaver) subject).worker.pod()
                                : null);
    }

    String names() {
        return leavers().stream().map(leaver -> leaver.id().name()).collect(joining(", "));
    }

    /** By this JobManager's clock, which the last leader's may be ahead of. */
    private @Nullable Instant cutAt() {
        return cutover == null ? null : isInherited() ? openedAt : cutover.at;
    }

    private <T> Stream<T> ofType(Class<T> type) {
        return leavers.stream().filter(type::isInstance).map(type::cast);
    }

    /** What was known when the leavers went. */
    static final class Cutover {
        final Instant at;
        final Duration took;
        final Verdict verdict;

        private Cutover(Instant at, Duration took, Verdict verdict) {
            this.at = at;
            this.took = took;
            this.verdict = verdict;
        }
    }
}

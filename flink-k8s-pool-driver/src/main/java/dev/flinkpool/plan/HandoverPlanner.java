package dev.flinkpool.plan;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Decides a handover's members, steps and outcome. Tests override a rule to show its need. */
public class HandoverPlanner {
    /** Workers move together when they share a job, directly or through other workers. */
    public static <T> List<List<T>> linkedByJobs(
            Collection<T> items, Function<T, Set<String>> jobsOf) {
        List<List<T>> groups = new ArrayList<>();
        List<T> rest = new ArrayList<>(items);
        while (!rest.isEmpty()) {
            List<T> group = new ArrayList<>(List.of(rest.remove(0)));
            Set<String> shared = new HashSet<>(jobsOf.apply(group.get(0)));
            for (boolean grew = true; grew; ) {
                grew = false;
                for (Iterator<T> others = rest.iterator(); others.hasNext(); ) {
                    T other = others.next();
                    Set<String> jobs = jobsOf.apply(other);
                    if (!Collections.disjoint(shared, jobs)) {
                        grew |= shared.addAll(jobs);
                        group.add(other);
                        others.remove();
                    }
                }
            }
            groups.add(group);
        }
        return groups;
    }

    /**
     * The next step while the leavers still work.
     *
     * @param deadline that of the first leaver to be forced out, or else when to stop waiting
     * @param freshFrom the last checkpoint must not be older than this
     */
    public HandoverStep next(
            List<LeaverView> moves,
            Map<String, CheckpointLog> logs,
            Instant deadline,
            Instant freshFrom,
            Instant now) {
        return new CutoverTiming(moves, logs, deadline, freshFrom, now).next();
    }

    /**
     * The outcome once the leavers are gone. Empty while a job may yet run again.
     *
     * @param cutover what was known when they went
     */
    public Optional<Verdict> conclude(
            Verdict cutover,
            Map<String, Recovery> jobs,
            Instant cutAt,
            Instant deadline,
            Instant now) {
        Optional<String> failed = jobThatIs(Recovery.Kind.FAILED, jobs);
        if (failed.isPresent()) {
            String sequel = "job " + failed.get() + " then failed for good";
            return Optional.of(cutover.then(Outcome.JOB_FAILED, sequel, null));
        }
        Optional<String> pending = jobThatIs(Recovery.Kind.PENDING, jobs);
        if (pending.isPresent()) {
            if (now.isBefore(deadline)) {
                return Optional.empty();
            }
            Duration waited = Duration.between(cutAt, now);
            String sequel =
                    "job " + pending.get() + " is not running after " + waited.toSeconds() + " s";
            boolean clean = cutover.outcome() == Outcome.COMPLETED;
            return Optional.of(
                    cutover.then(clean ? Outcome.NOT_RESUMED : cutover.outcome(), sequel, waited));
        }
        Optional<Recovery> last =
                jobs.values().stream()
                        .filter(job -> job.kind() == Recovery.Kind.RUNNING)
                        .max(
                                Comparator.comparing(
                                        job -> Objects.requireNonNull(job.runningSince())));
        if (last.isPresent()) {
            return Optional.of(cutover.resumed(cutAt, last.get()));
        }
        return Optional.of(
                jobThatIs(Recovery.Kind.ENDED, jobs)
                        .map(
                                job ->
                                        cutover.then(
                                                cutover.outcome(),
                                                "job " + job + " has ended",
                                                null))
                        .orElse(cutover));
    }

    private static Optional<String> jobThatIs(Recovery.Kind kind, Map<String, Recovery> jobs) {
        return jobs.keySet().stream()
                .filter(job -> Objects.requireNonNull(jobs.get(job)).kind() == kind)
                .findFirst();
    }
}

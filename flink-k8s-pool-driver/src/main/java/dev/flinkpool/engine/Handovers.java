package dev.flinkpool.engine;

import static java.util.stream.Collectors.partitioningBy;
import static java.util.stream.Collectors.toList;

import dev.flinkpool.plan.HandoverPhase;
import dev.flinkpool.plan.HandoverPlanner;
import dev.flinkpool.plan.JobMove;
import dev.flinkpool.plan.Outcome;
import dev.flinkpool.plan.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The open handovers, and who is in which. One leaves this list only with its outcome reported. */
final class Handovers {
    /** Long enough for Flink to ask for a replacement that it still wants. */
    private static final Duration SPARE_TIME = Duration.ofSeconds(10);

    private final Context context;
    private final List<Handover> open = new ArrayList<>();
    private final Map<Worker, TaskManagerLeaver> leaversByWorker = new HashMap<>();
    private int opened;

    Handovers(Context context) {
        this.context = context;
    }

    /** Oldest first. A copy, since telling Flink about one worker may end others. */
    List<Handover> all() {
        return List.copyOf(open);
    }

    List<Handover> beforeCutover() {
        return open.stream().filter(one -> one.phase().isBeforeCutover()).collect(toList());
    }

    List<JobMove> moves() {
        return open.stream().flatMap(one -> one.moves().stream()).collect(toList());
    }

    /** Whether this JobManager has left the lead to the next. */
    boolean arePassedOn() {
        return open.stream().anyMatch(one -> one.passedOn);
    }

    @Nullable TaskManagerLeaver leaverOf(Worker worker) {
        return leaversByWorker.get(worker);
    }

    Handover of(Leaver leaver) {
        return open.stream().filter(one -> one.has(leaver)).findFirst().orElseThrow();
    }

    /**
     * Puts new leavers into the handover of their jobs, and makes one of any that share a job.
     *
     * @param leaderDue the JobManager's deadline. A leaver that is due sooner cannot wait for the
     *     next leader
     */
    void regroup(List<Leaver> fresh, Instant leaderDue) {
        Predicate<Leaver> dueSooner =
                leaver ->
                        Objects.requireNonNullElse(leaver.exit().deadline(), Instant.MAX)
                                .isBefore(leaderDue);
        List<Party> parties = new ArrayList<>();
        List<Leaver> loose = new ArrayList<>(fresh);
        for (Handover handover : beforeCutover()) {
            if (handover.jobManager().isPresent()
                    && handover.leavers().stream().anyMatch(dueSooner)) {
                List<Leaver> early =
                        handover.leavers().stream().filter(dueSooner).collect(toList());
                handover.drop(early);
                loose.addAll(early);
            }
            parties.add(new Party(handover, handover.leavers()));
        }
        loose.forEach(leaver -> parties.add(new Party(null, List.of(leaver))));
        parties.stream()
                .collect(partitioningBy(party -> party.leavers.stream().anyMatch(dueSooner)))
                .values()
                .forEach(
                        alike ->
                                HandoverPlanner.linkedByJobs(alike, party -> party.jobs)
                                        .forEach(this::merge));
    }

    private void merge(List<Party> group) {
        Party first = group.get(0);
        Handover host = first.handover == null ? open(first.leavers) : first.handover;
        for (Party guest : group.subList(1, group.size())) {
            if (guest.handover != null) {
                end(
                        guest.handover,
                        Verdict.of(
                                Outcome.CALLED_OFF, "it goes on as part of handover " + host.id));
            }
            host.add(guest.leavers);
        }
        index(host);
    }

    Handover open(List<? extends Leaver> leavers) {
        return open(context.epoch + "." + ++opened, leavers);
    }

    Handover open(String id, List<? extends Leaver> leavers) {
        Handover handover =
                new Handover(id, leavers, context.now(), context.settings.handoverTimeout());
        open.add(handover);
        index(handover);
        return handover;
    }

    /** Takes the leaver into a handover of its own, so that the others go on without it. */
    Handover isolate(Leaver leaver) {
        Handover handover = of(leaver);
        if (handover.leavers().size() == 1) {
            return handover;
        }
        handover.drop(List.of(leaver));
        return open(List.of(leaver));
    }

    /** The leaver stays after all, so its standby goes, unless Flink has it already. */
    void callOff(TaskManagerLeaver leaver, String why) {
        Handover handover = of(leaver);
        if (handover.leavers().size() == 1) {
            end(handover, Verdict.of(Outcome.CALLED_OFF, why));
        } else {
            handover.drop(List.of(leaver));
            leaversByWorker.remove(leaver.worker);
        }
        Worker standby = leaver.standby();
        if (standby != null && !standby.isGranted()) {
            context.roster.remove(standby);
        }
    }

    /** The leaver has gone with no cutover, which is a restart of its own. */
    void lose(TaskManagerLeaver leaver, Verdict verdict) {
        if (of(leaver).phase().isBeforeCutover()) {
            isolate(leaver).cut(HandoverPhase.RESUMING, verdict, context.now());
        }
        freeStandby(leaver, of(leaver));
    }

    /** It serves Flink's next request, and is kept for that through any back-off of the job. */
    void freeStandby(TaskManagerLeaver leaver, Handover handover) {
        keepUntil(leaver.standby(), handover.deadline());
    }

    void end(Handover handover, Verdict verdict) {
        open.remove(handover);
        for (TaskManagerLeaver leaver : handover.taskManagers()) {
            leaversByWorker.remove(leaver.worker);
            if (handover.phase() == HandoverPhase.RESUMING) {
                keepUntil(leaver.standby(), context.now().plus(SPARE_TIME));
            }
        }
        handover.enter(verdict.outcome().phase());
        context.observer.notice(handover.report(verdict));
        context.observer.moved(handover.standing(verdict));
    }

    private static void keepUntil(@Nullable Worker standby, Instant until) {
        if (standby != null && !standby.isGranted()) {
            standby.become(new Role.Spare(until));
        }
    }

    private void index(Handover handover) {
        handover.taskManagers().forEach(leaver -> leaversByWorker.put(leaver.worker, leaver));
    }

    /** A handover, or a leaver that has none yet. */
    private static final class Party {
        final @Nullable Handover handover;
        final List<Leaver> leavers;
        final Set<String> jobs = new HashSet<>();

        Party(@Nullable Handover handover, List<Leaver> leavers) {
            this.handover = handover;
            this.leavers = leavers;
            leavers.forEach(leaver -> jobs.addAll(leaver.jobs()));
        }
    }
}

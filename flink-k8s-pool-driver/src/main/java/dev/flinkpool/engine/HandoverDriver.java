package dev.flinkpool.engine;

import static java.util.stream.Collectors.toSet;

import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.HandoverPhase;
import dev.flinkpool.plan.HandoverPlanner;
import dev.flinkpool.plan.HandoverStep;
import dev.flinkpool.plan.JobMove;
import dev.flinkpool.plan.LeaverView;
import dev.flinkpool.plan.MoveReport;
import dev.flinkpool.plan.MoveStatus;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Outcome;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Readiness;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Recovery;
import dev.flinkpool.plan.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/** Takes each handover through its phases, as {@link HandoverPlanner} decides. */
final class HandoverDriver {
    /**
     * Until its master registers with a new leader, a job cannot be told from one that has ended.
     */
    private static final Duration REGISTRATION_TIME = Duration.ofMinutes(1);

    private final Context context;
    private final HandoverPlanner planner;
    private final Handovers handovers;
    private final Checkpoints checkpoints;
    private final Cutovers cutovers;

    HandoverDriver(Context context, Handovers handovers, Checkpoints checkpoints, Marking marking) {
        this.context = context;
        this.planner = context.planners.handover();
        this.handovers = handovers;
        this.checkpoints = checkpoints;
        this.cutovers = new Cutovers(context, handovers, marking);
    }

    void advance() {
        checkpoints.keepOnly(
                handovers.beforeCutover().stream()
                        .flatMap(handover -> handover.jobs().stream())
                        .collect(toSet()));
        for (Handover handover : handovers.all()) {
            if (!handovers.arePassedOn()) {
                context.observer.guard("advance a handover", () -> advance(handover));
            }
        }
    }

    /** This JobManager stops leading, so it will not see the open handovers end. */
    void interrupt() {
        for (Handover handover : handovers.all()) {
            if (handover.phase() == HandoverPhase.RESUMING) {
                awaitJobs(handover);
            }
        }
        Verdict verdict = Verdict.of(Outcome.INTERRUPTED, "this JobManager has stopped leading");
        handovers.all().stream()
                .filter(handover -> !handover.passedOn)
                .forEach(handover -> handovers.end(handover, verdict));
    }

    private void advance(Handover handover) {
        if (handover.phase().isBeforeCutover()) {
            prepare(handover);
        }
        if (handover.phase() == HandoverPhase.CUTTING_OVER && !handover.passedOn) {
            cutovers.awaitLeavers(handover);
        }
        if (handover.phase() == HandoverPhase.RESUMING) {
            awaitJobs(handover);
        }
        if (handovers.all().contains(handover)) {
            MoveReport latest = handover.standing(null);
            if (!latest.equals(handover.reported)) {
                handover.reported = latest;
                context.observer.moved(latest);
            }
        }
    }

    private void prepare(Handover handover) {
        Map<Leaver, LeaverView> views = viewsOf(handover);
        HandoverStep step = plan(handover, views.values());
        if (step.phase() == HandoverPhase.CUTTING_OVER) {
            if (isReserved(handover)) {
                cutOver(handover, step, views);
            }
        } else if (step.phase() == HandoverPhase.ABORTED) {
            timeOut(handover, step.detail());
        } else {
            handover.waitIn(step.phase(), context.now());
            handover.waitsFor =
                    handover.jobManager()
                            .map(leader -> leader.waitsFor(step))
                            .orElse(step.detail());
            step.checkpoint().forEach(checkpoints::take);
            handover.jobManager()
                    .ifPresent(
                            leader ->
                                    announceWait(
                                            handover,
                                            leader,
                                            leader.reports,
                                            leader.waitsFor(step),
                                            ""));
            for (TaskManagerLeaver leaver : handover.taskManagers()) {
                if (Objects.requireNonNull(views.get(leaver)).shouldTakeNoNewTasks()) {
                    leaver.close(handover.deadline());
                }
                announceWait(
                        handover,
                        leaver,
                        leaver.worker.reports,
                        step.detail(),
                        leaver.isClosed() ? "; new tasks go to its standby" : "");
            }
        }
    }

    private Map<Leaver, LeaverView> viewsOf(Handover handover) {
        Map<String, Activity> activities = new TreeMap<>();
        Map<PodId, Readiness> readiness = new HashMap<>();
        for (JobMove move : handover.moves()) {
            MoveStatus status = context.jobs.status(move);
            activities.put(move.job(), status.activity());
            status.readiness()
                    .forEach((leaver, one) -> readiness.merge(leaver, one, Readiness::and));
        }
        Map<Leaver, LeaverView> views = new LinkedHashMap<>();
        handover.leavers()
                .forEach(
                        leaver ->
                                views.put(
                                        leaver,
                                        leaver.view(
                                                activities,
                                                readiness.getOrDefault(
                                                        leaver.id(), Readiness.ALWAYS))));
        return views;
    }

    private HandoverStep plan(Handover handover, Collection<LeaverView> views) {
        Instant now = context.now();
        return planner.next(
                List.copyOf(views),
                checkpoints.logs(),
                handover.deadline(),
                handover.freshFrom(now),
                now);
    }

    /** Whether its jobs have had their last word, or there is no time for that. */
    private boolean isReserved(Handover handover) {
        if (!context.now().isBefore(handover.deadline())
                && handover.leavers().stream().anyMatch(leaver -> leaver.exit().isForced())) {
            return true;
        }
        boolean reserved = true;
        for (String job : handover.jobs()) {
            reserved &= context.jobs.reserve(job);
        }
        return reserved;
    }

    private void cutOver(Handover handover, HandoverStep step, Map<Leaver, LeaverView> views) {
        Set<String> going = step.cutOver().stream().map(LeaverView::worker).collect(toSet());
        views.values().removeIf(view -> !going.contains(view.worker()));
        HandoverStep last = step;
        if (handover.jobManager().isPresent()) {
            // A TaskManager whose standby is not ready stays held, for the next leader.
            views.entrySet()
                    .removeIf(
                            view ->
                                    view.getKey() instanceof TaskManagerLeaver
                                            && view.getValue().preparedSince() == null);
            HandoverStep withoutTheHeld = plan(handover, views.values());
            last = withoutTheHeld.outcome() == null ? step : withoutTheHeld;
        }
        Verdict verdict = Verdict.of(Objects.requireNonNull(last.outcome()), last.detail());
        cutovers.begin(
                handover,
                views.keySet(),
                handover.jobManager().flatMap(JobManagerLeaver::verdict).orElse(verdict));
    }

    private void announceWait(
            Handover handover, Leaver leaver, Reports said, String what, String more) {
        Instant deadline = leaver.exit().deadline();
        String left =
                deadline == null
                        ? ""
                        : " (" + Duration.between(context.now(), deadline).toSeconds() + " s left)";
        Notice notice =
                handover.notice(
                        leaver,
                        Reason.HANDOVER_WAITING,
                        "Holding " + leaver.id().name() + " until " + what + left + more);
        if (said.add(notice, what + more)) {
            context.observer.notice(notice);
        }
    }

    /** The next try keeps the standbys: an autoscaler may be starting machines for them. */
    private void timeOut(Handover handover, String what) {
        String why =
                String.format(
                        "nobody has moved after %d s of waiting until %s. The jobs run on, and another handover tries again",
                        context.settings.handoverTimeout().toSeconds(), what);
        handovers.end(handover, Verdict.of(Outcome.TIMED_OUT, why));
        handovers.open(handover.leavers());
    }

    private void awaitJobs(Handover handover) {
        boolean mayRegister =
                handover.isInherited()
                        && context.now().isBefore(handover.openedAt.plus(REGISTRATION_TIME));
        Map<String, Recovery> jobs = new TreeMap<>();
        for (JobMove move : handover.moves()) {
            Recovery recovery = context.jobs.status(move).recovery();
            if (recovery.kind() == Recovery.Kind.RUNNING && handover.resumed.add(move.job())) {
                context.jobs.resumed(move.job());
            }
            jobs.put(
                    move.job(),
                    mayRegister && recovery.equals(Recovery.ENDED) ? Recovery.PENDING : recovery);
        }
        Handover.Cutover cutover = handover.cutover();
        planner.conclude(cutover.verdict, jobs, cutover.at, handover.deadline(), context.now())
                .ifPresent(verdict -> handovers.end(handover, verdict));
    }
}

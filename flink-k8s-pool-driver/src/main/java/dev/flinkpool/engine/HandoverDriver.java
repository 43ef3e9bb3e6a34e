package dev.flinkpool.engine;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import dev.flinkpool.plan.Exit;
import dev.flinkpool.plan.HandoverPhase;
import dev.flinkpool.plan.HandoverPlanner;
import dev.flinkpool.plan.HandoverStep;
import dev.flinkpool.plan.Move;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Outcome;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Recovery;
import dev.flinkpool.plan.Usage;
import dev.flinkpool.plan.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/** Takes each handover through its phases, as {@link HandoverPlanner} decides. */
final class HandoverDriver {
    private final Context context;
    private final Roster roster;
    private final HandoverPlanner planner;
    private final Handovers handovers;
    private final Checkpoints checkpoints;
    private final Marking marking;

    HandoverDriver(Context context, Handovers handovers, Checkpoints checkpoints, Marking marking) {
        this.context = context;
        this.roster = context.roster;
        this.planner = context.planners.handover();
        this.handovers = handovers;
        this.checkpoints = checkpoints;
        this.marking = marking;
    }

    void advance() {
        advanceAllBut(List.of(), Set.of());
    }

    /**
     * @param others those that go with the JobManager's own
     * @param othersJobs the jobs whose checkpoints that one waits for
     */
    void advanceAllBut(List<Handover> others, Set<String> othersJobs) {
        Set<String> jobs = new HashSet<>(othersJobs);
        handovers.beforeCutover().forEach(handover -> jobs.addAll(handover.jobs()));
        checkpoints.keepOnly(jobs);
        for (Handover handover : handovers.all()) {
            if (!others.contains(handover)) {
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
        handovers.all().forEach(handover -> handovers.end(handover, verdict));
    }

    private void advance(Handover handover) {
        if (handover.phase().isBeforeCutover()) {
            prepare(handover);
        }
        if (handover.phase() == HandoverPhase.CUTTING_OVER) {
            awaitLeavers(handover);
        }
        if (handover.phase() == HandoverPhase.RESUMING) {
            awaitJobs(handover);
        }
    }

    private void prepare(Handover handover) {
        handover.pairs().forEach(pair -> pair.prepare(context));
        List<Move> moves = handover.pairs().stream().map(Pair::move).collect(toList());
        Instant now = context.now();
        HandoverStep step =
                planner.next(
                        moves,
                        checkpoints.logs(),
                        handover.deadline(),
                        handover.freshFrom(now),
                        now);
        if (step.phase() == HandoverPhase.CUTTING_OVER) {
            boolean forced = moves.stream().anyMatch(move -> move.exit().isForced());
            if (!context.awaitsReservation(handover.jobs(), forced ? handover.deadline() : null)) {
                cutOver(handover, step);
            }
        } else if (step.phase() == HandoverPhase.ABORTED) {
            timeOut(handover, step.detail());
        } else {
            handover.waitIn(step.phase(), now);
            step.checkpoint().forEach(checkpoints::take);
            for (Pair pair : handover.pairs()) {
                if (pair.move().shouldTakeNoNewTasks()) {
                    pair.close(handover.deadline());
                }
                announceWait(handover, pair, step.detail());
            }
        }
    }

    private void announceWait(Handover handover, Pair pair, String what) {
        Instant deadline = pair.exit().deadline();
        String left =
                deadline == null
                        ? ""
                        : " (" + Duration.between(context.now(), deadline).toSeconds() + " s left)";
        String closed = pair.isClosed() ? "; new tasks go to its standby" : "";
        String text = "Holding " + pair.leaver.pod().name() + " until " + what + left + closed;
        roster.announce(pair.leaver, handover.notice(Reason.HANDOVER_WAITING, text), what + closed);
    }

    /** The next try keeps the standbys: an autoscaler may be starting machines for them. */
    private void timeOut(Handover handover, String what) {
        String why =
                String.format(
                        "nobody has moved after %d s of waiting until %s. The jobs run on, and another handover tries again",
                        context.settings.handoverTimeout().toSeconds(), what);
        handovers.end(handover, Verdict.of(Outcome.TIMED_OUT, why));
        handovers.open(handover.pairs());
    }

    private void cutOver(Handover handover, HandoverStep step) {
        Set<String> going = step.cutOver().stream().map(Move::worker).collect(toSet());
        List<Pair> staying = new ArrayList<>(handover.pairs());
        staying.removeIf(pair -> going.contains(pair.leaver.pod().uid()));
        leaveBehind(handover, staying);

        Verdict verdict = Verdict.of(Objects.requireNonNull(step.outcome()), step.detail());
        handover.cut(HandoverPhase.CUTTING_OVER, verdict, context.now());
        String text =
                String.format(
                        verdict.outcome() == Outcome.COMPLETED
                                ? "Cutting over %s after %d ms: %s"
                                : "Falling back to plain failover for %s after %d ms: %s",
                        handover.leavers(),
                        handover.cutover().took.toMillis(),
                        verdict.detail());
        Notice notice = handover.notice(Reason.HANDOVER_CUT_OVER, text);
        context.observer.notice(notice);
        marking.moved(handover.jobs());
        handover.pairs().forEach(pair -> endLeaver(handover, pair, notice.text()));
    }

    /** A wave ends with the restart that it was to share. Other leavers try again by themselves. */
    private void leaveBehind(Handover handover, List<Pair> staying) {
        List<Pair> again = new ArrayList<>();
        for (Pair pair : staying) {
            if (pair.exit().cause() == Exit.Cause.WAVE) {
                handovers.callOff(pair, "its wave has gone");
            } else {
                again.add(pair);
            }
        }
        if (!again.isEmpty()) {
            handover.drop(again);
            handovers.open(again);
        }
    }

    void endLeaver(Handover handover, Pair pair, String diagnostics) {
        Worker leaver = pair.leaver;
        if (!roster.contains(leaver)) {
            return;
        }
        // Flink may hand out slots while it hears of the workers before this one.
        Usage usage = context.usage(leaver);
        Exit exit = leaver.exit();
        if (exit == null || (!exit.isForced() && !pair.jobs().containsAll(usage.jobs().keySet()))) {
            handovers.callOff(pair, "it has taken another job");
            return;
        }
        pair.see(usage);
        if (pair.standby() == null) {
            // Reported while it lives, it would free its slots and erase their local state.
            leaver.become(new Role.Stopping(exit));
            context.flink.stop(leaver.pod());
        } else {
            boolean booted = pair.hasWarmStandby();
            roster.remove(leaver);
            handovers.freeStandby(pair, handover);
            context.flink.cutOver(leaver.pod(), diagnostics, booted);
        }
    }

    private void awaitLeavers(Handover handover) {
        for (Pair pair : handover.pairs()) {
            Worker leaver = pair.leaver;
            if (!roster.contains(leaver)) {
                continue;
            }
            if (!leaver.isStopping()) {
                // A fault cut the cutover short.
                endLeaver(handover, pair, leaver.pod().name() + " is handed over.");
            } else if (context.now().isAfter(Objects.requireNonNull(pair.exit().deadline()))) {
                roster.remove(leaver);
                context.flink.cutOver(
                        leaver.pod(),
                        leaver.pod().name() + " did not stop by its deadline.",
                        false);
                context.volumes.bringBack(leaver);
            }
        }
        if (handover.phase() == HandoverPhase.CUTTING_OVER
                && handover.pairs().stream().noneMatch(pair -> roster.contains(pair.leaver))) {
            handover.enter(HandoverPhase.RESUMING);
        }
    }

    private void awaitJobs(Handover handover) {
        Handover.Cutover cutover = handover.cutover();
        Set<String> gone =
                handover.pairs().stream().map(pair -> pair.leaver.pod().uid()).collect(toSet());
        Map<String, Recovery> jobs = new TreeMap<>();
        handover.jobs()
                .forEach(job -> jobs.put(job, context.flink.recovery(job, gone, cutover.at)));
        planner.conclude(cutover.verdict, jobs, cutover.at, handover.deadline(), context.now())
                .ifPresent(verdict -> handovers.end(handover, verdict));
    }
}

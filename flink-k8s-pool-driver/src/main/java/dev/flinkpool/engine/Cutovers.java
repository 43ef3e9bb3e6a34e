package dev.flinkpool.engine;

import dev.flinkpool.plan.Exit;
import dev.flinkpool.plan.HandoverPhase;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Outcome;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Successor;
import dev.flinkpool.plan.Usage;
import dev.flinkpool.plan.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Ends a handover's leavers. */
final class Cutovers {
    private final Context context;
    private final Roster roster;
    private final Handovers handovers;
    private final Marking marking;

    Cutovers(Context context, Handovers handovers, Marking marking) {
        this.context = context;
        this.roster = context.roster;
        this.handovers = handovers;
        this.marking = marking;
    }

    void begin(Handover handover, Set<Leaver> going, Verdict verdict) {
        boolean changesLeader = handover.jobManager().isPresent();
        Optional<Handover> rest = leaveBehind(handover, going);
        handover.cut(HandoverPhase.CUTTING_OVER, verdict, context.now());
        String text =
                String.format(
                        verdict.outcome() == Outcome.COMPLETED || changesLeader
                                ? "Cutting over %s after %d ms: %s"
                                : "Falling back to plain failover for %s after %d ms: %s",
                        handover.names(),
                        handover.cutover().took.toMillis(),
                        verdict.detail());
        Notice notice = handover.notice(Reason.HANDOVER_CUT_OVER, text);
        context.observer.notice(notice);
        marking.moved(handover.jobs());
        try {
            handover.taskManagers().forEach(leaver -> end(handover, leaver, notice.text()));
        } finally {
            if (changesLeader) {
                rest.ifPresent(held -> held.passedOn = true);
                resign(handover);
            }
        }
    }

    void awaitLeavers(Handover handover) {
        for (TaskManagerLeaver leaver : handover.taskManagers()) {
            Worker worker = leaver.worker;
            if (!worker.isStopping()) {
                // A fault may have cut the cutover short.
                end(handover, leaver, leaver.id().name() + " is handed over.");
            } else if (roster.contains(worker)
                    && context.now().isAfter(Objects.requireNonNull(leaver.exit().deadline()))) {
                roster.remove(worker);
                context.cutOver(
                        worker,
                        Successor.of(Successor.Kind.NONE),
                        leaver.id().name() + " did not stop by its deadline.");
                context.volumes.bringBack(worker);
            }
        }
        if (handover.phase() == HandoverPhase.CUTTING_OVER
                && handover.taskManagers().stream()
                        .noneMatch(leaver -> roster.contains(leaver.worker))) {
            handover.enter(HandoverPhase.RESUMING);
        }
    }

    /** A wave ends with the restart that it was to share. Other leavers try again by themselves. */
    private Optional<Handover> leaveBehind(Handover handover, Set<Leaver> going) {
        List<Leaver> again = new ArrayList<>();
        for (TaskManagerLeaver leaver : handover.taskManagers()) {
            if (going.contains(leaver)) {
                continue;
            }
            if (leaver.exit().cause() == Exit.Cause.WAVE) {
                handovers.callOff(leaver, "its wave has gone");
            } else {
                again.add(leaver);
            }
        }
        if (again.isEmpty()) {
            return Optional.empty();
        }
        handover.drop(again);
        return Optional.of(handovers.open(again));
    }

    private void end(Handover handover, TaskManagerLeaver leaver, String diagnostics) {
        Worker worker = leaver.worker;
        if (!roster.contains(worker)) {
            return;
        }
        // Flink may hand out slots while it hears of the workers before this one.
        Usage usage = context.usage(worker);
        Exit exit = worker.exit();
        if (exit == null
                || (!exit.isForced() && !leaver.jobs().containsAll(usage.jobs().keySet()))) {
            handovers.callOff(leaver, "it has taken another job");
            return;
        }
        leaver.see(usage);
        if (leaver.standby() == null) {
            // Reported while it lives, it would free its slots and erase their local state.
            worker.become(new Role.Stopping(exit));
            context.stopTasks(worker, leaver.successor());
            context.flink.stop(worker.pod());
        } else {
            roster.remove(worker);
            handovers.freeStandby(leaver, handover);
            context.cutOver(worker, leaver.successor(), diagnostics);
        }
    }

    private void resign(Handover own) {
        own.passedOn = true;
        if (!context.flink.resign(LeaderTransfers.of(own, handovers.beforeCutover()))) {
            context.observer.notice(own.report(own.cutover().verdict));
        }
    }
}

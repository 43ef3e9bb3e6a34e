package dev.flinkpool.engine;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.plan.Exit;
import dev.flinkpool.plan.HandoverPhase;
import dev.flinkpool.plan.HandoverStep;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.LeaderExit;
import dev.flinkpool.plan.Move;
import dev.flinkpool.plan.NodeNews;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Outcome;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.flink.kubernetes.pool.Bequest;
import org.jspecify.annotations.Nullable;

/**
 * The handover of this JobManager. A change of leader restarts every job, so the TaskManagers that
 * are leaving go in the same pause if their standbys are ready, and are left to the next leader if
 * not.
 */
final class LeaderHandover {
    private static final String NO_SUCCESSOR = "no other JobManager started in time";

    private final Context context;
    private final Handovers handovers;
    private final HandoverDriver driver;
    private final Checkpoints checkpoints;
    private final String id;
    private LeaderExit news;
    private @Nullable Instant checkpointingSince;
    private String waitingFor = "";
    private @Nullable Instant noticeSeenAt;
    private boolean resigned;
    private boolean calledOff;

    LeaderHandover(
            Context context,
            Handovers handovers,
            HandoverDriver driver,
            Checkpoints checkpoints,
            LeaderExit news) {
        this.context = context;
        this.handovers = handovers;
        this.driver = driver;
        this.checkpoints = checkpoints;
        this.news = news;
        this.id = handovers.nextId();
        say(
                Reason.HANDOVER_STARTED,
                "This JobManager has been told to stop, and leads until another can take over");
    }

    void hear(LeaderExit latest) {
        news = latest;
    }

    boolean hasResigned() {
        return resigned;
    }

    void advance() {
        if (context.flink.applicationHasEnded()) {
            callOff();
            driver.advance();
            return;
        }
        Map<String, JobState> jobs = context.flink.jobs();
        // One that is due sooner cannot wait for the successor.
        List<Handover> joined = handovers.beforeCutover();
        joined.removeIf(handover -> handover.deadline().isBefore(deadline()));
        driver.advanceAllBut(joined, jobs.keySet());

        Move own =
                news.asMove(exit(), jobs, context.flink.keepStateAtHand())
                        .during(context.activities(jobs.keySet()), news.sidecarIsStopping());
        List<Move> moves = new ArrayList<>(List.of(own));
        for (Handover handover : joined) {
            handover.pairs().forEach(pair -> pair.prepare(context));
            handover.pairs().forEach(pair -> moves.add(pair.move()));
        }
        HandoverStep step = stepFor(moves);
        if (step.phase() == HandoverPhase.CUTTING_OVER) {
            if (context.awaitsReservation(jobs.keySet(), deadline())) {
                return;
            }
            List<Move> going =
                    step.cutOver().stream()
                            .filter(move -> move.equals(own) || move.preparedSince() != null)
                            .collect(toList());
            HandoverStep withoutTheHeld = stepFor(going);
            resign(
                    withoutTheHeld.outcome() == null ? step : withoutTheHeld,
                    going,
                    joined,
                    jobs.keySet());
            return;
        }
        checkpointingSince = step.phase() == HandoverPhase.CHECKPOINTING ? freshFrom() : null;
        step.checkpoint().forEach(checkpoints::take);
        // That fixes their pairs while the last checkpoint is under way.
        joined.forEach(handover -> handover.waitIn(step.phase(), context.now()));
        announceWait(
                own.warmSince() == null && step.phase() == HandoverPhase.STARTING
                        ? "another JobManager has started"
                        : step.detail());
    }

    private Exit exit() {
        NodeNews nodes = context.view.nodes();
        String node = context.view.ownNode();
        if (noticeSeenAt == null && nodes.of(node).ending() != null) {
            noticeSeenAt = context.now();
        }
        return news.asExit(nodes, node, Objects.requireNonNullElse(noticeSeenAt, context.now()));
    }

    private Instant deadline() {
        return Objects.requireNonNull(exit().deadline());
    }

    private void callOff() {
        if (!calledOff) {
            calledOff = true;
            say(
                    Reason.HANDOVER_CALLED_OFF,
                    "Giving up on the JobManager: its application has ended");
        }
    }

    private HandoverStep stepFor(List<Move> moves) {
        return context.planners
                .handover()
                .next(moves, checkpoints.logs(), deadline(), freshFrom(), context.now());
    }

    private Instant freshFrom() {
        return Objects.requireNonNullElse(checkpointingSince, context.now());
    }

    private void announceWait(String what) {
        if (!what.equals(waitingFor)) {
            waitingFor = what;
            long left = Duration.between(context.now(), deadline()).toSeconds();
            say(
                    Reason.HANDOVER_WAITING,
                    "Holding the JobManager until " + what + " (" + left + " s left)");
        }
    }

    private void resign(
            HandoverStep step, List<Move> going, List<Handover> joined, Set<String> jobs) {
        resigned = true;
        Verdict verdict = verdictOf(step, jobs);
        Instant now = context.now();
        Bequest bequest =
                new Bequest(
                        id,
                        verdict.outcome().label(),
                        verdict.detail(),
                        Duration.between(news.since(), now),
                        now);
        bequest.jobs.addAll(jobs);
        List<Pair> leaving = new ArrayList<>();
        for (Handover handover : joined) {
            for (Pair pair : handover.pairs()) {
                if (going.contains(pair.move())) {
                    leaving.add(pair);
                    bequest.gone.put(pair.leaver.pod().uid(), pair.leaver.pod().name());
                } else if (pair.exit().isForced()) {
                    leaveHeld(pair, bequest);
                }
            }
        }
        String text =
                String.format(
                        "Cutting over %s after %d ms: %s",
                        Inheritance.leaversOf(bequest), bequest.took.toMillis(), verdict.detail());
        say(Reason.HANDOVER_CUT_OVER, text);
        try {
            leaving.forEach(pair -> driver.endLeaver(handovers.of(pair), pair, text + "."));
            Verdict merged = Verdict.of(Outcome.CALLED_OFF, "it goes on as part of handover " + id);
            joined.stream()
                    .filter(handovers.all()::contains)
                    .forEach(handover -> handovers.end(handover, merged));
        } finally {
            if (!context.flink.resign(bequest)) {
                context.observer.notice(Inheritance.report(bequest, verdict));
            }
        }
    }

    private Verdict verdictOf(HandoverStep step, Set<String> jobs) {
        if (jobs.isEmpty()) {
            return Verdict.of(Outcome.IDLE, "it has no job");
        }
        if (news.successorSince() == null) {
            return Verdict.of(
                    Outcome.NO_STANDBY,
                    news.whyNoSuccessor().isEmpty() ? NO_SUCCESSOR : news.whyNoSuccessor());
        }
        return Verdict.of(Objects.requireNonNull(step.outcome()), step.detail());
    }

    private static void leaveHeld(Pair pair, Bequest bequest) {
        String leaver = pair.leaver.pod().uid();
        bequest.held.put(leaver, pair.exit().since());
        Worker standby = pair.standby();
        if (standby != null && standby.hasPod() && !standby.isGranted() && mayBeAdopted(standby)) {
            bequest.standbys.put(leaver, standby.pod().uid());
        }
    }

    /** The next leader would not know that it avoids nodes, and so never make it again. */
    private static boolean mayBeAdopted(Worker standby) {
        return standby.pod().node() != null || standby.tenure().avoidedNodes().isEmpty();
    }

    private void say(Reason reason, String text) {
        context.observer.notice(Notice.of(reason, text + " (handover " + id + ")."));
    }
}

package dev.flinkpool.simulation;

import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import dev.flinkpool.plan.CheckpointLog;
import dev.flinkpool.plan.HandoverPlanner;
import dev.flinkpool.plan.HandoverStep;
import dev.flinkpool.plan.LeaverView;
import dev.flinkpool.plan.NodeNews;
import dev.flinkpool.plan.Outcome;
import dev.flinkpool.plan.Recovery;
import dev.flinkpool.plan.Start;
import dev.flinkpool.plan.StartPlanner;
import dev.flinkpool.plan.Verdict;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Takes each guard of a handover or a start away in turn. Some seed must then break its rule. */
class HandoverRulesTest {
    static Stream<Arguments> guards() {
        return Stream.of(
                argumentSet(
                        "an evicted worker waits for a checkpoint",
                        Rules.with(new SkipsCheckpointsWhenForced()),
                        CheckpointRule.FORCED),
                argumentSet(
                        "a move yields to its job",
                        Rules.with(new OverlooksActivities()),
                        CheckpointRule.DISTURBED),
                argumentSet(
                        "no savepoint or stop begins under a cutover",
                        Rules.withoutReservations(),
                        CheckpointRule.DISTURBED),
                argumentSet(
                        "an old checkpoint does not count",
                        Rules.with(new NeverForgetsACheckpoint()),
                        CheckpointRule.VOLUNTARY),
                argumentSet(
                        "a handover waits for its jobs",
                        Rules.with(new TakesForRunning(Recovery.Kind.PENDING)),
                        OutcomeRule.UNTRUE),
                argumentSet(
                        "a failed job is no success",
                        Rules.with(new TakesForRunning(Recovery.Kind.FAILED)),
                        OutcomeRule.UNTRUE),
                argumentSet(
                        "lost shuffle data is no success",
                        Rules.with(new OverlooksShuffleData()),
                        OutcomeRule.UNTRUE),
                argumentSet(
                        "a voluntary handover has a deadline",
                        Rules.with(new WaitsForRoomForEver()),
                        OutcomeRule.LATE),
                argumentSet(
                        "the start timeout counts on the node only",
                        Rules.with(CountsTheWaitForANode::new),
                        WasteRule.WASTED),
                argumentSet(
                        "a pending pod is made again only for a node that it may use now",
                        Rules.with(RemakesForAnyAvoidedNode::new),
                        WasteRule.WASTED));
    }

    @ParameterizedTest
    @MethodSource("guards")
    void aSeedBreaksTheRuleWithoutItsGuard(Rules lacking, String violation) {
        Simulation.assertSomeSeedFails(lacking, world -> true, text -> text.startsWith(violation));
    }

    private abstract static class DoctorsTheLogs extends HandoverPlanner {
        abstract boolean takesAsFresh(LeaverView move, CheckpointLog log);

        @Override
        public HandoverStep next(
                List<LeaverView> moves,
                Map<String, CheckpointLog> logs,
                Instant deadline,
                Instant freshFrom,
                Instant now) {
            Map<String, CheckpointLog> doctored = new HashMap<>(logs);
            for (LeaverView move : moves) {
                for (String job : move.usage().jobs().keySet()) {
                    if (takesAsFresh(move, logs.getOrDefault(job, CheckpointLog.EMPTY))) {
                        doctored.put(job, CheckpointLog.EMPTY.completed(now, now));
                    }
                }
            }
            return super.next(moves, doctored, deadline, freshFrom, now);
        }
    }

    private static final class SkipsCheckpointsWhenForced extends DoctorsTheLogs {
        @Override
        boolean takesAsFresh(LeaverView move, CheckpointLog log) {
            return move.exit().isForced();
        }
    }

    private static final class NeverForgetsACheckpoint extends DoctorsTheLogs {
        @Override
        boolean takesAsFresh(LeaverView move, CheckpointLog log) {
            boolean completedOnce =
                    !log.equals(CheckpointLog.EMPTY) && !log.running() && !log.isFailing();
            return completedOnce && !move.exit().isForced();
        }
    }

    private static final class OverlooksActivities extends HandoverPlanner {
        @Override
        public HandoverStep next(
                List<LeaverView> moves,
                Map<String, CheckpointLog> logs,
                Instant deadline,
                Instant freshFrom,
                Instant now) {
            return super.next(
                    moves.stream().map(move -> move.during(Map.of(), false)).toList(),
                    logs,
                    deadline,
                    freshFrom,
                    now);
        }
    }

    private static final class WaitsForRoomForEver extends HandoverPlanner {
        @Override
        public HandoverStep next(
                List<LeaverView> moves,
                Map<String, CheckpointLog> logs,
                Instant deadline,
                Instant freshFrom,
                Instant now) {
            boolean forced = moves.stream().anyMatch(move -> move.exit().isForced());
            return super.next(moves, logs, forced ? deadline : Instant.MAX, freshFrom, now);
        }
    }

    private static final class TakesForRunning extends HandoverPlanner {
        private final Recovery.Kind kind;

        TakesForRunning(Recovery.Kind kind) {
            this.kind = kind;
        }

        @Override
        public Optional<Verdict> conclude(
                Verdict cutover,
                Map<String, Recovery> jobs,
                Instant cutAt,
                Instant deadline,
                Instant now) {
            Map<String, Recovery> doctored = new HashMap<>(jobs);
            doctored.replaceAll((job, seen) -> seen.kind() == kind ? Recovery.running(now) : seen);
            return super.conclude(cutover, doctored, cutAt, deadline, now);
        }
    }

    private static final class OverlooksShuffleData extends HandoverPlanner {
        @Override
        public Optional<Verdict> conclude(
                Verdict cutover,
                Map<String, Recovery> jobs,
                Instant cutAt,
                Instant deadline,
                Instant now) {
            boolean lost = cutover.outcome() == Outcome.LOST_SHUFFLE_DATA;
            return super.conclude(
                    lost ? Verdict.of(Outcome.COMPLETED, "") : cutover, jobs, cutAt, deadline, now);
        }
    }

    private static final class CountsTheWaitForANode extends StartPlanner {
        CountsTheWaitForANode(Duration startTimeout, Duration spillOverTimeout) {
            super(startTimeout, spillOverTimeout);
        }

        @Override
        public boolean isStuckOnItsNode(Start start, Instant now) {
            InvocationHandler sincePlacement =
                    (proxy, method, arguments) ->
                            method.getName().equals("podSince")
                                    ? start.placedAt()
                                    : method.invoke(start, arguments);
            Object misread =
                    Proxy.newProxyInstance(
                            Start.class.getClassLoader(),
                            new Class<?>[] {Start.class},
                            sincePlacement);
            return super.isStuckOnItsNode((Start) misread, now);
        }
    }

    private static final class RemakesForAnyAvoidedNode extends StartPlanner {
        RemakesForAnyAvoidedNode(Duration startTimeout, Duration spillOverTimeout) {
            super(startTimeout, spillOverTimeout);
        }

        @Override
        public boolean hasOutdatedRules(
                Start start, Set<String> toAvoid, NodeNews nodes, Instant now) {
            return super.hasOutdatedRules(start, Set.of(), nodes, now);
        }
    }
}

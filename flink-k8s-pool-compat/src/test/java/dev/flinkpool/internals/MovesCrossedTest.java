package dev.flinkpool.internals;

import static dev.flinkpool.internals.MiniJob.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.internals.Mover.Leaver;
import dev.flinkpool.internals.Mover.Moment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.util.function.FunctionUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Everything that can happen to a job, at every moment of both moves, under both schedulers, and of
 * a rescale. The oracle is the same Flink with no move.
 */
@Tag("thorough")
class MovesCrossedTest {
    enum Action {
        SAVEPOINT,
        STOP,
        STOP_WITH_DRAIN,
        CANCEL,
        RESCALE,
        END_OF_INPUT,
        TASK_FAILURE,
        FAILURE_FOR_GOOD,
        CRASH
    }

    /**
     * @param answered whether Flink has done what it was asked to
     */
    record Outcome(
            JobStatus status,
            boolean answered,
            int parallelism,
            List<String> faults,
            int attempts) {}

    private static final Map<List<?>, Outcome> STOCK = new ConcurrentHashMap<>();

    @TempDir private static Path savepoints;

    static Stream<Arguments> crossings() {
        List<Arguments> all = new ArrayList<>();
        for (Leaver leaver : Leaver.values()) {
            for (Moment moment : Moment.values()) {
                for (Action action : Action.values()) {
                    all.add(Arguments.of("Default", leaver, moment, action));
                    all.add(Arguments.of("Adaptive", leaver, moment, action));
                }
            }
        }
        return all.stream();
    }

    @ParameterizedTest
    @MethodSource("crossings")
    @Execution(ExecutionMode.CONCURRENT)
    @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void theOutcomeIsStockFlinks(String scheduler, Leaver leaver, Moment moment, Action action)
            throws Exception {
        Outcome stock =
                STOCK.computeIfAbsent(
                        List.of(scheduler, action),
                        FunctionUtils.uncheckedFunction(
                                key -> new Trial(scheduler, action).play(null, null)));

        Outcome moved = new Trial(scheduler, action).play(leaver, moment);

        assertNoWorse(moved, stock);
    }

    static Stream<Arguments> rescales() {
        return Stream.of(
                        Moment.PREPARING,
                        Moment.CHECKPOINTING,
                        Moment.CUTTING_OVER,
                        Moment.RESUMING)
                .flatMap(
                        moment ->
                                Stream.of(Action.values())
                                        .map(action -> Arguments.of(moment, action)));
    }

    @ParameterizedTest
    @MethodSource("rescales")
    @Execution(ExecutionMode.CONCURRENT)
    @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void theOutcomeOfARescaleIsStockFlinks(Moment moment, Action action) throws Exception {
        Outcome stock =
                STOCK.computeIfAbsent(
                        List.of(action),
                        FunctionUtils.uncheckedFunction(
                                key -> new Trial("Adaptive", action).playRescale(null)));

        assertNoWorse(new Trial("Adaptive", action).playRescale(moment), stock);
    }

    private static void assertNoWorse(Outcome moved, Outcome stock) {
        assertThat(stock.faults()).isEmpty();
        assertThat(moved).usingRecursiveComparison().ignoringFields("attempts").isEqualTo(stock);
        assertThat(moved.attempts()).isLessThanOrEqualTo(stock.attempts());
    }

    private static final class Trial {
        private final Ledger ledger = new Ledger();
        private final Action action;
        private final boolean adaptive;
        private final MiniJob job;
        private final List<ResourceID> counters;
        private CompletableFuture<?> answer;
        private int parallelism = 2;

        Trial(String scheduler, Action action) throws Exception {
            this.action = action;
            this.adaptive = scheduler.equals("Adaptive");
            MiniJob.Setup setup = new MiniJob.Setup();
            setup.pipeline = ledger::addPipeline;
            setup.cluster.putAll(
                    Map.of(
                            "jobmanager.scheduler", scheduler,
                            "jobmanager.adaptive-scheduler.scaling-interval.min", "0s",
                            "jobmanager.adaptive-scheduler.rescale-trigger.max-delay", "0s",
                            "restart-strategy.type", "fixed-delay",
                            "restart-strategy.fixed-delay.attempts", "1",
                            "restart-strategy.fixed-delay.delay", "200ms"));
            job = new MiniJob(setup);
            counters = job.places().subList(1, 3);
        }

        /** With no leaver, nothing moves. */
        Outcome play(Leaver leaver, Moment moment) throws Exception {
            try (job) {
                awaitNewRecords();
                job.checkpointAsTheUser().join();
                ledger.slow = true;
                if (leaver == null) {
                    answer = act();
                } else {
                    new Mover(job, leaver, counters.get(0), now -> actIf(now == moment)).run();
                }
                assertThat(answer).as("the action at " + moment).isNotNull();
                // As in any failover, the old leader refuses, and the new one is not ready yet.
                if (leaver == Leaver.JOB_MANAGER
                        && moment.compareTo(Moment.RESERVED) >= 0
                        && !succeeds()) {
                    await().until(job::isRunning);
                    answer = act();
                }
                // This cluster has no HA store that would tell the next leader.
                if (leaver == Leaver.JOB_MANAGER && action == Action.RESCALE && succeeds()) {
                    job.raiseUpperBoundTo(3).join();
                }
                return outcome();
            }
        }

        /** With no moment, Flink rescales by itself, and the action follows. */
        Outcome playRescale(Moment moment) throws Exception {
            try (job;
                    MiniDriver driver = moment == null ? null : new MiniDriver(job, Map.of())) {
                awaitNewRecords();
                job.checkpointAsTheUser().join();
                ledger.slow = true;
                int snapshots = ledger.snapshots.get();
                job.addTaskManager();
                job.raiseUpperBoundTo(++parallelism).join();
                if (moment == null) {
                    await().until(
                                    () ->
                                            job.isRunning()
                                                    && job.taskManagers().size() == parallelism);
                    actIf(true);
                } else {
                    await().until(job::holdsARescale);
                    actIf(moment == Moment.PREPARING);
                    driver.start();
                    await().until(
                                    () ->
                                            switch (moment) {
                                                case CHECKPOINTING ->
                                                        ledger.snapshots.get() > snapshots;
                                                case CUTTING_OVER ->
                                                        job.status() != JobStatus.RUNNING
                                                                || job.hasDeployedARestart();
                                                case RESUMING ->
                                                        job.hasDeployedARestart()
                                                                && job.isOpeningTasks();
                                                default -> true;
                                            });
                    actIf(true);
                }
                return outcome();
            }
        }

        private void actIf(boolean due) {
            if (due && answer == null) {
                answer =
                        FunctionUtils.<Action, CompletableFuture<?>>uncheckedFunction(any -> act())
                                .apply(action);
                // The job's master answers in order, so the request has reached it.
                job.status();
            }
        }

        private CompletableFuture<?> act() throws Exception {
            String folder = savepoints.toUri().toString();
            switch (action) {
                case SAVEPOINT -> {
                    return job.savepoint(folder);
                }
                case STOP, STOP_WITH_DRAIN -> {
                    return job.stop(folder, action == Action.STOP_WITH_DRAIN);
                }
                case CANCEL -> {
                    return job.cancel();
                }
                case RESCALE -> {
                    job.addTaskManager();
                    return job.raiseUpperBoundTo(parallelism + 1);
                }
                case END_OF_INPUT -> ledger.inputEnds = true;
                case TASK_FAILURE -> ledger.throwsOnce.set(true);
                case FAILURE_FOR_GOOD -> ledger.failsForGood = true;
                default -> crash();
            }
            return CompletableFuture.completedFuture(true);
        }

        /** A process that dies gives up its partition at once. */
        private void crash() throws Exception {
            int subtask = job.places().lastIndexOf(counters.get(1)) - 1;
            ledger.consumers.remove(subtask);
            job.dismiss(counters.get(1));
            job.addTaskManager();
        }

        private boolean hasTakenEffect() {
            return switch (action) {
                case TASK_FAILURE -> ledger.hasReplacedTheThrower(parallelism);
                case CRASH -> !job.taskManagers().contains(counters.get(1));
                default -> true;
            };
        }

        private boolean succeeds() {
            return answer.handle((done, failure) -> failure == null).join();
        }

        private Outcome outcome() throws Exception {
            boolean answered = succeeds();
            await().until(() -> job.status().isTerminalState() || hasTakenEffect());
            boolean ends =
                    switch (action) {
                        case STOP, STOP_WITH_DRAIN, CANCEL -> answered;
                        case END_OF_INPUT, FAILURE_FOR_GOOD -> true;
                        default -> false;
                    };
            int wanted = action == Action.RESCALE && adaptive ? parallelism + 1 : parallelism;
            if (ends) {
                job.result().join();
            } else {
                await().until(
                                () ->
                                        job.status().isTerminalState()
                                                || (job.isRunning()
                                                        && job.taskManagers().size() == wanted
                                                        && hasNewRecordsSoon()));
            }
            if (action == Action.END_OF_INPUT) {
                assertThat(ledger.seen).hasSize((int) Ledger.RECORDS);
            }
            Outcome outcome =
                    new Outcome(
                            job.status(),
                            answered,
                            ends ? 0 : job.taskManagers().size(),
                            ledger.faults,
                            job.attemptsUsed());
            ledger.slow = false;
            if (ends && answer.join() instanceof String savepoint) {
                long rewinds = ledger.rewinds.get();
                job.submitFrom(savepoint);
                awaitNewRecords();
                assertThat(ledger.rewinds)
                        .as("keys that went back after the stop")
                        .hasValue(rewinds);
            }
            return outcome;
        }

        private boolean hasNewRecordsSoon() throws InterruptedException {
            long before = ledger.records.get();
            Thread.sleep(200);
            return ledger.records.get() > before + 10 && job.isRunning();
        }

        private void awaitNewRecords() {
            await().until(this::hasNewRecordsSoon);
        }
    }
}

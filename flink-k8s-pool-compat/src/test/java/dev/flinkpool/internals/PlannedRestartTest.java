package dev.flinkpool.internals;

import static dev.flinkpool.internals.MiniJob.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpool.internals.FaultyTask.Fault;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Moves under real schedulers. Each strategy allows one restart at most and then waits an hour, so
 * a job that runs again has not met its strategy.
 */
@Timeout(120)
class PlannedRestartTest {
    /** Every build runs these on one Flink, and the others on each. */
    private static final String THOROUGH = "thorough";

    private static final Duration FOR_EVER = Duration.ofHours(1);

    /** Many times what a scheduler takes to start a job that has its slots. */
    private static final Duration A_WHILE = Duration.ofMillis(500);

    private static final Map<String, String> ONE_ATTEMPT =
            Map.of(
                    "restart-strategy.fixed-delay.attempts", "1",
                    "restart-strategy.fixed-delay.delay", "1h",
                    "restart-strategy.failure-rate.max-failures-per-interval", "1",
                    "restart-strategy.failure-rate.failure-rate-interval", "10h",
                    "restart-strategy.failure-rate.delay", "1h",
                    "restart-strategy.exponential-delay.attempts-before-reset-backoff", "1",
                    "restart-strategy.exponential-delay.initial-backoff", "1h",
                    "restart-strategy.exponential-delay.max-backoff", "2h",
                    "restart-strategy.exponential-delay.reset-backoff-threshold", "10h");

    private final MiniJob.Setup setup = new MiniJob.Setup();
    private MiniJob job;

    @AfterEach
    void stop() throws Exception {
        if (job != null) {
            job.close();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"Default", "Adaptive"})
    void neitherAMoveNorOurFailedCheckpointUsesTheOnlyAttempt(String scheduler) throws Exception {
        start(scheduler, "fixed-delay");
        FaultyTask.fault = Fault.CHECKPOINT_IS_DECLINED;
        assertThatThrownBy(job.control.checkpoint()::join).hasStackTraceContaining("is away");
        FaultyTask.fault = Fault.NONE;

        moveTwice();

        FaultyTask.fault = Fault.THROWS;
        assertBacksOffAfter(FaultyTask.MESSAGE);
    }

    @Tag(THOROUGH)
    @ParameterizedTest
    @CsvSource({
        "Default, fixed-delay, job",
        "Default, failure-rate, cluster",
        "Default, exponential-delay, cluster",
        "Default, exponential-delay, job",
        "Adaptive, failure-rate, job",
        "Adaptive, exponential-delay, cluster"
    })
    void movesLeaveTheStrategyAsItWas(String scheduler, String strategy, String setOn)
            throws Exception {
        start(scheduler, strategy, setOn.equals("job") ? setup.job : setup.cluster);

        moveTwice();

        FaultyTask.fault = Fault.THROWS;
        assertBacksOffAfter(FaultyTask.MESSAGE);
    }

    @Tag(THOROUGH)
    @ParameterizedTest
    @CsvSource({"Default, cluster", "Adaptive, job"})
    void aJobThatMayNotRestartSurvivesMovesButNoFailure(String scheduler, String setOn)
            throws Exception {
        start(scheduler, "none", setOn.equals("job") ? setup.job : setup.cluster);

        moveTwice();

        FaultyTask.fault = Fault.THROWS;
        await().until(() -> job.status() == JobStatus.FAILED);
    }

    @Tag(THOROUGH)
    @ParameterizedTest
    @ValueSource(strings = {"none", "fixed-delay"})
    void aJobThatMayNotRestartNeverStartsAgainFromNothing(String strategy) throws Exception {
        setup.cluster.put("restart-strategy.fixed-delay.attempts", "0");
        start("Default", strategy);
        job.addTaskManager();

        assertThat(job.cutOver(job.taskManagers().get(0), FOR_EVER)).isFalse();

        await().until(() -> job.status() == JobStatus.FAILED);
    }

    @Tag(THOROUGH)
    @Test
    void aBatchJobsTaskMovesWithoutItsStrategy() throws Exception {
        setup.job.clear();
        setup.job.put("execution.runtime-mode", "BATCH");
        setup.shuffles = false;
        start("AdaptiveBatch", "fixed-delay");
        job.addTaskManager();
        ResourceID leaver = job.taskManagers().get(0);

        assertThat(job.cutOver(leaver, FOR_EVER)).isTrue();

        job.awaitRunningWithout(leaver);
        assertNoFailureShows();
    }

    @Tag(THOROUGH)
    @Test
    void regionsThatTheLeaverHasNoPartInRunOn() throws Exception {
        setup.shuffles = false;
        start("Default", "fixed-delay");

        job.move();

        assertThat(job.attempts()).containsOnly(0, 1);
        assertNoFailureShows();
    }

    @Tag(THOROUGH)
    @Test
    void aRegionThatFailsDuringAnothersMoveIsCounted() throws Exception {
        setup.shuffles = false;
        start("Default", "fixed-delay");
        job.vacate(job.taskManagers().get(0), FOR_EVER, Runnable::run);

        FaultyTask.fault = Fault.THROWS;

        await().until(() -> RestartGauge.read() > 0);
        assertBacksOffAfter(FaultyTask.MESSAGE);
    }

    @Tag(THOROUGH)
    @ParameterizedTest
    @ValueSource(strings = {"Default", "Adaptive"})
    void aJobThatThrowsAtTheCutoverIsCountedAndBacksOff(String scheduler) throws Exception {
        start(scheduler, "fixed-delay");
        job.addTaskManager();
        job.control.checkpoint().join();
        ResourceID leaver = job.taskManagers().get(0);

        job.vacate(leaver, FOR_EVER, Runnable::run);
        FaultyTask.fault = Fault.THROWS;
        job.end(leaver);

        assertBacksOffAfter(FaultyTask.MESSAGE);
    }

    @Tag(THOROUGH)
    @ParameterizedTest
    @ValueSource(strings = {"Default", "Adaptive"})
    void aCutoverDoesNotShortenTheBackOffOfAFailure(String scheduler) throws Exception {
        start(scheduler, "fixed-delay");
        job.addTaskManager();
        job.control.checkpoint().join();
        ResourceID leaver = job.taskManagers().get(0);
        FaultyTask.fault = Fault.THROWS;
        await().until(() -> job.status() == JobStatus.RESTARTING);
        FaultyTask.fault = Fault.NONE;

        assertThat(job.cutOver(leaver, FOR_EVER)).isFalse();

        assertBacksOffAfter(FaultyTask.MESSAGE);
    }

    @Tag(THOROUGH)
    @ParameterizedTest
    @ValueSource(strings = {"Default", "Adaptive"})
    void aHeldJobManagerUsesNoAttempt(String scheduler) throws Exception {
        start(scheduler, "none");
        job.control.checkpoint().join();
        CompletableFuture<Boolean> forgiven = new CompletableFuture<>();
        job.control.activity().forgiveFailures(() -> forgiven.complete(true));

        FaultyTask.fault = Fault.THROWS;
        forgiven.join();
        FaultyTask.fault = Fault.NONE;

        await().failFast(() -> job.status().isTerminalState())
                .until(() -> job.isRunning() && !job.attempts().contains(0));
    }

    @Tag(THOROUGH)
    @ParameterizedTest
    @ValueSource(strings = {"Default", "Adaptive"})
    void aStopThatTheDeadlineCutsShortFailsAndTheJobRunsOn(
            String scheduler, @TempDir Path savepoints) throws Exception {
        setup.job.put("restart-strategy.fixed-delay.delay", "1ms");
        start(scheduler, "fixed-delay", setup.job);
        job.addTaskManager();
        job.control.checkpoint().join();
        ResourceID leaver = job.taskManagers().get(0);
        FaultyTask.fault = Fault.CHECKPOINT_STALLS;
        CompletableFuture<String> stop = job.stop(savepoints.toUri().toString(), false);
        await().until(
                        () ->
                                job.graph()
                                                .getCheckpointStatsSnapshot()
                                                .getCounts()
                                                .getNumberOfInProgressCheckpoints()
                                        > 0);

        job.cutOver(leaver, FOR_EVER);

        assertThat(stop)
                .failsWithin(Duration.ofMinutes(1))
                .withThrowableOfType(ExecutionException.class);
        job.awaitRunningWithout(leaver);
    }

    @Tag(THOROUGH)
    @ParameterizedTest
    @ValueSource(strings = {"Default", "Adaptive"})
    void leaversThatEndSlowlyAndInTurnCostOneRestart(String scheduler) throws Exception {
        start(scheduler, "fixed-delay");
        job.addTaskManager();
        job.addTaskManager();
        job.control.checkpoint().join();
        List<ResourceID> leavers = job.taskManagers();
        List<Runnable> afterTheStep = new ArrayList<>();

        assertThat(job.vacate(leavers.get(0), FOR_EVER, afterTheStep::add)).isTrue();
        job.end(leavers.get(0));
        assertStaysRestarting();
        assertThat(job.vacate(leavers.get(1), FOR_EVER, afterTheStep::add)).isFalse();
        afterTheStep.forEach(Runnable::run);
        assertStaysRestarting();
        job.end(leavers.get(1));

        job.awaitRunningWithout(leavers.get(1));
        assertThat(job.attempts()).hasSize(4).containsOnly(1);
        assertNoFailureShows();
    }

    @Tag(THOROUGH)
    @ParameterizedTest
    @ValueSource(strings = {"Default", "Adaptive"})
    void aLeaderThatResignsStopsTheTasksAndCountsNoFailure(String scheduler) throws Exception {
        start(scheduler, "none");
        job.control.checkpoint().join();

        job.control.leaveToNextLeader();

        await().until(() -> job.taskManagers().isEmpty());
        assertStaysRestarting();
        assertNoFailureShows();
    }

    @Tag(THOROUGH)
    @ParameterizedTest
    @ValueSource(strings = {"Default", "Adaptive"})
    void aLeaderThatResignsDuringABackOffDeploysNothingMore(String scheduler) throws Exception {
        setup.cluster.put("restart-strategy.fixed-delay.delay", "2s");
        start(scheduler, "fixed-delay");
        job.control.checkpoint().join();
        FaultyTask.fault = Fault.THROWS;
        await().until(() -> job.taskManagers().isEmpty());
        FaultyTask.fault = Fault.NONE;

        assertThat(job.control.leaveToNextLeader().join()).isFalse();

        await().during(Duration.ofSeconds(3)).failFast(job::hasDeployedARestart).until(() -> true);
    }

    @Test
    void aJobGivesUpATaskManagerThatHasDiedButNotALaterPodOfItsName() throws Exception {
        start("Default", "fixed-delay");
        ResourceID running = job.taskManagers().get(0);

        job.control.disconnect(new ResourceID(running.getResourceIdString(), "an-earlier-uid"));
        assertThat(job.status()).isEqualTo(JobStatus.RUNNING);
        job.control.disconnect(running);

        assertBacksOffAfter("has died");
    }

    @Test
    void theAdaptiveSchedulerWaitsForTheSuccessorAndNoLonger() throws Exception {
        setup.cluster.put("jobmanager.adaptive-scheduler.resource-stabilization-timeout", "1s");
        start("Adaptive", "fixed-delay");
        job.control.checkpoint().join();
        ResourceID leaver = job.taskManagers().get(0);

        job.cutOver(leaver, FOR_EVER);
        assertStaysRestarting();
        job.addTaskManager();

        job.awaitRunningWithout(leaver);
        assertThat(job.attempts()).hasSize(4).containsOnly(1);
    }

    @Tag(THOROUGH)
    @Test
    void anAdaptiveJobBelowItsUpperBoundDoesNotWaitForResourcesToSettle() throws Exception {
        setup.cluster.put("jobmanager.adaptive-scheduler.resource-stabilization-timeout", "1h");
        start("Adaptive", "fixed-delay");
        job.raiseUpperBoundTo(3).join();
        job.control.checkpoint().join();
        ResourceID leaver = job.taskManagers().get(0);

        job.cutOver(leaver, FOR_EVER);
        job.addTaskManager();

        job.awaitRunningWithout(leaver);
        assertThat(job.attempts()).hasSize(4).containsOnly(1);
    }

    @Tag(THOROUGH)
    @Test
    void withNoSuccessorTheAdaptiveSchedulerGoesOnWithWhatItHas() throws Exception {
        setup.cluster.put("jobmanager.adaptive-scheduler.resource-stabilization-timeout", "1s");
        start("Adaptive", "fixed-delay");
        job.control.checkpoint().join();
        ResourceID leaver = job.taskManagers().get(0);

        job.cutOver(leaver, Duration.ZERO);

        job.awaitRunningWithout(leaver);
        assertThat(job.attempts()).hasSize(2).containsOnly(1);
        assertNoFailureShows();
    }

    @Tag(THOROUGH)
    @ParameterizedTest
    @ValueSource(strings = {"Default", "Adaptive"})
    void ourCheckpointsMayExpireButTheJobsOwnStillCount(String scheduler) throws Exception {
        setup.job.put("execution.checkpointing.timeout", "300ms");
        start(scheduler, "fixed-delay");
        FaultyTask.fault = Fault.CHECKPOINT_STALLS;

        for (int i = 0; i < 2; i++) {
            assertThatThrownBy(job.control.checkpoint()::join).hasMessageContaining("expired");
        }
        await().during(A_WHILE).until(() -> job.status() == JobStatus.RUNNING);
        assertThat(job.attempts()).containsOnly(0);

        job.checkpointAsTheUser();
        assertBacksOffAfter("Exceeded checkpoint tolerable failure threshold");
    }

    private void start(String scheduler, String strategy) throws Exception {
        start(scheduler, strategy, setup.cluster);
    }

    private void start(String scheduler, String strategy, Map<String, String> where)
            throws Exception {
        setup.cluster.put("jobmanager.scheduler", scheduler);
        where.put("restart-strategy.type", strategy);
        ONE_ATTEMPT.forEach(where::putIfAbsent);
        job = new MiniJob(setup);
    }

    private void moveTwice() throws Exception {
        job.move();
        job.move();
        assertThat(job.attempts()).hasSize(4).containsOnly(2);
        assertNoFailureShows();
    }

    private void assertNoFailureShows() throws Exception {
        assertThat(RestartGauge.read()).isZero();
        assertThat(job.exceptionHistory()).isEmpty();
    }

    private void assertBacksOffAfter(String failure) {
        await().untilAsserted(
                        () ->
                                assertThat(job.exceptionHistory())
                                        .first()
                                        .asString()
                                        .contains(failure));
        assertStaysRestarting();
        assertThat(RestartGauge.read()).isOne();
    }

    private void assertStaysRestarting() {
        await().during(A_WHILE)
                .failFast(() -> job.status() != JobStatus.RESTARTING)
                .until(() -> true);
    }
}

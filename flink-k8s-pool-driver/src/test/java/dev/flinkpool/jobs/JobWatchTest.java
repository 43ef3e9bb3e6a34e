package dev.flinkpool.jobs;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.RETURNS_DEEP_STUBS;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import dev.flinkpool.model.Timeline;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.Recovery;
import java.net.InetAddress;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.restartstrategy.RestartStrategies;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.ArchivedExecutionGraph;
import org.apache.flink.runtime.executiongraph.ArchivedExecutionVertex;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.scheduler.ExecutionGraphInfo;
import org.apache.flink.runtime.taskmanager.TaskManagerLocation;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class JobWatchTest {
    private final Timeline time = new Timeline(1);
    private final Configuration clusterConfig = new Configuration();
    private final ArchivedExecutionGraph graph =
            mock(ArchivedExecutionGraph.class, RETURNS_DEEP_STUBS);
    private final CheckpointStatsSnapshot stats =
            mock(CheckpointStatsSnapshot.class, RETURNS_DEEP_STUBS);
    private final ArchivedExecutionVertex task = mock(ArchivedExecutionVertex.class);
    private final List<Throwable> failures = new ArrayList<>();
    private int graphsRead;
    private boolean statsFail;
    private boolean masterAnswers = true;
    private final JobWatch watch =
            new JobWatch(
                    JobMasterCalls.of(
                            () ->
                                    masterAnswers
                                            ? completedFuture(graph.getState())
                                            : new CompletableFuture<>(),
                            () -> {
                                graphsRead++;
                                return completedFuture(new ExecutionGraphInfo(graph, List.of()));
                            },
                            () ->
                                    statsFail
                                            ? CompletableFuture.failedFuture(
                                                    new IllegalStateException())
                                            : completedFuture(stats),
                            CompletableFuture::new),
                    clusterConfig,
                    Runnable::run,
                    time,
                    failures::add);

    @BeforeEach
    void aRunningJobWithACheckpoint() {
        when(graph.getJobType()).thenReturn(JobType.STREAMING);
        when(graph.getState()).thenReturn(JobStatus.RUNNING);
        when(graph.getCheckpointCoordinatorConfiguration().isCheckpointingEnabled())
                .thenReturn(true);
        when(graph.getCheckpointStatsSnapshot()).thenReturn(stats);
        when(graph.getAllExecutionVertices()).thenReturn(List.of(task));
        when(task.getExecutionState()).thenReturn(ExecutionState.RUNNING);
        when(stats.getCounts().getNumberOfCompletedCheckpoints()).thenReturn(1L);
        restartStrategy(RestartStrategies.fallBackRestart());
    }

    @Test
    void aSteadyJobIsMovableAndItsGraphIsReadOnce() {
        assertThat(List.of(later(), later(), later())).containsOnly(JobState.MOVABLE);
        assertThat(graphsRead).isOne();
    }

    @Test
    void aRestartBetweenTwoLooksIsNoticed() {
        later();
        when(stats.getCounts().getNumberOfRestoredCheckpoints()).thenReturn(1L);
        when(task.getExecutionState()).thenReturn(ExecutionState.INITIALIZING);
        assertThat(later()).isEqualTo(JobState.RESTORING);

        when(task.getExecutionState()).thenReturn(ExecutionState.RUNNING);
        assertThat(later()).isEqualTo(JobState.MOVABLE);
    }

    @Test
    void aJobThatIsNotRunningHasNoGraphRead() {
        when(graph.getState()).thenReturn(JobStatus.RESTARTING);

        assertThat(List.of(later(), later())).containsOnly(JobState.RESTORING);
        assertThat(graphsRead).isZero();
    }

    @Test
    void aLargeJobThatRestoresForTenMinutesHasItsGraphReadRarely() {
        when(graph.getAllExecutionVertices()).thenReturn(Collections.nCopies(500, task));
        when(task.getExecutionState()).thenReturn(ExecutionState.INITIALIZING);

        for (int seconds = 0; seconds < 600; seconds += 3) {
            assertThat(later()).isEqualTo(JobState.RESTORING);
        }

        assertThat(graphsRead).isBetween(10, 18);
    }

    @Test
    void aJobHasRecoveredOnceAllItsTasksRunElsewhere() {
        later();
        Instant loss = time.instant();
        runOn("leaver", loss.minusSeconds(60));
        assertThat(recoveryLater(loss)).isEqualTo(Recovery.PENDING);

        when(task.getExecutionState()).thenReturn(ExecutionState.INITIALIZING);
        assertThat(recoveryLater(loss)).isEqualTo(Recovery.PENDING);

        runOn("standby", loss.plusMillis(700));
        assertThat(recoveryLater(loss))
                .isEqualTo(
                        Recovery.running(
                                loss.plusMillis(400), loss.plusMillis(600), loss.plusMillis(700)));
    }

    @Test
    void aJobWhoseNatureIsKnownForGoodIsStillSeenToRecover() {
        when(graph.getCheckpointCoordinatorConfiguration()).thenReturn(null);
        later();
        Instant loss = time.instant();

        runOn("standby", loss.plusMillis(700));

        assertThat(recoveryLater(loss).kind()).isEqualTo(Recovery.Kind.RUNNING);
        assertThat(later()).isEqualTo(JobState.NO_CHECKPOINTING);
    }

    @Test
    void callsThatKeepFailingAreReportedOnce() {
        statsFail = true;
        later();
        assertThat(failures).isEmpty();

        assertThat(List.of(later(), later(), later(), later())).containsOnly(JobState.UNKNOWN);
        assertThat(failures).hasSize(1);
    }

    @Test
    void aRestoredCheckpointCountsAsOne() {
        when(stats.getCounts().getNumberOfCompletedCheckpoints()).thenReturn(0L);
        assertThat(later()).isEqualTo(JobState.NO_CHECKPOINT_YET);

        when(stats.getCounts().getNumberOfRestoredCheckpoints()).thenReturn(1L);
        assertThat(later()).isEqualTo(JobState.MOVABLE);
    }

    @Test
    void anOldAnswerIsNoReasonToMove() {
        later();
        masterAnswers = false;
        assertThat(later()).isEqualTo(JobState.MOVABLE);
        time.runFor(31_000);

        assertThat(later()).isEqualTo(JobState.UNKNOWN);
    }

    @Test
    void aBatchJobIsNeverMovable() {
        when(graph.getJobType()).thenReturn(JobType.BATCH);

        assertThat(later()).isEqualTo(JobState.BATCH);
    }

    @Test
    void aJobWithoutCheckpointingIsNeverMovable() {
        when(graph.getCheckpointCoordinatorConfiguration()).thenReturn(null);

        assertThat(later()).isEqualTo(JobState.NO_CHECKPOINTING);
    }

    @Test
    void theJobsOwnRestartStrategyWinsOverTheClusters() {
        clusterConfig.setString("restart-strategy.type", "None");
        assertThat(JobStates.of(graph, clusterConfig, false)).isEqualTo(JobState.NO_RESTARTS);

        restartStrategy(RestartStrategies.fixedDelayRestart(Integer.MAX_VALUE, 1));
        assertThat(JobStates.of(graph, clusterConfig, false)).isEqualTo(JobState.MOVABLE);

        for (var none :
                List.of(RestartStrategies.noRestart(), RestartStrategies.fixedDelayRestart(0, 1))) {
            restartStrategy(none);
            assertThat(JobStates.of(graph, new Configuration(), false))
                    .isEqualTo(JobState.NO_RESTARTS);
        }
    }

    @Test
    void theRestartStrategyMattersOnlyIfMovesCountAgainstIt() {
        restartStrategy(RestartStrategies.fixedDelayRestart(10, 1));
        assertThat(JobStates.of(graph, clusterConfig, false)).isEqualTo(JobState.FEW_RESTARTS);
        assertThat(JobStates.of(graph, clusterConfig, true)).isEqualTo(JobState.MOVABLE);

        restartStrategy(RestartStrategies.noRestart());
        assertThat(JobStates.of(graph, clusterConfig, true)).isEqualTo(JobState.MOVABLE);
    }

    private void restartStrategy(RestartStrategies.RestartStrategyConfiguration strategy) {
        when(graph.getArchivedExecutionConfig().getRestartStrategyDescription())
                .thenReturn(strategy.getDescription());
    }

    private void runOn(String podUid, Instant since) {
        when(task.getExecutionState()).thenReturn(ExecutionState.RUNNING);
        when(task.getStateTimestamp(ExecutionState.DEPLOYING))
                .thenReturn(since.toEpochMilli() - 300);
        when(task.getStateTimestamp(ExecutionState.INITIALIZING))
                .thenReturn(since.toEpochMilli() - 100);
        when(task.getStateTimestamp(ExecutionState.RUNNING)).thenReturn(since.toEpochMilli());
        when(task.getCurrentAssignedResourceLocation())
                .thenReturn(
                        new TaskManagerLocation(
                                new ResourceID("pod", podUid),
                                InetAddress.getLoopbackAddress(),
                                1));
    }

    private Recovery recoveryLater(Instant loss) {
        time.runFor(1000);
        watch.recovery(Set.of("leaver"), loss);
        return watch.recovery(Set.of("leaver"), loss);
    }

    private JobState later() {
        time.runFor(3000);
        return watch.state();
    }
}

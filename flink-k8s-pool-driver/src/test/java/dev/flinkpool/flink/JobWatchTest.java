package dev.flinkpool.flink;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.RETURNS_DEEP_STUBS;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import dev.flinkpool.model.Timeline;
import dev.flinkpool.plan.JobState;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.restartstrategy.RestartStrategies;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.ArchivedExecutionGraph;
import org.apache.flink.runtime.executiongraph.ArchivedExecutionVertex;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.scheduler.ExecutionGraphInfo;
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
    private int graphsRead;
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
                            () -> completedFuture(stats),
                            CompletableFuture::new),
                    clusterConfig,
                    Runnable::run,
                    time);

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
        assertThat(JobStates.of(graph, clusterConfig)).isEqualTo(JobState.NO_RESTARTS);

        restartStrategy(RestartStrategies.fixedDelayRestart(10, 1));
        assertThat(JobStates.of(graph, clusterConfig)).isEqualTo(JobState.MOVABLE);

        for (var none :
                List.of(RestartStrategies.noRestart(), RestartStrategies.fixedDelayRestart(0, 1))) {
            restartStrategy(none);
            assertThat(JobStates.of(graph, new Configuration())).isEqualTo(JobState.NO_RESTARTS);
        }
    }

    private void restartStrategy(RestartStrategies.RestartStrategyConfiguration strategy) {
        when(graph.getArchivedExecutionConfig().getRestartStrategyDescription())
                .thenReturn(strategy.getDescription());
    }

    private JobState later() {
        time.runFor(3000);
        return watch.state();
    }
}

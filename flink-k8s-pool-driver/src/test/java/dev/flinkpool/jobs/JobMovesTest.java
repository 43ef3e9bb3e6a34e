package dev.flinkpool.jobs;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.ArgumentMatchers.anyLong;
import static org.mockito.ArgumentMatchers.anyString;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.never;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.engine.Observer;
import dev.flinkpool.internals.JobControl;
import dev.flinkpool.internals.WarmControl;
import dev.flinkpool.model.Timeline;
import dev.flinkpool.plan.JobMove;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Successor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.pool.AgentGateway;
import org.apache.flink.kubernetes.pool.JobOutline;
import org.apache.flink.kubernetes.pool.RestoreTally;
import org.apache.flink.kubernetes.pool.StandbyProgress;
import org.apache.flink.runtime.entrypoint.ClusterInformation;
import org.apache.flink.runtime.rpc.RpcService;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is asked of the job's master and of the agents, for the moves that the engine states. */
class JobMovesTest {
    private static final String JOB = "job";
    private static final PodId LEAVER = PodId.of("leaver", "1");
    private static final PodId STANDBY = PodId.of("standby", "2");

    private final JobID id = new JobID();
    private final Timeline time = new Timeline(1);
    private final Jobs jobs = mock(Jobs.class);
    private final WarmControl master = mock(WarmControl.class);
    private final AgentGateway agent = mock(AgentGateway.class, call -> completedFuture(null));
    private final CompletableFuture<StandbyProgress> fetched = new CompletableFuture<>();
    private final CompletableFuture<Boolean> slotsTaken = new CompletableFuture<>();
    private final List<Notice> notices = new ArrayList<>();
    private MoveContext context;
    private JobMoves moves;

    @BeforeEach
    void aStandbyHasBooted() {
        RpcService rpc = mock(RpcService.class);
        when(rpc.connect(anyString(), eq(AgentGateway.class))).thenReturn(completedFuture(agent));
        when(agent.loadedClasses()).thenReturn(completedFuture(new String[0]));
        when(agent.generatedCode(eq(id), anyInt())).thenReturn(completedFuture(Map.of()));
        when(agent.finish(id)).thenReturn(completedFuture(RestoreTally.NOTHING));
        when(agent.progress(id)).thenReturn(fetched);
        when(master.outline())
                .thenReturn(
                        completedFuture(
                                Optional.of(
                                        new JobOutline(
                                                id,
                                                null,
                                                "master",
                                                List.of(),
                                                List.of(),
                                                "HashMapStateBackend"))));
        when(master.taskManagers()).thenReturn(completedFuture(Map.of(LEAVER, "leaver/tm")));
        when(master.takeOver(any(), any(), any())).thenReturn(slotsTaken);
        JobControl control = mock(JobControl.class);
        when(control.warm()).thenReturn(Optional.of(master));
        when(jobs.control(JOB)).thenReturn(Optional.of(control));
        when(jobs.state(JOB)).thenReturn(JobState.MOVABLE);
        Observer observer =
                new Observer() {
                    @Override
                    public void notice(Notice notice) {
                        notices.add(notice);
                    }
                };
        context =
                new MoveContext(
                        rpc,
                        new ClusterInformation("localhost", 1),
                        PoolSettings.parse(new Configuration()),
                        observer,
                        Runnable::run,
                        Runnable::run,
                        time);
        context.standbys.add(STANDBY, "standby/tm");
        moves = new JobMoves(context, jobs, mock(PlannedRestarts.class));
    }

    @Test
    void aStandbyIsReadyOnlyOnceItsAgentSaysSo() {
        assertThat(readyAfterTwoPasses(preparing())).isFalse();

        fetched.complete(new StandbyProgress(true, 0, 0, 0, ""));

        assertThat(readyAfterTwoPasses(preparing())).isTrue();
    }

    @Test
    void aStandbyWithNoAgentIsNotWaitedFor() {
        when(agent.expect(any()))
                .thenReturn(CompletableFuture.failedFuture(new IllegalStateException("no agent")));

        assertThat(readyAfterTwoPasses(preparing())).isTrue();
        assertThat(notices).extracting(Notice::reason).containsExactly(Reason.NO_WARM_STATE);
    }

    @Test
    void aBatchJobPreparesNothing() {
        when(jobs.state(JOB)).thenReturn(JobState.BATCH);

        assertThat(readyAfterTwoPasses(preparing())).isTrue();
        verify(master, never()).outline();
    }

    @Test
    void aMoveThatIsMissingIsUndone() {
        readyAfterTwoPasses(preparing());

        moves.want(List.of());

        verify(agent).forget(id);
        verify(master).forgetPlaces();
    }

    @ParameterizedTest
    @CsvSource({"true, true, true", "true, false, false", "false, true, false"})
    void aStandbyTakesSlotsOnlyAtACutoverAndOnlyIfFlinkHasIt(
            boolean tasksAreStopped, boolean granted, boolean takes) {
        readyAfterTwoPasses(preparing());
        JobMove cut =
                JobMove.of(JOB, Map.of(LEAVER, Successor.of(STANDBY, granted)), time.instant());
        if (tasksAreStopped) {
            moves.cutOver(cut);
        }

        moves.want(List.of(cut));

        assertThat(context.standbys.isTakingSlots(STANDBY.uid())).isEqualTo(takes);
        slotsTaken.complete(true);
        moves.want(List.of(cut));
        assertThat(context.standbys.isAnyTakingSlots()).isFalse();
        verify(agent, never()).forget(id);
    }

    @Test
    void forAChangeOfLeaderEveryTaskManagerIsTold() {
        assertThat(
                        readyAfterTwoPasses(
                                JobMove.of(
                                        JOB,
                                        Map.of(
                                                PodId.JOB_MANAGER,
                                                Successor.of(Successor.Kind.NEXT_LEADER)),
                                        null)))
                .isTrue();

        verify(agent).follow(id, false);
        verify(agent).copyHeap(id);
    }

    @Test
    void aStandbyIsGivenEveryPageOfItsLeaversCode() {
        when(agent.generatedCode(id, 0)).thenReturn(completedFuture(Map.of("a", "A", "b", "B")));
        when(agent.generatedCode(id, 2)).thenReturn(completedFuture(Map.of("c", "C")));

        readyAfterTwoPasses(preparing());

        verify(agent).compile(id, Map.of("a", "A", "b", "B"));
        verify(agent).compile(id, Map.of("c", "C"));
    }

    @Test
    void aLeaverThatCannotPassItsCodeOnStillHasAWarmStandby() {
        when(agent.generatedCode(id, 0))
                .thenReturn(CompletableFuture.failedFuture(new NoSuchMethodException()));
        fetched.complete(new StandbyProgress(true, 0, 0, 0, ""));

        assertThat(readyAfterTwoPasses(preparing())).isTrue();
        assertThat(notices).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"0, false", "1, true"})
    void theHeapsLastCheckpointIsAwaitedForOneIntervalAtMost(long missingAtLast, boolean givesUp) {
        fetched.complete(new StandbyProgress(true, 0, 0, 0, ""));
        readyAfterTwoPasses(preparing());
        verify(master, never()).filesFor(any(), any(), anyLong(), any());
        when(master.restartCheckpointInterval(any()))
                .thenReturn(completedFuture(Duration.ofSeconds(20)));
        when(master.filesFor(any(), any(), anyLong(), any()))
                .thenReturn(completedFuture(Optional.empty()));
        when(jobs.checkpoint(JOB)).thenAnswer(call -> completedFuture(true));
        CompletableFuture<StandbyProgress> first = new CompletableFuture<>();
        CompletableFuture<StandbyProgress> second = new CompletableFuture<>();
        when(agent.progress(id)).thenReturn(first).thenReturn(second);

        CompletableFuture<?> ready = moves.checkpoint(JOB);
        time.runFor(19_000);
        first.complete(new StandbyProgress(true, 9, 5, 4, ""));
        assertThat(ready).isNotDone();
        time.runFor(2_000);
        second.complete(new StandbyProgress(true, 9, missingAtLast, 8, ""));

        assertThat(ready).isCompleted();
        assertThat(notices.stream().anyMatch(notice -> notice.reason() == Reason.STATE_NOT_FETCHED))
                .isEqualTo(givesUp);
    }

    @Test
    void aStandbyThatBecomesReadyDuringACheckpointDoesNotGiveTheHeapUp() {
        readyAfterTwoPasses(preparing());
        when(master.filesFor(any(), any(), anyLong(), any()))
                .thenReturn(completedFuture(Optional.empty()));
        CompletableFuture<Boolean> taken = new CompletableFuture<>();
        when(jobs.checkpoint(JOB)).thenAnswer(call -> taken);
        CompletableFuture<?> ready = moves.checkpoint(JOB);
        fetched.complete(new StandbyProgress(true, 0, 0, 0, ""));
        when(agent.progress(id)).thenReturn(new CompletableFuture<>());

        taken.complete(true);

        ready.join();
        assertThat(notices).isEmpty();
    }

    @Test
    void aJobThatRunsAgainTakesACheckpointUnlessItsFailureWouldCount() {
        when(jobs.checkpoint(JOB)).thenAnswer(call -> completedFuture(true));
        moves.resumed(JOB);
        when(jobs.control(JOB)).thenReturn(Optional.empty());
        moves.resumed(JOB);

        verify(jobs).checkpoint(JOB);
    }

    private static JobMove preparing() {
        return JobMove.of(JOB, Map.of(LEAVER, Successor.of(STANDBY, false)), null);
    }

    private boolean readyAfterTwoPasses(JobMove move) {
        moves.want(List.of(move));
        moves.want(List.of(move));
        return moves.status(move).readiness().values().stream()
                .allMatch(one -> one.since() != null);
    }
}

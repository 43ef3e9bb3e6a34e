package dev.flinkpool.leader;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.never;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import dev.flinkpool.internals.DispatcherControl;
import dev.flinkpool.plan.LeaderExit;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.apache.flink.kubernetes.pool.LeaderTransfer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class LeaderShutdownTest {
    private final LeaderHold hold = mock(LeaderHold.class);
    private final LeaderEndpoint standbys = mock(LeaderEndpoint.class);
    private final Leader leader = mock(Leader.class);
    private final Runnable onHold = mock(Runnable.class);
    private final CompletableFuture<LeaderTransfer> resigned = new CompletableFuture<>();
    private LeaderShutdown shutdown;

    @BeforeEach
    void aLeaderIsEvicted() {
        JobManagerPodPoller poller = mock(JobManagerPodPoller.class);
        when(poller.hasTried()).thenReturn(true);
        when(hold.deadline()).thenReturn(Instant.now().plusSeconds(3600));
        when(hold.news(false, null, null, false))
                .thenReturn(
                        Optional.of(
                                LeaderExit.of(
                                        Instant.EPOCH,
                                        Instant.EPOCH,
                                        null,
                                        null,
                                        "",
                                        false,
                                        false)));
        when(leader.prepareToResign(any())).thenReturn(resigned);
        shutdown =
                new LeaderShutdown(hold, poller, standbys, mock(DispatcherControl.class), onHold);
    }

    @Test
    void itPassesOnWhatTheDriverLeaves() throws Exception {
        LeaderTransfer transfer =
                new LeaderTransfer("1.1", "COMPLETED", "", Duration.ZERO, Instant.EPOCH);
        resigned.complete(transfer);

        shutdown.await(leader, () -> true);

        verify(standbys).transfer(transfer);
        verify(onHold).run();
    }

    @Test
    void aDriverThatHangsDoesNotHoldItPastItsDeadline() {
        when(hold.deadline()).thenReturn(Instant.EPOCH);

        assertThatThrownBy(() -> shutdown.await(leader, () -> true))
                .isInstanceOf(TimeoutException.class);
    }

    @Test
    void oneThatNoLongerLeadsGoesAtOnce() throws Exception {
        shutdown.await(leader, () -> false);

        verify(leader, never()).prepareToResign(any());
    }

    @Test
    void anEndingClusterKeepsItsLeaseAsFlinkWould() throws Exception {
        when(hold.clusterIsEnding()).thenReturn(true);
        when(hold.news(false, null, null, false)).thenReturn(Optional.empty());

        shutdown.await(leader, () -> true);

        verify(onHold, never()).run();
    }
}

package dev.flinkpool.leader;

import dev.flinkpool.internals.DispatcherControl;
import dev.flinkpool.plan.LeaderExit;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.apache.flink.kubernetes.pool.LeaderTransfer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A leader's last seconds. It runs on the signal's thread, so it ends even if the driver hangs. */
final class LeaderShutdown {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderShutdown.class);
    private static final long STEP_MILLIS = 10;

    /** The driver looks at its deadline twice a second. */
    private static final Duration DRIVER_PATIENCE = Duration.ofSeconds(1);

    /** For Flink to delete the cluster, and to outlast a successor that has started. */
    private static final Duration CLEAN_UP_TIME = Duration.ofSeconds(7);

    private final LeaderHold hold;
    private final JobManagerPodPoller poller;
    private final LeaderEndpoint standbys;
    private final DispatcherControl dispatcher;
    private final Runnable onHold;

    /**
     * @param onHold called once, unless the first look shows that the cluster is ending
     */
    LeaderShutdown(
            LeaderHold hold,
            JobManagerPodPoller poller,
            LeaderEndpoint standbys,
            DispatcherControl dispatcher,
            Runnable onHold) {
        this.hold = hold;
        this.poller = poller;
        this.standbys = standbys;
        this.dispatcher = dispatcher;
        this.onHold = onHold;
    }

    /** Returns when Flink may shut down. */
    void await(Leader leader, BooleanSupplier stillLeads)
            throws InterruptedException, TimeoutException {
        leader.forgiveFailures();
        while (!poller.hasTried()) {
            step();
        }
        if (!hold.clusterIsEnding()) {
            onHold.run();
        }
        LeaderExit told = null;
        CompletableFuture<LeaderTransfer> transfer = new CompletableFuture<>();
        for (; ; step()) {
            // Read first, since the driver notes an end before it completes the transfer.
            boolean ready =
                    transfer.isDone()
                            && !(transfer.join().jobs.isEmpty()
                                    && hold.awaitsClient(Instant.now()));
            boolean leads = stillLeads.getAsBoolean();
            if (leader.applicationHasEnded() || dispatcher.isShuttingDown()) {
                letTheApplicationEnd();
                return;
            }
            if (ready) {
                dispatcher.stopWaitingForClients();
                standbys.transfer(transfer.join());
                return;
            }
            Optional<LeaderExit> news = news(leader);
            if (news.isEmpty() || !leads) {
                LOG.info(
                        "This JobManager stops at once: its cluster is being ended or upgraded, its successor needs its port on the host, or it no longer leads.");
                return;
            }
            if (Instant.now().isAfter(hold.deadline().plus(DRIVER_PATIENCE))) {
                throw new TimeoutException("Its grace period leaves no more time.");
            }
            if (!news.get().equals(told)) {
                told = news.get();
                transfer = leader.prepareToResign(told);
            }
        }
    }

    private Optional<LeaderExit> news(Leader leader) {
        hold.seeClients(
                dispatcher.hasOperationUnderWay(), dispatcher.hasUnfetchedResult(), Instant.now());

        return hold.news(
                standbys.standbySince(any -> true).isPresent(),
                standbys.standbySince(hold::stays).orElse(null),
                standbys.readySince(hold::stays).orElse(null),
                leader.hasForgivenAFailure());
    }

    /**
     * Flink keeps no record of an application that has ended, so a successor would run it again.
     * This process keeps the lease until Flink has deleted the cluster, and then exits by itself.
     */
    private void letTheApplicationEnd() throws InterruptedException {
        LOG.info(
                "The application has ended, so this JobManager stays until Flink has deleted its cluster.");
        while (!hold.clusterIsEnding()
                && Instant.now().isBefore(hold.deadline().minus(CLEAN_UP_TIME))) {
            step();
        }
        dispatcher.endTheApplication();
        Thread.sleep(CLEAN_UP_TIME.multipliedBy(2).toMillis());
    }

    private void step() throws InterruptedException {
        poller.poll(hold::see);
        Thread.sleep(STEP_MILLIS);
    }
}

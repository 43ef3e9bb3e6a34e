package dev.flinkpool.leader;

import dev.flinkpool.internals.DispatcherControl;
import dev.flinkpool.plan.LeaderExit;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.apache.flink.kubernetes.pool.Bequest;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A leader's last seconds. It runs on the signal's thread, so it ends even if the driver hangs. */
final class Resignation {
    private static final Logger LOG = LoggerFactory.getLogger(Resignation.class);
    private static final long STEP_MILLIS = 10;

    /** The driver looks at its deadline twice a second. */
    private static final Duration DRIVER_PATIENCE = Duration.ofSeconds(1);

    /** For Flink to delete the cluster, and to outlast a successor that has started. */
    private static final Duration CLEAN_UP_TIME = Duration.ofSeconds(7);

    private final LeaderHold hold;
    private final PodLookout lookout;
    private final SuccessionEndpoint contenders;
    private final DispatcherControl dispatcher;
    private final Runnable onHold;

    /**
     * @param onHold called once, unless the first look shows that the cluster is ending
     */
    Resignation(
            LeaderHold hold,
            PodLookout lookout,
            SuccessionEndpoint contenders,
            DispatcherControl dispatcher,
            Runnable onHold) {
        this.hold = hold;
        this.lookout = lookout;
        this.contenders = contenders;
        this.dispatcher = dispatcher;
        this.onHold = onHold;
    }

    /** Returns when Flink may shut down. */
    void await(Leader leader, BooleanSupplier stillLeads)
            throws InterruptedException, TimeoutException {
        leader.forgiveFailures();
        while (!lookout.hasTried()) {
            step();
        }
        if (!hold.clusterIsEnding()) {
            onHold.run();
        }
        LeaderExit told = null;
        CompletableFuture<Bequest> bequest = new CompletableFuture<>();
        for (; ; step()) {
            // Read first, since the driver notes an end before it completes the bequest.
            boolean ready =
                    bequest.isDone()
                            && !(bequest.join().jobs.isEmpty() && hold.awaitsClient(Instant.now()));
            boolean leads = stillLeads.getAsBoolean();
            if (leader.applicationHasEnded() || dispatcher.isShuttingDown()) {
                letTheApplicationEnd();
                return;
            }
            if (ready) {
                dispatcher.stopWaitingForClients();
                contenders.bequeath(bequest.join());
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
                bequest = leader.prepareToResign(told);
            }
        }
    }

    private Optional<LeaderExit> news(Leader leader) {
        hold.seeClients(
                dispatcher.hasOperationUnderWay(), dispatcher.hasUnfetchedResult(), Instant.now());

        return hold.news(
                contenders.contenderSince(any -> true).isPresent(),
                contenders.contenderSince(hold::stays).orElse(null),
                contenders.readySince(hold::stays).orElse(null),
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
        lookout.poll(hold::see);
        Thread.sleep(STEP_MILLIS);
    }
}

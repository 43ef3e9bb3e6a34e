package dev.flinkpool.agent;

import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.kubernetes.pool.DriverGateway;
import org.apache.flink.runtime.highavailability.HighAvailabilityServices;
import org.apache.flink.runtime.leaderretrieval.LeaderRetrievalListener;
import org.apache.flink.runtime.resourcemanager.ResourceManagerId;
import org.apache.flink.runtime.rpc.RpcService;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reaches whichever driver leads, at the address that the TaskManager itself uses. So it shares
 * that connection, with its TLS, and needs no name to be looked up again.
 */
final class DriverLink implements LeaderRetrievalListener {
    private static final Logger LOG = LoggerFactory.getLogger(DriverLink.class);

    private final RpcService rpc;
    private final HighAvailabilityServices leaders;
    private final String podUid;
    private final CompletableFuture<Boolean> firstNews = new CompletableFuture<>();
    private volatile @Nullable Leader leader;
    private volatile boolean awaitsNextLeader;
    private boolean following;

    DriverLink(RpcService rpc, HighAvailabilityServices leaders, String podUid) {
        this.rpc = rpc;
        this.leaders = leaders;
        this.podUid = podUid;
    }

    /** Empty if no answer came in that time. For one thread. */
    Optional<Boolean> ask(long waitMillis) throws Exception {
        if (!following) {
            // Never stopped: the process is about to end.
            leaders.getResourceManagerLeaderRetriever().start(this);
            following = true;
            firstNews.completeOnTimeout(false, waitMillis, TimeUnit.MILLISECONDS).get();
        }
        Leader current = leader;
        return current == null ? Optional.empty() : current.ask(waitMillis);
    }

    boolean awaitsNextLeader() {
        return awaitsNextLeader;
    }

    private CompletableFuture<Boolean> put(DriverGateway driver) {

        CompletableFuture<?> unused =
                driver.leavesToNextLeader(podUid).thenAccept(passed -> awaitsNextLeader = passed);
        return driver.holdsStoppingPod(podUid);
    }

    @Override
    public void notifyLeaderAddress(@Nullable String address, @Nullable UUID session) {
        leader =
                address == null || session == null
                        ? null
                        : new Leader(address, ResourceManagerId.fromUuid(session));
        firstNews.complete(true);
    }

    @Override
    public void handleError(Exception failure) {
        LOG.warn("The agent cannot find out which JobManager leads.", failure);
    }

    private final class Leader {
        private final String address;
        private final ResourceManagerId id;
        private @Nullable CompletableFuture<DriverGateway> gateway;
        private @Nullable CompletableFuture<Boolean> question;

        Leader(String address, ResourceManagerId id) {
            this.address = address;
            this.id = id;
        }

        /** An open question is not put again, so a slow driver gets no more of them. */
        Optional<Boolean> ask(long waitMillis) throws InterruptedException {
            if (gateway == null) {
                gateway = rpc.connect(address, id, DriverGateway.class);
            }
            if (question == null) {
                question = gateway.thenCompose(DriverLink.this::put);
            }
            try {
                Boolean answer = question.get(waitMillis, TimeUnit.MILLISECONDS);
                question = null;
                return Optional.of(answer);
            } catch (TimeoutException stillOpen) {
                return Optional.empty();
            } catch (ExecutionException e) {
                LOG.info("The driver at {} does not answer: {}", address, e.getMessage());
                gateway = null;
                question = null;
                return Optional.empty();
            }
        }
    }
}

package dev.flinkpool.leader;

import dev.flinkpool.compat.LinkCheck;
import dev.flinkpool.internals.Lease;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.flink.kubernetes.pool.LeaderGateway;
import org.apache.flink.kubernetes.pool.LeaderTransfer;
import org.apache.flink.kubernetes.pool.LoadedClasses;
import org.apache.flink.kubernetes.utils.Constants;
import org.apache.flink.runtime.leaderretrieval.LeaderRetrievalListener;
import org.apache.flink.runtime.rpc.RpcService;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stands by at whichever other JobManager leads, and takes the lease the moment that it resigns.
 */
final class StandbyJobManager implements LeaderRetrievalListener {
    private static final Logger LOG = LoggerFactory.getLogger(StandbyJobManager.class);
    private static final long RETRY_SECONDS = 5;

    /** The leader loads more as its jobs start and take checkpoints. */
    private static final Duration WARM_UP_INTERVAL = Duration.ofMinutes(5);

    private static final Duration LEASE_POLL = Duration.ofMillis(25);

    /** Flink halts a JVM that takes 5 s to shut down. After that the lease can only expire. */
    private static final Duration LEASE_PATIENCE = Duration.ofSeconds(6);

    private final String podAddress =
            String.valueOf(System.getenv(Constants.ENV_FLINK_POD_IP_ADDRESS));
    private final RpcService rpc;
    private final String ownAddress;
    private final Supplier<Lease> lease;
    private final Executor blockable;
    private final Consumer<LeaderTransfer> onTransfer;
    private volatile @Nullable Watch watch;
    private volatile @Nullable LeaderTransfer transfer;
    private volatile boolean warm;

    /**
     * @param onTransfer called as the lease is tried for. It may block
     */
    StandbyJobManager(
            RpcService rpc,
            String ownAddress,
            Supplier<Lease> lease,
            Executor blockable,
            Consumer<LeaderTransfer> onTransfer) {
        this.rpc = rpc;
        this.ownAddress = ownAddress;
        this.lease = lease;
        this.blockable = blockable;
        this.onTransfer = onTransfer;
    }

    /** Empty unless this JobManager is the first to lead since one resigned. */
    Optional<LeaderTransfer> takeTransfer() {
        Optional<LeaderTransfer> taken = Optional.ofNullable(transfer);
        transfer = null;
        return taken;
    }

    @Override
    public void notifyLeaderAddress(@Nullable String resourceManager, @Nullable UUID session) {
        String address =
                resourceManager == null
                        ? ownAddress
                        : resourceManager.replaceFirst("[^/]*$", LeaderGateway.ENDPOINT);
        Watch current = watch;
        if (address.equals(ownAddress)) {
            // The leader withdraws its address as it resigns, and its answer may still be on its
            // way.
            watch = resourceManager == null ? current : null;
        } else if (current == null || !current.address.equals(address)) {
            transfer = null;
            Watch next = new Watch(address);
            watch = next;
            next.connect();
        }
    }

    @Override
    public void handleError(Exception failure) {
        LOG.warn("Cannot find out which JobManager leads.", failure);
    }

    private static int warmUp(String[] classes) {
        int loaded = LoadedClasses.load(classes, StandbyJobManager.class.getClassLoader());
        LinkCheck.runAhead();
        return loaded;
    }

    private void takeOver(LeaderTransfer received) {
        transfer = received;
        LOG.info("The leader resigns (handover {}).", received.id);
        Lease ours = lease.get();
        Instant due = Instant.now().plus(LEASE_PATIENCE);
        if (ours.isHeldByAnother()) {
            ours.contendAfter(
                    () -> {
                        while (Instant.now().isBefore(due) && ours.isHeldByAnother()) {
                            LockSupport.parkNanos(LEASE_POLL.toNanos());
                        }
                    });
        } else if (ours.isFree()) {
            ours.contendAfter(() -> {});
        }
        onTransfer.accept(received);
    }

    /** The calls to one leader. */
    private final class Watch {
        final String address;
        private Instant nextWarmUp = Instant.MIN;
        private boolean failed;

        Watch(String address) {
            this.address = address;
        }

        void connect() {
            if (this.equals(watch)) {
                retryIfFails(rpc.connect(address, LeaderGateway.class).thenAccept(this::standBy));
            }
        }

        private void standBy(LeaderGateway leader) {
            if (Instant.now().isAfter(nextWarmUp)) {
                nextWarmUp = Instant.now().plus(WARM_UP_INTERVAL);
                CompletableFuture<?> unused =
                        leader.loadedClasses()
                                .thenApplyAsync(StandbyJobManager::warmUp, blockable)
                                .whenComplete(
                                        (loaded, failure) -> warmedUp(leader, loaded, failure));
            }
            retryIfFails(
                    leader.standBy(podAddress, warm)
                            .thenAcceptAsync(
                                    answer -> {
                                        if (!answer.isEmpty()) {
                                            watch = null;
                                            takeOver(answer.get(0));
                                        } else if (this.equals(watch)) {
                                            standBy(leader);
                                        }
                                    },
                                    blockable));
        }

        private void warmedUp(
                LeaderGateway leader, @Nullable Integer loaded, @Nullable Throwable failure) {
            if (failure != null) {
                LOG.info("Could not load the leader's classes ahead: {}", failure.toString());
            } else if (!warm) {
                LOG.info("This JobManager is ready to lead, with {} classes loaded.", loaded);
            }
            warm = true;
            // The call that is open would say so only a second later.
            CompletableFuture<?> unused = leader.standBy(podAddress, true);
        }

        private void retryIfFails(CompletableFuture<?> step) {
            CompletableFuture<?> unused =
                    step.whenComplete(
                            (done, failure) -> {
                                if (failure != null) {
                                    retryAfter(ExceptionUtils.stripCompletionException(failure));
                                }
                            });
        }

        private void retryAfter(Throwable failure) {
            if (!failed) {
                failed = true;
                LOG.info(
                        "Cannot stand by at {}, so Flink's own election decides: {}",
                        address,
                        failure.toString());
            }
            CompletableFuture.delayedExecutor(RETRY_SECONDS, TimeUnit.SECONDS, blockable)
                    .execute(this::connect);
        }
    }
}

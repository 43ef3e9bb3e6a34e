package dev.flinkpool.leader;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.internals.DispatcherControl;
import dev.flinkpool.internals.Lease;
import dev.flinkpool.internals.RecoveredTaskPlacement;
import dev.flinkpool.pod.FixedHostPorts;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.pool.LeaderTransfer;
import org.apache.flink.runtime.highavailability.HighAvailabilityServices;
import org.apache.flink.runtime.rpc.RpcService;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a JobManager does for a change of leader. It lasts as long as the process. */
public final class JobManagerProcess {
    private static final Logger LOG = LoggerFactory.getLogger(JobManagerProcess.class);

    /** Flink halts a JVM that takes 5 s to shut down. */
    private static final Duration OTHERS_PATIENCE = Duration.ofSeconds(6);

    private static final Duration OTHERS_POLL = Duration.ofMillis(50);

    private final Configuration flinkConfig;
    private final Duration timeout;
    private final DispatcherControl dispatcher;
    private final HighAvailabilityServices services;
    private final Lease.Members members = new Lease.Members();
    private final Executor blockable =
            Executors.newCachedThreadPool(
                    new ExecutorThreadFactory("flink-k8s-pool-succession", null));
    private final AtomicReference<@Nullable Leader> leader = new AtomicReference<>();
    private final LeaderEndpoint standbys;
    private final StandbyJobManager standby;

    private JobManagerProcess(
            Configuration flinkConfig,
            Duration timeout,
            RpcService rpc,
            HighAvailabilityServices services)
            throws ReflectiveOperationException {
        this.dispatcher = new DispatcherControl(rpc);
        this.flinkConfig = flinkConfig;
        this.timeout = timeout;
        this.services = services;
        this.standbys = new LeaderEndpoint(rpc, blockable);
        this.standby =
                new StandbyJobManager(
                        rpc,
                        standbys.getAddress(),
                        () -> new Lease(services, members),
                        blockable,
                        transfer -> keepPlaces(rpc, transfer));
    }

    /** Empty if this JobManager is to exit on SIGTERM, as under stock Flink. */
    public static Optional<JobManagerProcess> start(
            Configuration flinkConfig, RpcService rpc, HighAvailabilityServices services) {
        try {
            PoolSettings settings = PoolSettings.parse(flinkConfig);
            if (!settings.jobManagerHandover() || !Lease.isUsedBy(services)) {
                return Optional.empty();
            }
            JobManagerProcess process =
                    new JobManagerProcess(flinkConfig, settings.handoverTimeout(), rpc, services);
            process.standbys.start();
            // Never stopped: it is needed until the process ends.
            services.getResourceManagerLeaderRetriever().start(process.standby);
            StopSignal.delayBy(process::holdIfLeading);
            return Optional.of(process);
        } catch (Exception | LinkageError e) {
            LOG.warn(
                    "This JobManager cannot be handed over, and exits at once when it is evicted.",
                    e);
            return Optional.empty();
        }
    }

    /** Returns what the last leader has left for this one to finish. */
    public Optional<LeaderTransfer> lead(Leader driver) {
        leader.set(driver);
        return standby.takeTransfer();
    }

    public void stepDown(Leader driver) {
        leader.compareAndSet(driver, null);
    }

    /** Whether another JobManager is there to take a transfer. */
    public boolean hasSuccessor() {
        return standbys.standbySince(any -> true).isPresent();
    }

    /**
     * Call when the Deployment has been deleted. It blocks for a few seconds at most. A successor
     * that is starting would take the lease of a leader that goes first, or write HA data again
     * that this one has deleted.
     */
    public void outlastTheOthers() {
        JobManagerPodPoller poller = poller(new Lease(services, members));
        AtomicBoolean alone = new AtomicBoolean();
        for (Deadline due = Deadline.fromNow(OTHERS_PATIENCE);
                due.hasTimeLeft() && !alone.get(); ) {
            poller.poll((pods, askedAt) -> alone.set(pods.isAlone()));
            LockSupport.parkNanos(OTHERS_POLL.toNanos());
        }
    }

    private JobManagerPodPoller poller(Lease lease) {
        return new JobManagerPodPoller(
                lease.client(), flinkConfig.get(KubernetesConfigOptions.CLUSTER_ID), blockable);
    }

    private void holdIfLeading() {
        Leader current = leader.get();
        if (current == null) {
            return;
        }
        try {
            Lease lease = new Lease(services, members);
            new LeaderShutdown(
                            new LeaderHold(
                                    Instant.now(),
                                    timeout,
                                    FixedHostPorts.ofJobManager(flinkConfig)),
                            poller(lease),
                            standbys,
                            dispatcher,
                            () -> LeaseRelease.atShutdown(lease, flinkConfig))
                    .await(current, () -> current.equals(leader.get()));
        } catch (Exception | LinkageError e) {
            LOG.warn("This JobManager stops with no handover.", e);
        }
    }

    private static void keepPlaces(RpcService rpc, LeaderTransfer transfer) {
        try {
            RecoveredTaskPlacement.keep(rpc, transfer.jobs.size(), transfer.places);
        } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
            LOG.warn("Tasks may not go back to their slots, and then download their state.", e);
        }
    }
}

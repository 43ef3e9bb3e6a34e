package dev.flinkpool.flink;

import dev.flinkpool.internals.JobControl;
import dev.flinkpool.jobs.BootedStandbys;
import dev.flinkpool.jobs.JobMoves;
import dev.flinkpool.jobs.Jobs;
import dev.flinkpool.leader.JobManagerProcess;
import dev.flinkpool.leader.Leader;
import dev.flinkpool.plan.LeaderExit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.kubernetes.pool.LeaderTransfer;
import org.apache.flink.util.concurrent.FutureUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One ResourceManager's time as the leader, as its process sees it. */
public final class LeaderSession implements Leader {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderSession.class);

    /** A held TaskManager asks four times a second. */
    private static final long AGENTS_MILLIS = 500;

    private final Optional<JobManagerProcess> process;
    private final PoolDriver driver;
    private final Jobs jobs;
    private final JobMoves moves;
    private final BootedStandbys standbys;
    private final boolean endsWithItsJob;
    private final CompletableFuture<LeaderTransfer> resigned = new CompletableFuture<>();
    private final Map<String, CompletableFuture<?>> closing = new HashMap<>();
    private volatile boolean held;
    private volatile boolean forgaveAFailure;
    private volatile boolean applicationHasEnded;
    private boolean resigning;
    private @Nullable LeaderTransfer unfinished;
    private Set<String> passedOn = Set.of();

    LeaderSession(
            ResourceManagerParts parts,
            PoolDriver driver,
            Jobs jobs,
            JobMoves moves,
            BootedStandbys standbys) {
        this.standbys = standbys;
        this.process = parts.process;
        this.driver = driver;
        this.jobs = jobs;
        this.moves = moves;
        // An application's entry point sets this target. Under HA it has one job.
        this.endsWithItsJob =
                "embedded".equals(parts.configuration().get(DeploymentOptions.TARGET))
                        && parts.configuration()
                                .get(DeploymentOptions.SHUTDOWN_ON_APPLICATION_FINISH);
    }

    Optional<LeaderTransfer> begin() {
        return process.flatMap(own -> own.lead(this));
    }

    void end() {
        process.ifPresent(own -> own.stepDown(this));
    }

    void clusterDeleted() {
        if (held) {
            process.ifPresent(JobManagerProcess::outlastTheOthers);
        }
    }

    void jobEnded(String job) {
        applicationHasEnded = endsWithItsJob;
        // Its master answers no more.
        Optional.ofNullable(closing.get(job)).ifPresent(tasks -> tasks.complete(null));
    }

    @Override
    public void forgiveFailures() {
        held = true;
        driver.wake();
    }

    @Override
    public boolean hasForgivenAFailure() {
        return forgaveAFailure;
    }

    @Override
    public boolean applicationHasEnded() {
        return applicationHasEnded;
    }

    @Override
    public CompletableFuture<LeaderTransfer> prepareToResign(LeaderExit news) {
        driver.engineThread().execute(() -> driver.engine().leaderStops(news));
        return resigned;
    }

    boolean resign(LeaderTransfer transfer) {
        jobs.ids().forEach(job -> jobs.control(job).ifPresent(control -> leave(job, control)));
        boolean hasSuccessor = process.filter(JobManagerProcess::hasSuccessor).isPresent();
        resigning = true;
        unfinished = transfer;
        passedOn = hasSuccessor ? Set.copyOf(transfer.held.keySet()) : Set.of();
        return hasSuccessor;
    }

    boolean hasResigned() {
        return resigning;
    }

    boolean leavesToNextLeader(String podUid) {
        return passedOn.contains(podUid);
    }

    /**
     * The standbys of this pass's cutover first take their slots, to offer them to the next leader.
     */
    void afterPass() {
        if (held) {
            jobs.forgiveFailures(() -> forgaveAFailure = true);
        }
        LeaderTransfer transfer = unfinished;
        if (transfer != null && !standbys.isAnyTakingSlots()) {
            unfinished = null;
            Executor onceAgentsKnow =
                    CompletableFuture.delayedExecutor(
                            passedOn.isEmpty() ? 0 : AGENTS_MILLIS,
                            TimeUnit.MILLISECONDS,
                            Runnable::run);
            List<CompletableFuture<?>> steps = new ArrayList<>(closing.values());
            steps.add(moves.places().thenAcceptAsync(transfer.places::putAll, onceAgentsKnow));
            CompletableFuture<?> unused =
                    FutureUtils.completeAll(steps)
                            .whenComplete((done, failure) -> finish(transfer, failure));
        }
    }

    private void leave(String job, JobControl control) {
        closing.put(
                job,
                control.leaveToNextLeader()
                        .thenAccept(
                                isEnding -> {
                                    if (isEnding) {
                                        applicationHasEnded = endsWithItsJob;
                                    }
                                }));
    }

    private void finish(LeaderTransfer transfer, @Nullable Throwable failure) {
        if (failure != null) {
            LOG.warn(
                    "A job could not be stopped for the next leader, which recovers it as after a crash.",
                    failure);
        }
        resigned.complete(transfer);
    }
}

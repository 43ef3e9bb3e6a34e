package dev.flinkpool.flink;

import dev.flinkpool.internals.JobControl;
import dev.flinkpool.leader.JobManagerProcess;
import dev.flinkpool.leader.Leader;
import dev.flinkpool.plan.LeaderExit;
import dev.flinkpool.warm.WarmMoves;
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
import org.apache.flink.kubernetes.pool.Bequest;
import org.apache.flink.util.concurrent.FutureUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One ResourceManager's time as the leader, as its process sees it. */
final class Term implements Leader {
    private static final Logger LOG = LoggerFactory.getLogger(Term.class);

    /** A held TaskManager asks four times a second. */
    private static final long AGENTS_MILLIS = 500;

    private final Optional<JobManagerProcess> process;
    private final PoolDriver driver;
    private final Jobs jobs;
    private final WarmMoves warm;
    private final boolean endsWithItsJob;
    private final CompletableFuture<Bequest> resigned = new CompletableFuture<>();
    private final Map<String, CompletableFuture<?>> closing = new HashMap<>();
    private volatile boolean held;
    private volatile boolean forgaveAFailure;
    private volatile boolean applicationHasEnded;
    private boolean resigning;
    private @Nullable Bequest unfinished;
    private Set<String> passedOn = Set.of();

    Term(ResourceManagerParts parts, PoolDriver driver, Jobs jobs, WarmMoves warm) {
        this.process = parts.process();
        this.driver = driver;
        this.jobs = jobs;
        this.warm = warm;
        // An application's entry point sets this target. Under HA it has one job.
        this.endsWithItsJob =
                "embedded".equals(parts.configuration().get(DeploymentOptions.TARGET))
                        && parts.configuration()
                                .get(DeploymentOptions.SHUTDOWN_ON_APPLICATION_FINISH);
    }

    Optional<Bequest> begin() {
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
    public CompletableFuture<Bequest> prepareToResign(LeaderExit news) {
        driver.engineThread().execute(() -> driver.engine().leaderStops(news));
        return resigned;
    }

    boolean resign(Bequest bequest) {
        jobs.ids().forEach(job -> jobs.control(job).ifPresent(control -> leave(job, control)));
        boolean hasHeir = process.filter(JobManagerProcess::hasHeir).isPresent();
        resigning = true;
        unfinished = bequest;
        passedOn = hasHeir ? Set.copyOf(bequest.held.keySet()) : Set.of();
        return hasHeir;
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
        Bequest bequest = unfinished;
        if (bequest != null && !warm.isAnyTakingSlots()) {
            unfinished = null;
            Executor onceAgentsKnow =
                    CompletableFuture.delayedExecutor(
                            passedOn.isEmpty() ? 0 : AGENTS_MILLIS,
                            TimeUnit.MILLISECONDS,
                            Runnable::run);
            List<CompletableFuture<?>> steps = new ArrayList<>(closing.values());
            steps.add(warm.places().thenAcceptAsync(bequest.places::putAll, onceAgentsKnow));
            CompletableFuture<?> unused =
                    FutureUtils.completeAll(steps)
                            .whenComplete((done, failure) -> finish(bequest, failure));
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

    private void finish(Bequest bequest, @Nullable Throwable failure) {
        if (failure != null) {
            LOG.warn(
                    "A job could not be stopped for the next leader, which recovers it as after a crash.",
                    failure);
        }
        resigned.complete(bequest);
    }
}

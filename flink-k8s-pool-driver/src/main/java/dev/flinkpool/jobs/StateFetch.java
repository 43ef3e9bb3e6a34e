package dev.flinkpool.jobs;

import dev.flinkpool.internals.StateFiles;
import dev.flinkpool.plan.CatchUp;
import dev.flinkpool.plan.JobMove;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Readiness;
import dev.flinkpool.plan.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.kubernetes.pool.AgentGateway;
import org.apache.flink.kubernetes.pool.StandbyProgress;
import org.apache.flink.kubernetes.pool.StateFile;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one TaskManager up with the checkpoints of the tasks that it will get of one job. The heap
 * carries no file over from one checkpoint to the next, so of that only the last is fetched.
 */
final class StateFetch {
    private static final Duration LOOK_INTERVAL = Duration.ofMillis(500);
    private static final Duration REPORT_INTERVAL = Duration.ofSeconds(10);
    private static final long NO_CHECKPOINT = -1;
    private static final String TOO_MUCH_REPLAY =
            "the job would replay more than one checkpoint interval";
    private static final Logger LOG = LoggerFactory.getLogger(StateFetch.class);

    private final MoveContext context;
    private final JobAgents jobAgents;
    private final AgentGateway standby;
    private final @Nullable PodId leaver;
    private final PodId target;
    private final JobMove move;
    private final CatchUp catchUp;
    private Instant start;
    private StandbyProgress latest = new StandbyProgress(false, 0, 0, 0, "");
    private long sent = NO_CHECKPOINT;
    private CompletableFuture<?> look = CompletableFuture.completedFuture(true);
    private Instant lookedAt = Instant.MIN;
    private Instant reportedAt;
    private boolean everComplete;
    private boolean hasWorthwhileFiles;
    private boolean stopped;

    StateFetch(
            MoveContext context,
            JobAgents jobAgents,
            AgentGateway standby,
            @Nullable PodId leaver,
            PodId target,
            JobMove move) {
        this.target = target;
        this.move = move;
        this.context = context;
        this.jobAgents = jobAgents;
        this.standby = standby;
        this.leaver = leaver;
        this.start = context.now();
        this.reportedAt = start;
        this.catchUp = new CatchUp(start);
        this.hasWorthwhileFiles = jobAgents.job.usesRocksDb();
    }

    /** Call in each pass. */
    void advance() {
        boolean eager = catchUp.readySince() == null && latest.failure.isEmpty();
        if (look.isDone() && (eager || context.hasPassed(LOOK_INTERVAL, lookedAt))) {
            CompletableFuture<?> unused = lookAgain();
        }
    }

    Readiness readiness() {
        boolean fetching =
                latest.missingBytes > 0
                        && (catchUp.readySince() == null || jobAgents.job.usesHeap());
        return Readiness.of(catchUp.readySince(), fetching ? progress() : "");
    }

    /** Whether the next checkpoint is to be fetched whole before the cutover. */
    boolean awaitsLastCheckpoint() {
        return jobAgents.job.usesHeap()
                && catchUp.readySince() != null
                && !catchUp.hasGivenUp()
                && !stopped;
    }

    /**
     * Completes once the standby has the checkpoint that was just taken, or has fallen behind.
     *
     * @param nextPeriodic a cutover after this would replay more than stock Flink could
     */
    CompletableFuture<?> catchUp(Instant nextPeriodic) {
        if (catchUp.readySince() == null || stopped) {
            return CompletableFuture.completedFuture(true);
        }
        Instant now = context.now();
        boolean whole = awaitsLastCheckpoint();
        hasWorthwhileFiles |= whole;
        Instant due =
                Collections.max(List.of(now.plus(CatchUp.MOMENT), whole ? nextPeriodic : now));
        return lookUntil(due)
                .completeOnTimeout(
                        false, Duration.between(now, due).toMillis(), TimeUnit.MILLISECONDS)
                .thenAcceptAsync(
                        complete -> {
                            if (!complete && !stopped) {
                                (whole
                                                ? catchUp.giveUp(
                                                        latest.failure.isEmpty()
                                                                ? TOO_MUCH_REPLAY
                                                                : latest.failure,
                                                        context.now())
                                                : catchUp.fellBehind(context.now()))
                                        .ifPresent(this::announceEnd);
                            }
                        },
                        context.mainThread);
    }

    /**
     * Call once the tasks have stopped. A checkpoint may have completed since the last look, and no
     * file of a full one is found unless the standby has heard of it. It never fails.
     */
    CompletableFuture<?> tellOfTheVeryLast() {
        return stopped || !jobAgents.job.usesRocksDb()
                ? CompletableFuture.completedFuture(true)
                : newFiles()
                        .thenComposeAsync(this::sendAfterTheStop, context.mainThread)
                        .handle((done, failure) -> failure == null || noteFailure(failure))
                        .completeOnTimeout(false, LOOK_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
    }

    void stop() {
        stopped = true;
    }

    private CompletableFuture<Boolean> lookUntil(Instant due) {
        return lookAgain()
                .thenCompose(
                        seen -> {
                            boolean complete = latest.missingBytes == 0 && latest.failure.isEmpty();
                            return complete
                                            || stopped
                                            || !latest.failure.isEmpty()
                                            || context.now().isAfter(due)
                                    ? CompletableFuture.completedFuture(complete)
                                    : lookUntil(due);
                        });
    }

    /** Looks follow one another, and each ends on the main thread. */
    private CompletableFuture<?> lookAgain() {
        lookedAt = context.now();
        look =
                look.thenCompose(before -> newFiles())
                        .thenComposeAsync(this::send, context.mainThread)
                        .thenCompose(accepted -> standby.progress(jobAgents.job.id))
                        .handleAsync(this::see, context.mainThread);
        return look;
    }

    private CompletableFuture<Optional<StateFiles>> newFiles() {
        // After a failure the same checkpoint is sent again, unless a later one has subsumed it.
        long known = latest.failure.isEmpty() ? sent : NO_CHECKPOINT;
        return stopped || !hasWorthwhileFiles
                ? CompletableFuture.completedFuture(Optional.empty())
                : jobAgents.control.filesFor(move, target, known, context.blockable);
    }

    private CompletableFuture<?> send(Optional<StateFiles> found) {
        if (found.isEmpty() || stopped) {
            return CompletableFuture.completedFuture(true);
        }
        List<StateFile> files = found.get().files;
        if (found.get().checkpoint == sent) {
            Optional<String> end = catchUp.failed(latest.failure, context.now());
            end.ifPresent(this::announceEnd);
            if (catchUp.hasGivenUp()) {
                // Flink's own download may need the room.
                stopped = true;
                files = List.of();
            }
        }
        if (latest.readBytes == 0) {
            start = context.now();
        }
        sent = found.get().checkpoint;
        return standby.fetch(jobAgents.job.id, files, context.settings.fetchBytesPerSecond());
    }

    private CompletableFuture<?> sendAfterTheStop(Optional<StateFiles> found) {
        return found.isEmpty() || found.get().files.isEmpty()
                ? CompletableFuture.completedFuture(true)
                : standby.fetch(
                        jobAgents.job.id,
                        found.get().files,
                        context.settings.fetchBytesPerSecond());
    }

    private boolean noteFailure(Throwable failure) {
        LOG.info(
                "{} may not have heard of the last checkpoint: {}",
                target.name(),
                MoveContext.causeOf(failure));
        return false;
    }

    private boolean see(@Nullable StandbyProgress progress, @Nullable Throwable failure) {
        if (progress == null) {
            String why = failure == null ? "" : MoveContext.causeOf(failure);
            latest =
                    new StandbyProgress(
                            latest.warm,
                            latest.wantedBytes,
                            latest.missingBytes,
                            latest.readBytes,
                            why);
            sent = NO_CHECKPOINT;
            catchUp.failed(why, context.now()).ifPresent(this::announceEnd);
            return false;
        }
        context.observer.fetchedAhead(
                move.job(), Math.max(0, progress.readBytes - latest.readBytes));
        latest = progress;
        if (progress.failure.isEmpty()) {
            catchUp.see(progress.missingBytes, progress.warm, context.now())
                    .ifPresent(this::announceEnd);
            report();
        }
        return true;
    }

    private void report() {
        if (!everComplete) {
            context.rate.saw(
                    latest.readBytes, Duration.between(start, context.now()), context.now());
        }
        boolean complete = latest.missingBytes == 0;
        boolean due = complete ? !everComplete : context.hasPassed(REPORT_INTERVAL, reportedAt);
        if (due && latest.wantedBytes > 0 && !stopped) {
            reportedAt = context.now();
            context.say(
                    Reason.FETCHING_STATE,
                    "%s %s.",
                    leaver == null ? target.name() : "The standby for " + leaver.name(),
                    progress());
        }
        everComplete |= complete && latest.wantedBytes > 0;
    }

    private String progress() {
        return String.format(
                "has fetched %s of %s of the state of job %s",
                MoveContext.mebibytes(latest.wantedBytes - latest.missingBytes),
                MoveContext.mebibytes(latest.wantedBytes),
                jobAgents.job.id);
    }

    private void announceEnd(String why) {
        context.say(
                Reason.STATE_NOT_FETCHED,
                "The %s to fetch the state of job %s: %s. What is missing is downloaded after the cutover.",
                leaver == null
                        ? "rescale no longer waits for " + target.name()
                        : "handover of " + leaver.name() + " no longer waits for its standby",
                jobAgents.job.id,
                why);
    }
}

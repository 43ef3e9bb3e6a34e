package dev.flinkpool.jobs;

import dev.flinkpool.internals.JobControl;
import dev.flinkpool.plan.Backoff;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.Recovery;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.jspecify.annotations.Nullable;

/**
 * Follows one job, but only while someone asks about it. It lives on the main thread. A look is two
 * cheap calls. The costly graph is read only while the job's status is running, and ever more
 * rarely while its tasks are not.
 */
final class JobWatch {
    private static final Duration INTERVAL = Duration.ofSeconds(2);
    private static final Duration INTERVAL_IN_A_HANDOVER = Duration.ofMillis(200);

    /** Beyond this, the last answer is no reason to move a worker. */
    private static final Duration SHELF_LIFE = Duration.ofSeconds(30);

    /** The first wait between two reads of a graph, for 40 tasks or fewer. More wait longer. */
    private static final long GRAPH_MILLIS = 200;

    private static final long GRAPH_MILLIS_PER_TASK = 5;
    private static final long LONGEST_GRAPH_MILLIS = 60_000;
    private static final int GRAPH_WAIT_GROWTH = 25;

    /** A call or two fail whenever a job ends. */
    private static final int FAILURES_THAT_LAST = 3;

    private static final Set<JobState> LASTING =
            Set.of(
                    JobState.BATCH,
                    JobState.NO_CHECKPOINTING,
                    JobState.NO_RESTARTS,
                    JobState.FEW_RESTARTS);

    private final JobMasterCalls master;
    private final Configuration clusterConfig;
    private final Executor mainThread;
    private final Clock clock;
    private final Consumer<Throwable> onLastingFailure;
    private JobState state = JobState.UNKNOWN;
    private @Nullable GraphReading reading;
    private long restores;
    private long stateBytes;
    private int readsInARow;
    private Instant nextRead = Instant.MIN;
    private Instant lastLoss = Instant.MIN;
    private boolean recovering;
    private boolean asking;
    private Instant answeredAt = Instant.MIN;
    private int failures;
    private String status = "UNKNOWN";
    private Instant nextStatus = Instant.MIN;

    JobWatch(
            JobMasterCalls master,
            Configuration clusterConfig,
            Executor mainThread,
            Clock clock,
            Consumer<Throwable> onLastingFailure) {
        this.master = master;
        this.clusterConfig = clusterConfig;
        this.mainThread = mainThread;
        this.clock = clock;
        this.onLastingFailure = onLastingFailure;
    }

    JobState state() {
        if (LASTING.contains(state)) {
            return state;
        }
        if (clock.instant().isAfter(answeredAt.plus(SHELF_LIFE))) {
            state = JobState.UNKNOWN;
        }
        lookEvery(INTERVAL);
        return state;
    }

    /**
     * @param gone the UIDs of the pods that the job has lost
     */
    Recovery recovery(Set<String> gone, Instant since) {
        if (since.isAfter(lastLoss)) {
            lastLoss = since;
            readSoon();
        }
        Recovery recovery = reading == null ? Recovery.PENDING : reading.recovery(gone, since);
        if (recovery.kind() == Recovery.Kind.PENDING) {
            recovering = true;
            lookEvery(INTERVAL_IN_A_HANDOVER);
        }
        return recovery;
    }

    CompletableFuture<?> checkpoint() {
        return master.checkpoint().get().whenCompleteAsync((done, failure) -> {}, mainThread);
    }

    /** Flink's own word. It costs one cheap call, also for a job whose state is no longer read. */
    String status() {
        if (clock.instant().isAfter(nextStatus)) {
            nextStatus = Instant.MAX;
            CompletableFuture<?> unused =
                    master.status()
                            .get()
                            .whenCompleteAsync(
                                    (told, failure) -> {
                                        status = told == null ? "UNKNOWN" : told.name();
                                        nextStatus = clock.instant().plus(INTERVAL);
                                    },
                                    mainThread);
        }
        return status;
    }

    long stateShare() {
        return reading == null ? 0 : reading.shareOf(stateBytes);
    }

    Optional<JobControl> control() {
        return master.control();
    }

    private void lookEvery(Duration interval) {
        if (!asking && clock.instant().isAfter(answeredAt.plus(interval))) {
            asking = true;
            CompletableFuture<?> unused =
                    master.status()
                            .get()
                            .thenComposeAsync(this::fromStatus, mainThread)
                            .whenCompleteAsync(this::answered, mainThread);
        }
    }

    private CompletableFuture<JobState> fromStatus(JobStatus status) {
        if (status == JobStatus.RUNNING) {
            return master.checkpointStats().get().thenComposeAsync(this::fromStats, mainThread);
        }
        readSoon();
        return CompletableFuture.completedFuture(unsettled());
    }

    /** Any restore shows in the count, also one between two looks. */
    private CompletableFuture<JobState> fromStats(@Nullable CheckpointStatsSnapshot stats) {
        boolean restored = JobStates.restores(stats) != restores;
        restores = JobStates.restores(stats);
        stateBytes = JobStates.stateBytes(stats);
        if (restored) {
            readSoon();
        }
        boolean steady =
                !restored && (state == JobState.MOVABLE || state == JobState.NO_CHECKPOINT_YET);
        if ((recovering || !steady) && !clock.instant().isBefore(nextRead)) {
            return readGraph();
        }
        return CompletableFuture.completedFuture(
                !steady
                        ? unsettled()
                        : JobStates.hasCheckpoint(stats)
                                ? JobState.MOVABLE
                                : JobState.NO_CHECKPOINT_YET);
    }

    private JobState unsettled() {
        return LASTING.contains(state) ? state : JobState.RESTORING;
    }

    private void readSoon() {
        readsInARow = 0;
        nextRead = Instant.MIN;
    }

    private CompletableFuture<JobState> readGraph() {
        Instant askedAt = clock.instant();
        return master.graph()
                .get()
                .thenApplyAsync(
                        info -> {
                            var graph = info.getArchivedExecutionGraph();
                            reading = new GraphReading(graph, askedAt);
                            recovering = false;
                            nextRead = askedAt.plus(graphPause(reading.tasks(), askedAt));
                            return JobStates.of(graph, clusterConfig, control().isPresent());
                        },
                        mainThread);
    }

    private Duration graphPause(int tasks, Instant now) {
        long first = Math.max(GRAPH_MILLIS, tasks * GRAPH_MILLIS_PER_TASK);
        long longest = Math.min(LONGEST_GRAPH_MILLIS, first * GRAPH_WAIT_GROWTH);
        return new Backoff(Duration.ofMillis(first), Duration.ofMillis(longest))
                .pause(++readsInARow, now.toEpochMilli());
    }

    private void answered(@Nullable JobState answer, @Nullable Throwable failure) {
        asking = false;
        answeredAt = clock.instant();
        state = answer == null ? JobState.UNKNOWN : answer;
        failures = failure == null ? 0 : failures + 1;
        if (failure != null && failures == FAILURES_THAT_LAST) {
            onLastingFailure.accept(failure);
        }
    }
}

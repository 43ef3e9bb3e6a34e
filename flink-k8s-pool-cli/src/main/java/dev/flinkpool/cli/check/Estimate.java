package dev.flinkpool.cli.check;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.cli.report.Table;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.jobs.FetchRate;
import dev.flinkpool.kube.StoredMove;
import dev.flinkpool.plan.Outcome;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.function.LongToDoubleFunction;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import org.apache.flink.kubernetes.pool.JobOutline;

/** What the drain of one TaskManager would cost a running job. Times are in seconds. */
final class Estimate {
    /** What a back end leaves in the pause. */
    enum Restore {
        LINKED,
        DESERIALISED,
        DOWNLOADED,
        /** ForSt downloads the state of operators that use the synchronous API. */
        REMOTE;

        static Restore of(String stateBackend, boolean changelog) {
            if (JobOutline.keepsStateRemote(stateBackend)) {
                return REMOTE;
            }
            if (changelog) {
                return DOWNLOADED;
            }
            return stateBackend.contains("RocksDB")
                    ? LINKED
                    : stateBackend.contains("HashMap") ? DESERIALISED : DOWNLOADED;
        }
    }

    /** What the JobManager says of the job. */
    static final class Job {
        final String id;
        final Restore restore;
        final int vertices;
        final long shareBytes;
        final double checkpoint;

        Job(String id, Restore restore, int vertices, long shareBytes, double checkpoint) {
            this.id = id;
            this.restore = restore;
            this.vertices = vertices;
            this.shareBytes = shareBytes;
            this.checkpoint = checkpoint;
        }
    }

    // These stand in until a move has been seen. They are from the benchmarks.
    private static final double BOOT = 10;
    private static final double RESTART_OF_A_VERTEX = 0.75;
    private static final double LONGEST_RESTART = 5;
    private static final double DESERIALISED_BYTES_PER_SECOND = 200 << 20;

    private static final double STORAGE_BYTES_PER_SECOND = FetchRate.ASSUMED_BYTES_PER_SECOND;

    private final Job job;
    private final PoolSettings settings;
    private final List<StoredMove> seen;

    Estimate(Job job, PoolSettings settings, List<StoredMove> moves) {
        this.job = job;
        this.settings = settings;
        this.seen =
                moves.stream()
                        .filter(
                                move ->
                                        move.hasEnded()
                                                && move.pauseMillis != null
                                                && move.jobs.contains(job.id)
                                                && !move.movesTheJobManager()
                                                && !move.isRescale())
                        .collect(toList());
    }

    String text() {
        return String.format(
                Locale.ROOT,
                "Job %s: a drain would take about %.0f s, and pause it for about %.1f s, going by %.0f MiB of state on a TaskManager and %s.\nTo shorten it most: %s\n",
                Table.oneLine(job.id),
                drain(),
                pause(),
                job.shareBytes / (double) (1 << 20),
                seen.isEmpty()
                        ? "no move so far"
                        : seen.size() == 1 ? "its one move" : "its last " + seen.size() + " moves",
                advice());
    }

    Map<String, Object> json() {
        return Map.of(
                "job",
                job.id,
                "pauseSeconds",
                Math.round(pause() * 10) / 10.0,
                "drainSeconds",
                Math.round(drain()),
                "shareBytes",
                job.shareBytes,
                "movesSeen",
                seen.size(),
                "advice",
                advice());
    }

    private double pause() {
        double restart = Math.min(LONGEST_RESTART, RESTART_OF_A_VERTEX * Math.max(2, job.vertices));
        return median(
                        move ->
                                adjusted(
                                        Objects.requireNonNull(move.pauseMillis) / 1000.0,
                                        move,
                                        this::inThePause))
                .orElse(
                        restart
                                + inThePause(job.shareBytes)
                                + (settings.handoverEnabled() ? 0 : BOOT));
    }

    private double drain() {
        double held =
                median(move -> adjusted(move.took().toMillis() / 1000.0, move, this::ahead))
                        .orElse(BOOT + ahead(job.shareBytes) + job.checkpoint);
        return settings.handoverEnabled() ? Math.min(held, timeout()) : 0;
    }

    /** What that move would have taken with today's state. */
    private double adjusted(double then, StoredMove move, LongToDoubleFunction cost) {
        if (job.restore == Restore.REMOTE) {
            // The driver does not size it.
            return then;
        }
        return Math.max(
                then / 2,
                then + cost.applyAsDouble(job.shareBytes) - cost.applyAsDouble(move.shareBytes));
    }

    private OptionalDouble median(ToDoubleFunction<StoredMove> value) {
        return seen.stream().mapToDouble(value).sorted().skip(seen.size() / 2).findFirst();
    }

    private double inThePause(long bytes) {
        return downloading(bytes) + deserialising(bytes);
    }

    private double downloading(long bytes) {
        return isFetchedAhead() && ahead(bytes) < timeout() ? 0 : bytes / STORAGE_BYTES_PER_SECOND;
    }

    private double deserialising(long bytes) {
        return job.restore == Restore.DESERIALISED ? bytes / DESERIALISED_BYTES_PER_SECOND : 0;
    }

    private double ahead(long bytes) {
        return isFetchedAhead()
                ? bytes
                        / Math.min(
                                STORAGE_BYTES_PER_SECOND, (double) settings.fetchBytesPerSecond())
                : 0;
    }

    private boolean isFetchedAhead() {
        return settings.warmState()
                && (job.restore == Restore.LINKED || job.restore == Restore.DESERIALISED);
    }

    private double timeout() {
        return (double) settings.handoverTimeout().toSeconds();
    }

    /** The remedy for the largest part of the pause. */
    private String advice() {
        if (!settings.handoverEnabled()) {
            return "remove kubernetes.pool.handover.enabled.";
        }
        if (mostly(move -> Outcome.NO_STANDBY.label().equals(move.outcome))) {
            return "leave room for a standby. Its last moves had none.";
        }
        if (mostly(move -> Outcome.ENDED_EARLY.label().equals(move.outcome))) {
            return "let its pods have their grace period. Its last moves were cut short.";
        }
        double download = downloading(job.shareBytes);
        double heap = deserialising(job.shareBytes);
        if (download == 0 && mostly(move -> move.cold)) {
            return "mend what kept its state from being fetched. The log has it under StateNotFetched or NoWarmState.";
        }
        if (pause() - download - heap > Math.max(download, heap)) {
            return "let its TaskManagers use more CPU, with kubernetes.taskmanager.cpu.limit-factor. Most of the pause is the tasks' start.";
        }
        if (heap >= download) {
            return "set state.backend.type to rocksdb. The heap is deserialised in the pause.";
        }
        if (job.restore == Restore.REMOTE) {
            return "use rocksdb, unless every operator uses asynchronous state. ForSt downloads the others' in the pause.";
        }
        if (job.restore == Restore.DOWNLOADED) {
            return "use rocksdb, with state.changelog.enabled off. Its state is downloaded in the pause.";
        }
        return settings.warmState()
                ? "raise kubernetes.pool.handover.timeout, or the fetch-rate. Its state cannot be fetched in time."
                : "turn warm state back on. Its state is downloaded in the pause.";
    }

    private boolean mostly(Predicate<StoredMove> test) {
        return 2 * seen.stream().filter(test).count() > seen.size();
    }
}

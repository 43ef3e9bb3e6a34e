package dev.flinkpool.observe;

import dev.flinkpool.engine.Observer;
import dev.flinkpool.plan.HandoverPhase;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Outcome;
import dev.flinkpool.plan.ProtectionCause;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Status;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Histogram;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.ThreadSafeSimpleCounter;
import org.apache.flink.runtime.metrics.DescriptiveStatisticsHistogram;

/** The driver's Flink metrics. Reporters read them from threads of their own. */
public final class PoolMetrics implements Observer {
    private static final int TIMED_HANDOVERS = 100;

    /** Long enough for any scrape to see a pause. */
    private static final Duration RECENT = Duration.ofMinutes(2);

    private static final Map<String, ToIntFunction<Status.Pool>> PHASES =
            Map.of(
                    "running", Status.Pool::running,
                    "pending", Status.Pool::pending,
                    "standby", Status.Pool::standby,
                    "leaving", Status.Pool::leaving);

    private final MetricGroup group;
    private final Map<Reason, Counter> reports = new EnumMap<>(Reason.class);
    private final Map<Reason, Counter> outcomes = new EnumMap<>(Reason.class);
    private final Map<Counted, Counter> counts = new EnumMap<>(Counted.class);
    private final Counter fetchedAhead;
    private final Map<Instant, Duration> recentPauses = new ConcurrentHashMap<>();
    private final Histogram handoverMillis;
    private final Histogram pauseMillis;
    private final Set<String> poolsWithGauges = new HashSet<>();
    private volatile Status status = Status.EMPTY;
    private volatile Map<ProtectionCause, Integer> protectedWorkers = Map.of();

    /** Counters exist from the start, so that a rate has a zero to rise from. */
    public PoolMetrics(MetricGroup resourceManager) {
        group = resourceManager.addGroup("k8sPool");
        for (Reason reason : Reason.values()) {
            reports.put(reason, counter(group.addGroup("reason", reason.toString()), "reports"));
        }
        for (Outcome outcome : Outcome.values()) {
            // Kept apart, since alerts take every other outcome than two for a failover.
            String family = outcome.phase() == HandoverPhase.ABORTED ? "aborted" : "outcome";
            outcomes.put(
                    outcome.reason(),
                    counter(group.addGroup(family, outcome.label()), "handovers"));
        }
        group.counter("spillOvers", Objects.requireNonNull(reports.get(Reason.SPILL_OVER)));
        group.counter(
                "plannedRestarts", Objects.requireNonNull(reports.get(Reason.PLANNED_RESTART)));
        counts.put(Counted.API_ERRORS, counter(group, "apiErrors"));
        fetchedAhead = counter(group, "bytesFetchedAhead");
        group.counter("coldMoves", Objects.requireNonNull(reports.get(Reason.COLD_MOVE)));
        group.gauge("recentPauseMillis", (Gauge<Long>) this::longestRecentPause);
        counts.put(Counted.FETCHED_AFTER_CUTOVER, counter(group, "bytesFetchedAfterCutover"));
        handoverMillis =
                group.histogram(
                        "handoverMillis", new DescriptiveStatisticsHistogram(TIMED_HANDOVERS));
        pauseMillis =
                group.histogram("pauseMillis", new DescriptiveStatisticsHistogram(TIMED_HANDOVERS));
        group.gauge("unplaced", (Gauge<Integer>) () -> status.unplaced());
        for (ProtectionCause cause : ProtectionCause.values()) {
            Gauge<Integer> count = () -> protectedWorkers.getOrDefault(cause, 0);
            group.addGroup("protected")
                    .addGroup("reason", cause.label())
                    .gauge("taskManagers", count);
        }
    }

    @Override
    public void notice(Notice notice) {
        Stream.of(reports, outcomes)
                .map(counters -> counters.get(notice.reason()))
                .filter(Objects::nonNull)
                .forEach(Counter::inc);
        Duration took = notice.took();
        if (took != null) {
            handoverMillis.update(took.toMillis());
        }
        Duration pause = notice.pause();
        if (pause != null) {
            pauseMillis.update(pause.toMillis());
            forgetOldPauses();
            recentPauses.put(Instant.now(), pause);
        }
    }

    @Override
    public void status(Status latest) {
        status = latest;
        for (Status.Pool pool : latest.pools()) {
            if (poolsWithGauges.add(pool.name())) {
                PHASES.forEach((phase, count) -> addGauge(pool.name(), phase, count));
            }
        }
    }

    @Override
    public void protectedWorkers(Map<ProtectionCause, Integer> latest) {
        protectedWorkers = latest;
    }

    @Override
    public void count(Counted what, long more) {
        Objects.requireNonNull(counts.get(what)).inc(more);
    }

    @Override
    public void fetchedAhead(String job, long moreBytes) {
        fetchedAhead.inc(moreBytes);
    }

    private long longestRecentPause() {
        forgetOldPauses();
        return recentPauses.values().stream().mapToLong(Duration::toMillis).max().orElse(0);
    }

    private void forgetOldPauses() {
        recentPauses.keySet().removeIf(at -> at.plus(RECENT).isBefore(Instant.now()));
    }

    /** Flink's interface cannot remove a metric, so a pool that is gone reads zero. */
    private void addGauge(String pool, String phase, ToIntFunction<Status.Pool> count) {
        Gauge<Integer> gauge =
                () ->
                        status.pools().stream()
                                .filter(p -> p.name().equals(pool))
                                .mapToInt(count)
                                .sum();
        group.addGroup("pool", pool).addGroup("phase", phase).gauge("taskManagers", gauge);
    }

    private static Counter counter(MetricGroup group, String name) {
        return group.counter(name, new ThreadSafeSimpleCounter());
    }
}

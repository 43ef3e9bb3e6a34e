package dev.flinkpool.observe;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.engine.Observer;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.ProtectionCause;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Status;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Histogram;
import org.apache.flink.metrics.Metric;
import org.apache.flink.runtime.metrics.groups.ResourceManagerMetricGroup;
import org.apache.flink.runtime.metrics.util.TestingMetricRegistry;
import org.junit.jupiter.api.Test;

class PoolMetricsTest {
    private final Map<String, Metric> registered = new TreeMap<>();
    private final PoolMetrics metrics =
            new PoolMetrics(
                    ResourceManagerMetricGroup.create(
                            TestingMetricRegistry.builder()
                                    .setRegisterConsumer(
                                            (metric, name, group) ->
                                                    registered.put(
                                                            group.getQueryServiceMetricInfo(
                                                                                    text -> text)
                                                                            .scope
                                                                    + "."
                                                                    + name,
                                                            metric))
                                    .build(),
                            "host"));

    @Test
    void taskManagersAreCountedByPoolAndPhaseAndARemovedPoolReadsZero() {
        metrics.status(Status.of(1, 0, 1, List.of(Status.Pool.of("spot", 4, 3, 2, 1, "")), 5));

        assertThat(Stream.of("running", "pending", "standby", "leaving"))
                .map(phase -> value("pool.spot.phase." + phase + ".taskManagers"))
                .containsExactly(4L, 3L, 2L, 1L);
        assertThat(value("unplaced")).isEqualTo(5);

        metrics.status(Status.EMPTY);
        assertThat(value("pool.spot.phase.running.taskManagers")).isZero();
    }

    @Test
    void protectedTaskManagersAreCountedByReason() {
        metrics.protectedWorkers(Map.of(ProtectionCause.BATCH, 2, ProtectionCause.STARTING, 1));
        metrics.protectedWorkers(Map.of(ProtectionCause.BATCH, 3));

        assertThat(value("protected.reason.batch.taskManagers")).isEqualTo(3);
        assertThat(value("protected.reason.starting.taskManagers")).isZero();
    }

    @Test
    void handoversAreCountedByOutcomeAndTimed() {
        metrics.notice(Notice.of(Reason.HANDOVER_STARTED, ""));
        metrics.notice(
                Notice.of(Reason.HANDOVER_COMPLETED, "")
                        .timed(Duration.ofSeconds(7), Duration.ofMillis(800)));
        metrics.notice(
                Notice.of(Reason.HANDOVER_NO_STANDBY, "").timed(Duration.ofSeconds(300), null));
        metrics.notice(Notice.of(Reason.HANDOVER_CALLED_OFF, ""));

        assertThat(Stream.of("completed", "noStandby", "noCheckpoint", "endedEarly", "idle"))
                .map(outcome -> value("outcome." + outcome + ".handovers"))
                .containsExactly(1L, 1L, 0L, 0L, 0L);
        assertThat(
                        ((Histogram) registered.get("k8sPool.handoverMillis"))
                                .getStatistics()
                                .getValues())
                .containsExactlyInAnyOrder(7_000, 300_000);
        assertThat(((Histogram) registered.get("k8sPool.pauseMillis")).getStatistics().getValues())
                .containsExactly(800);
        assertThat(value("aborted.calledOff.handovers")).isOne();
        assertThat(value("recentPauseMillis")).isEqualTo(800);
    }

    @Test
    void spillOversAndApiErrorsAreCounted() {
        metrics.notice(Notice.of(Reason.SPILL_OVER, ""));
        metrics.count(Observer.Counted.API_ERRORS, 1);
        metrics.count(Observer.Counted.API_ERRORS, 1);

        assertThat(value("spillOvers")).isEqualTo(1);
        assertThat(value("reason.SpillOver.reports")).isEqualTo(1);
        assertThat(value("apiErrors")).isEqualTo(2);
    }

    private long value(String name) {
        Metric metric = registered.get("k8sPool." + name);
        return metric instanceof Counter counter
                ? counter.getCount()
                : ((Number) ((Gauge<?>) metric).getValue()).longValue();
    }
}

package dev.flinkpool.cli.check;

import static dev.flinkpool.cli.check.Checked.assertFinding;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.PoolSettings;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The checks that read only keys, and the answer that they come to. */
class EvictionCostTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    execution.checkpointing.interval=60s | OK NONE       | interval is 1 min
                                                         | WARN OBSTACLE | execution.checkpointing.interval is not set
                    execution.checkpointing.interval=0   | WARN OBSTACLE | interval is 0
                    execution.runtime-mode=batch & execution.checkpointing.interval=1min | WARN OBSTACLE | BATCH
                    """)
    void checkpoints(String flags, String verdict, String words) {
        assertFinding(Checkpointing.check(config(flags)).get(0), verdict, words);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    state.backend.type=rocksdb & execution.checkpointing.incremental=true | OK NONE        | can be fetched ahead
                    state.backend=RocksDB & state.backend.incremental=true                | OK NONE        | can be fetched ahead
                    state.backend.type=org.apache.flink.contrib.streaming.state.EmbeddedRocksDBStateBackendFactory & state.backend.incremental=true | OK NONE | can be fetched ahead
                    state.backend.type=forst                                              | OK NONE        | as it goes
                    state.backend.type=rocksdb                                            | OK NONE        | can be fetched ahead
                    state.backend.type=hashmap & execution.checkpointing.incremental=true | WARN CONDITION | is hashmap, so the state is on the heap
                    state.backend.type=com.example.OwnFactory                             | WARN CONDITION | nothing is fetched ahead
                                                                                          | WARN CONDITION | is not set
                    state.backend.type=rocksdb & state.backend.incremental=true & state.backend.changelog.enabled=true | WARN CONDITION | state.changelog.enabled is true
                    """)
    void state(String flags, String verdict, String words) {
        assertFinding(Checkpointing.check(config(flags)).get(1), verdict, words);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    high-availability.type=kubernetes | OK NONE       | outlast
                    high-availability=org.apache.flink.kubernetes.highavailability.KubernetesHaServicesFactory | OK NONE | outlast
                                                      | WARN OBSTACLE | high-availability.type is NONE
                    high-availability.type=zookeeper  | WARN OBSTACLE | fails over
                    high-availability.type=kubernetes & kubernetes.pool.handover.jobmanager=false | WARN OBSTACLE | handover.jobmanager is false
                    """)
    void highAvailability(String flags, String verdict, String words) {
        assertFinding(
                JobManagerGrace.highAvailability(config(flags), settings(flags)), verdict, words);
    }

    @ParameterizedTest
    @CsvSource({
        "handover.enabled, WARN OBSTACLE",
        "handover.planned-restart, WARN OBSTACLE",
        "handover.warm-state, WARN CONDITION",
        "agent.enabled, WARN CONDITION"
    })
    void theDriversOwnKeys(String name, String verdict) {
        String key = PoolSettings.KEY_PREFIX + name;

        assertThat(HandoverKeys.check(settings(key + "=true"))).isEmpty();
        assertFinding(
                HandoverKeys.check(settings(key + "=false")).get(0), verdict, key + " is false");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    job.autoscaler.enabled=true | OK NONE | min-interval is 25 min
            job.autoscaler.enabled=true & kubernetes.pool.eviction.min-interval=10min | WARN OBSTACLE | min-interval is 10 min. Raise it to at least 20 min.
                    kubernetes.operator.job.autoscaler.enabled=true | OK NONE | job.autoscaler.stabilization.interval (5 min) and job.autoscaler.metrics.window (15 min)
                    job.autoscaler.enabled=true & kubernetes.pool.eviction.min-interval=20min | OK NONE | min-interval is 20 min
                    job.autoscaler.enabled=true & job.autoscaler.metrics.window=3m            | OK NONE | needs 8 min
                    job.autoscaler.enabled=true & kubernetes.operator.job.autoscaler.metrics.window=1h | WARN OBSTACLE | kubernetes.operator.job.autoscaler.metrics.window (1 h)
                    job.autoscaler.enabled=true & kubernetes.operator.job.autoscaler.metrics.window=1h & job.autoscaler.metrics.window=1m | OK NONE | and job.autoscaler.metrics.window (1 min)
                    job.autoscaler.enabled=true & job.autoscaler.metrics.window=1m & kubernetes.pool.eviction.policy=allow | WARN OBSTACLE | policy is allow
                    """)
    void theAutoscalersWindow(String flags, String verdict, String words) {
        assertFinding(
                AutoscalerWindow.check(config(flags), settings(flags)).get(0), verdict, words);
    }

    @ParameterizedTest
    @CsvSource({
        "job.autoscaler.metrics.window=1h",
        "job.autoscaler.enabled=false & kubernetes.operator.job.autoscaler.enabled=true",
        "job.autoscaler.enabled=true & kubernetes.pool.eviction.policy=block"
    })
    void theWindowDoesNotMatterWithoutThatAutoscalerOrWithoutMoves(String flags) {
        assertThat(AutoscalerWindow.check(config(flags), settings(flags))).isEmpty();
    }

    @Test
    void anAdaptiveJobOnRocksDbIsToldOfTheOptionsThatItLacks() {
        String job = "jobmanager.scheduler=adaptive & state.backend.type=rocksdb";
        String two =
                job
                        + " & state.backend.rocksdb.use-ingest-db-restore-mode=true & state.backend.rocksdb.rescaling.use-delete-files-in-range=true";
        String third = "state.backend.rocksdb.incremental-restore-async-compact-after-rescale";

        assertThat(Rescaling.check(config("state.backend.type=rocksdb"))).isEmpty();
        assertThat(Rescaling.check(config("jobmanager.scheduler=adaptive"))).isEmpty();
        assertFinding(
                Rescaling.check(config(two)).get(0), "WARN NONE", "set to true: " + third + ".");
        assertFinding(
                Rescaling.check(config(two + " & " + third + "=true")).get(0),
                "OK NONE",
                "whole files");
    }

    @Test
    void theAnswerIsYesOnlyWithNoObstacleAndNoCondition() {
        Finding harmless = Finding.warn("rights", "");
        Finding small = harmless.cheapIf("it is small");
        Finding quick = harmless.cheapIf("it is quick");

        assertThat(new Answer(List.of(harmless)).json()).containsEntry("cheap", "yes");
        assertThat(new Answer(List.of(small, quick, small)).json())
                .isEqualTo(
                        Map.of(
                                "cheap",
                                "maybe",
                                "answer",
                                "Yes, if it is small, and if it is quick.",
                                "obstacles",
                                List.of(),
                                "conditions",
                                List.of("it is small", "it is quick")));
        assertThat(new Answer(List.of(small, harmless.costlyAs("it is big"))).json())
                .containsEntry("cheap", "no");
        assertThat(
                        new Answer(
                                        List.of(
                                                harmless.costlyAs("it is big"),
                                                Finding.fail("quota", "")))
                                .text())
                .isEqualTo(
                        "Will evicting this job be cheap? No: it fails the check of quota; it is big.\n");
    }

    private static Configuration config(String flags) {
        return Checked.input("", flags).configuration();
    }

    private static PoolSettings settings(String flags) {
        return PoolSettings.parse(config(flags));
    }
}

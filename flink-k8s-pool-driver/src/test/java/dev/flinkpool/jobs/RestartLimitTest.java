package dev.flinkpool.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Map;
import org.apache.flink.api.common.restartstrategy.RestartStrategies;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RestartLimitTest {
    @ParameterizedTest
    @CsvSource({
        "Disable, , , NO_RESTARTS",
        "fixed-delay, , , LIMITED",
        "fixeddelay, fixed-delay.attempts, 0, NO_RESTARTS",
        "fixed-delay, fixed-delay.attempts, 2147483647, UNLIMITED",
        "failure-rate, , , LIMITED",
        "exponential-delay, , , UNLIMITED",
        "exponential-delay, exponential-delay.attempts-before-reset-backoff, 5, LIMITED",
        ", exponential-delay.attempts-before-reset-backoff, 5, UNLIMITED"
    })
    void readsTheClustersStrategy(String type, String key, String value, RestartLimit limit) {
        Configuration cluster = new Configuration();
        if (type != null) {
            cluster.setString("restart-strategy.type", type);
        }
        if (key != null) {
            cluster.setString("restart-strategy." + key, value);
        }

        assertThat(RestartLimit.of(RestartStrategies.fallBackRestart().getDescription(), cluster))
                .isEqualTo(limit);
    }

    @Test
    void readsTheJobsOwnStrategyFromFlinksSentence() {
        Configuration cluster = Configuration.fromMap(Map.of("restart-strategy.type", "none"));
        Duration time = Duration.ofSeconds(1);

        Map.of(
                        RestartStrategies.fixedDelayRestart(3, time), RestartLimit.LIMITED,
                        RestartStrategies.failureRateRestart(3, time, time), RestartLimit.LIMITED,
                        RestartStrategies.exponentialDelayRestart(time, time, 2, time, 0),
                                RestartLimit.UNLIMITED)
                .forEach(
                        (strategy, limit) ->
                                assertThat(RestartLimit.of(strategy.getDescription(), cluster))
                                        .isEqualTo(limit));
    }
}

package dev.flinkpool.pod;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FixedHostPortsTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
        # reporter        | its port  | JVM options                                  | fixed
        Prometheus        |           | ''                                           | true
        Prometheus        | 9250      | ''                                           | true
        Prometheus        | 9250-9260 | ''                                           | false
        JMX               | 8789      | ''                                           | true
        JMX               |           | ''                                           | false
        StatsD            | 8125      | ''                                           | false
        Slf4j             |           | -javaagent:/jmx.jar=9404:/jmx.yaml           | true
        Slf4j             |           | -javaagent:/jmx.jar=0.0.0.0:9404:/jmx.yaml   | true
        Slf4j             |           | -Dcom.sun.management.jmxremote.port=9010     | true
        Slf4j             |           | -Dcom.sun.management.jmxremote.port=0 -Xss1m | false
        Slf4j             |           | -javaagent:/otel-2.jar                       | false
        """)
    void onlyOnTheHostsNetworkIsAListeningPortFixed(
            String reporter, String port, String options, boolean fixed) {
        Configuration config = new Configuration();
        config.setString("metrics.reporter.r.factory.class", "a." + reporter + "ReporterFactory");
        Optional.ofNullable(port)
                .ifPresent(given -> config.setString("metrics.reporter.r.port", given));
        config.setString("env.java.opts.taskmanager", options);
        assertThat(FixedHostPorts.ofTaskManager(config)).isFalse();

        config.setString("kubernetes.hostnetwork.enabled", "true");

        assertThat(FixedHostPorts.ofTaskManager(config)).isEqualTo(fixed);
        assertThat(FixedHostPorts.ofJobManager(config)).isEqualTo(fixed && options.isEmpty());
    }
}

package dev.flinkpool.pod;

import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.kubernetes.utils.KubernetesUtils;
import org.jspecify.annotations.Nullable;

/**
 * Finds a port on the host's network that only one of the cluster's processes on a node can have,
 * and that the scheduler does not know of.
 */
public final class FixedHostPorts {
    private static final String REPORTER = "metrics.reporter.";
    private static final String FACTORY = ".factory.class";
    private static final String ONE_PORT = "\\s*[1-9]\\d*\\s*";

    /** Remote JMX, a debugger, or an agent such as Prometheus' JMX exporter. */
    private static final Pattern LISTENING_JVM =
            Pattern.compile(
                    "jmxremote(\\.rmi)?\\.port=[1-9]|jdwp\\S*address=|-javaagent:[^\\s=]*=([^\\s:]*:)?[1-9]\\d*:");

    private FixedHostPorts() {}

    public static boolean ofTaskManager(Configuration flinkConfig) {
        return of(flinkConfig, CoreOptions.FLINK_TM_JVM_OPTIONS);
    }

    public static boolean ofJobManager(Configuration flinkConfig) {
        return of(flinkConfig, CoreOptions.FLINK_JM_JVM_OPTIONS);
    }

    private static boolean of(Configuration flinkConfig, ConfigOption<String> ownJvmOptions) {
        return KubernetesUtils.isHostNetwork(flinkConfig)
                && (hasListeningReporter(flinkConfig.toMap())
                        || Stream.of(CoreOptions.FLINK_JVM_OPTIONS, ownJvmOptions)
                                .anyMatch(
                                        options ->
                                                LISTENING_JVM
                                                        .matcher(flinkConfig.get(options))
                                                        .find()));
    }

    private static boolean hasListeningReporter(Map<String, String> keys) {
        return keys.entrySet().stream()
                .filter(key -> key.getKey().startsWith(REPORTER) && key.getKey().endsWith(FACTORY))
                .anyMatch(
                        factory ->
                                listens(
                                        factory.getValue().strip(),
                                        keys.get(factory.getKey().replace(FACTORY, ".port"))));
    }

    /** Other reporters send to their port. */
    private static boolean listens(String factory, @Nullable String port) {
        boolean prometheus = factory.endsWith(".PrometheusReporterFactory");
        return port == null
                ? prometheus
                : port.matches(ONE_PORT) && (prometheus || factory.endsWith(".JMXReporterFactory"));
    }
}

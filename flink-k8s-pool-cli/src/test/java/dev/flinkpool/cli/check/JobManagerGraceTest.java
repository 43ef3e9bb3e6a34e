package dev.flinkpool.cli.check;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.cli.input.Input;
import dev.flinkpool.config.PoolSettings;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobManagerGraceTest {
    private static final String OVERLAY = "../flink-dist-overlay/src/overlay/pool/";
    private static final String TEMPLATE = "kubernetes.pod-template-file.jobmanager";

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "kubernetes | | | [WARN jobmanager: An evicted JobManager has 30 s",
                "kubernetes | | jobmanager-pod-template.yaml | [OK jobmanager: An evicted JobManager has 120 s",
                "kubernetes | examples/flink-deployment.yaml | | [OK jobmanager: An evicted JobManager has 120 s",
                "kubernetes | | elsewhere.yaml | [WARN jobmanager: Not tested",
                "zookeeper | | | []",
                "NONE | | | []"
            })
    void advisesALongerGraceUnderHighAvailability(
            String mode, String file, String template, String findings) {
        Map<String, String> flags =
                new HashMap<>(
                        Map.of(
                                "kubernetes.pool.workload",
                                "deployment",
                                "high-availability.type",
                                mode));
        if (template != null) {
            flags.put(TEMPLATE, OVERLAY + template);
        }
        Input input =
                Input.read(
                        Optional.ofNullable(file).map(OVERLAY::concat),
                        flags,
                        InputStream.nullInputStream());

        assertThat(
                        JobManagerGrace.check(input, PoolSettings.parse(input.configuration()))
                                .toString())
                .startsWith(findings);
    }
}

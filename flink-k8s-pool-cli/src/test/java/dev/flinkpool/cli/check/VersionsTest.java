package dev.flinkpool.cli.check;

import static dev.flinkpool.cli.check.Checked.assertFinding;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VersionsTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    v1_20 | flink:1.20                     | OK NONE        | OK NONE        | spec.image is 'flink:1.20', which stands for Flink 1.20
                          | flink:2.3.0-scala_2.12-java21  | OK NONE        | OK NONE        | Java 21
                          | flink:1.20.1-java8             | OK NONE        | FAIL NONE      | Java 8. The jar needs Java 11 or later
                          | apache/flink:1.19@sha256:00    | FAIL NONE      | OK NONE        | Flink 1.19. The jar needs Flink 1.20 to 2.3
                          | flink:1.9                      | FAIL NONE      | OK NONE        | Flink 1.9.
                          | flink:2.10                     | WARN CONDITION | OK NONE        | or a newer jar
                          | flink:latest                   | WARN CONDITION | OK NONE        | Not tested
                    v1_20 | flink:2.2                      | WARN NONE      | OK NONE        | spec.flinkVersion is v1_20. Set it to v2_2.
                          | example.com:5000/flink:1.4-java8 | WARN CONDITION | WARN CONDITION | Flink 1.4.
                          | example.com/orders:1.4.2       | WARN CONDITION | WARN CONDITION | which tells no version
                    v1_20 | example.com/orders:1.4.2       | OK NONE        | WARN CONDITION | spec.flinkVersion is v1_20
                    v1_19 | example.com/orders:1.4.2       | FAIL NONE      | WARN CONDITION | v1_19. The jar needs Flink 1.20 to 2.3
                    v2_9  | example.com/orders:1.4.2       | WARN CONDITION | OK NONE        | or a newer jar
                    new   | example.com/orders:1.4.2       | WARN CONDITION | WARN CONDITION | which tells no version
                    v2_2  | example.com/orders:1.4.2       | OK NONE        | OK NONE        | Flink 2 runs only on Java 11
                          |                                | WARN CONDITION | WARN CONDITION | image.ref is not set
                    """)
    void readsTheDeclaredVersionAndTheTag(
            String declared, String image, String flink, String java, String words) {
        List<Finding> found =
                Versions.check(
                        Optional.ofNullable(declared), image(image), RunningCluster.none(""));

        assertFinding(found.get(0), flink, "");
        assertFinding(found.get(1), java, "");
        assertThat(found.toString()).contains(words);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    own:7 | 2.2.0        | 17/17.0.9+9    | OK NONE        | Flink 2.2  | Java 17
                    own:7 | 1.18-SNAPSHOT | 1.8/25.392-b08 | FAIL NONE      | Flink 1.18 | Java 8
                          | 1.18.1       | 1.8/25.392-b08 | WARN CONDITION | Flink 1.18 | Java 8
                    """)
    void aRunningJobManagerKnowsBest(
            String image, String version, String jvm, String verdict, String flink, String java) {
        String answer =
                "{flink-version: '%s', jvm: {version: 'OpenJDK 64-Bit Server VM - Temurin - %s'}}"
                        .formatted(version, jvm);
        RunningCluster running =
                RunningCluster.answering(
                        image("own:7").orElseThrow(), false, path -> Checked.json(answer));

        List<Finding> found = Versions.check(Optional.empty(), image(image), running);

        assertFinding(found.get(0), verdict, "The running JobManager has " + flink + ".");
        assertFinding(found.get(1), verdict, "The running JobManager has " + java + ".");
    }

    @Test
    void aJobManagerThatDoesNotAnswerLeavesItsImageAndTheReason() {
        RunningCluster silent =
                RunningCluster.answering(
                        image("example.com/flink:1.20").orElseThrow(),
                        false,
                        path -> {
                            throw new KubernetesClientException("no endpoints", 503, null);
                        });

        List<Finding> found = Versions.check(Optional.empty(), Optional.empty(), silent);

        assertFinding(found.get(0), "OK NONE", "Flink 1.20");
        assertFinding(found.get(1), "WARN CONDITION", "could not be asked", "no endpoints");
    }

    private static Optional<FlinkImage> image(String name) {
        return Optional.ofNullable(name).map(given -> new FlinkImage("spec.image", given));
    }
}

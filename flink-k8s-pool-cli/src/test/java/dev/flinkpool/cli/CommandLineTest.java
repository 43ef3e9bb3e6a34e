package dev.flinkpool.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.flinkpool.compat.JarVersion;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandLineTest {
    @ParameterizedTest
    @ValueSource(strings = {"--help", "-h", "help", "status --help"})
    void helpListsCommandsAndExitCodes(String line) {
        Run run = Run.of(line.split(" "));

        assertThat(run.exitCode()).isZero();
        assertThat(run.out()).contains("preview", "check", "status", "savings", "Exit codes");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            textBlock =
                    """
                    -o text                | Give a command
                    prevue                 | no command 'prevue'
                    preview --colour       | --colour
                    preview -o xml         | --output is 'xml'
                    preview -f             | Missing argument
                    preview -f a -f b      | --file only once
                    preview -Dkey          | -Dkey has no value
                    preview --node n       | --node goes with status
                    status one two         | 'two' is one argument too many
                    """)
    void wrongUsageIsNamed(String line, String message) {
        Run run = Run.of(line.split(" "));

        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(run.err()).contains(message, "--help");
    }

    @Test
    void theVersionNeedsNoCommand() {
        assertThat(Run.of("--version"))
                .isEqualTo(new Run(0, "flink-k8s-pool " + JarVersion.get() + "\n", ""));
        assertThat(Run.of("--version", "-o", "json").json().get("version").asText())
                .isEqualTo(JarVersion.get());
    }

    @Test
    void aPropertyKeepsEverythingAfterItsFirstEqualsSign() {
        Arguments arguments =
                new Arguments(
                        "preview", "-Da=x=y,z", "-D", "b= \"c\" ", "orders", "-Dc=", "-n", "prod");

        assertThat(arguments.overrides())
                .containsOnly(
                        entry("a", "x=y,z"),
                        entry("b", " \"c\" "),
                        entry("c", ""),
                        entry("kubernetes.cluster-id", "orders"),
                        entry("kubernetes.namespace", "prod"));
    }

    @Test
    void everyFaultOfAConfigurationIsListedAlsoAsJson() {
        Run run =
                Run.of(
                        "preview",
                        "-ojson",
                        "-Dkubernetes.pool.workload=replicaset",
                        "-Dkubernetes.pool.reserve=many",
                        "-Dkubernetes.pool.affinity.mode=tight");

        assertThat(run.exitCode()).isEqualTo(1);
        assertThat(run.json().get("errors"))
                .map(JsonNode::asText)
                .satisfiesExactly(
                        fault -> assertThat(fault).startsWith("kubernetes.pool.reserve is 'many'"),
                        fault ->
                                assertThat(fault)
                                        .startsWith("kubernetes.pool.affinity.mode is 'tight'"));
    }

    @Test
    void aClusterThatDoesNotAnswerHasAnExitCodeOfItsOwn(@TempDir Path folder) throws IOException {
        Run run = Run.of("status", "--kubeconfig", folder.resolve("absent").toString());

        assertThat(run.exitCode()).isEqualTo(3);
        assertThat(run.err()).contains("kubeconfig", "absent").doesNotContain("\tat ");
    }
}

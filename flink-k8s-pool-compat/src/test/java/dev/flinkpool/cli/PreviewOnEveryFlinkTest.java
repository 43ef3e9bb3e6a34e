package dev.flinkpool.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Linking does not show that fabric8's models behave alike, so this builds real workloads. */
class PreviewOnEveryFlinkTest {
    @ParameterizedTest
    @ValueSource(strings = {"ReplicaSet", "StatefulSet", "Deployment"})
    void buildsTheWorkloadsOfTheShippedExample(String kind) {
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        PrintStream printer = new PrintStream(output, true, UTF_8);

        int exitCode =
                new Main(InputStream.nullInputStream(), printer, printer, Optional.empty())
                        .run(
                                "preview",
                                "--file=../flink-dist-overlay/src/overlay/pool/examples/flink-deployment.yaml",
                                "-Dkubernetes.pool.workload=" + kind,
                                "-Dkubernetes.pool.node-pools=spot",
                                "-Dkubernetes.pool.node-pool.spot.patches=[{op: add, path: /spec/template/spec/priorityClassName, value: cheap}]");

        assertThat(output.toString(UTF_8))
                .contains(
                        "kind: \"" + kind + "\"",
                        "priorityClassName: \"cheap\"",
                        "preStop",
                        "flink-k8s-pool/parked");
        assertThat(exitCode).isZero();
    }
}

package dev.flinkpool.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeepInputTest {
    private static final String ON = "-Dkubernetes.pool.workload=replicaset";
    private static final String BRACKETS = "[".repeat(30_000);

    @Test
    void aDeepFileIsRefusedInAnyOfItsDocuments() {
        assertRefused(Run.withInput("a: " + BRACKETS, "preview", "-f", "-"), "standard input", 100);
        assertRefused(
                Run.withInput("a: b\n---\n" + BRACKETS, "preview", "-f", "-"),
                "standard input",
                100);
        assertRefused(
                Run.withInput("a: &a [*a]\n? *a\n: b", "preview", "-f", "-"),
                "standard input",
                100);
    }

    @Test
    void aDeepPodTemplateIsRefused(@TempDir Path folder) throws IOException {
        Path file =
                Files.writeString(
                        folder.resolve("pod.yaml"), "spec: " + BRACKETS, StandardCharsets.UTF_16);

        assertRefused(
                Run.of("preview", ON, "-Dkubernetes.pod-template-file.taskmanager=" + file),
                "pod.yaml",
                100);
    }

    @Test
    void aDeepValueIsRefusedWhetherTheDriverOrFlinkWouldParseIt() {
        String ours = "kubernetes.pool.node-pools";
        String flinks = "kubernetes.taskmanager.tolerations";

        assertRefused(Run.of("preview", ON, "-D" + ours + "=" + BRACKETS), ours, 50);
        assertRefused(Run.of("preview", ON, "-D" + flinks + "=" + BRACKETS), flinks, 100);
        assertRefused(
                Run.withInput(flinks + ": '" + BRACKETS + "'", "preview", ON, "-f", "-"),
                flinks,
                100);
    }

    private static void assertRefused(Run run, String where, int limit) {
        assertThat(run.exitCode()).isOne();
        assertThat(run.err()).contains(where, "the limit is " + limit + " levels");
    }
}

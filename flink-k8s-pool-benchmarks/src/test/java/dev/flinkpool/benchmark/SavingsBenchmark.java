package dev.flinkpool.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.controlplane.ControlPlane;
import dev.flinkpool.e2e.controlplane.SharedControlPlane;
import dev.flinkpool.e2e.sandbox.Project;
import dev.flinkpool.e2e.sandbox.Submission;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.Serialization;

/** How long the commands that read a whole cluster take, from the start of their process. */
public final class SavingsBenchmark {
    private static final int RUNS = 3;
    private static final String SMALL_HEAP = "JAVA_TOOL_OPTIONS=-Xmx256m";

    private final int nodes;
    private final ControlPlane plane;
    private final LargeCluster cluster;
    private final Path overlay = Project.TARGET.resolve("savings-overlay");
    private final String flinkHome =
            Command.run(Project.SANDBOX_SCRIPT.toString(), "flink", Submission.FLINK_2);

    private SavingsBenchmark(ControlPlane plane, int nodes) {
        this.nodes = nodes;
        this.plane = plane;
        cluster = new LargeCluster(plane, nodes);
    }

    public static void main(String[] args) {
        int nodes = Program.number(args, "savings [NODES]", 1000, 5000);
        Program.runAndExit(
                () -> {
                    // The pods' owners do not exist, so a garbage collector would delete them.
                    try (ControlPlane plane =
                            new ControlPlane(
                                    SharedControlPlane.programs(),
                                    "--controllers=serviceaccount")) {
                        new SavingsBenchmark(plane, nodes).run();
                    }
                });
    }

    private void run() throws Exception {
        Command.run(
                "tar",
                "-xf",
                Project.OVERLAY_ARCHIVE.toString(),
                "-C",
                Files.createDirectories(overlay).toString());
        int pods = nodes * LargeCluster.PODS_PER_NODE;
        System.out.printf(
                "Creating %d nodes, %d pods and %d Flink clusters.%n",
                nodes, pods, cluster.flinkClusters());
        cluster.create();

        System.out.printf(
                "%nMedian (range) of %d runs; %s%n%n| Command | Seconds |%n|---|---|%n",
                RUNS, plane.describe());
        String savings =
                time("`flink-pool savings`", flinkPool(List.of(), "savings"), this::checkSavings);
        time(
                "The same, in a heap of 256 MB",
                flinkPool(List.of(SMALL_HEAP), "savings"),
                this::checkSavings);
        time("`flink-pool status -A`", flinkPool(List.of(), "status", "-A"), this::checkClusters);
        time(
                "`kubectl get pods -A`, for comparison",
                List.of(plane.kubectl("get", "pods", "-A", "--no-headers")),
                result -> assertThat(result.orThrow().lines().count()).isEqualTo(pods));
        System.out.println();
        parse(savings).get("totals").forEach(System.out::println);
    }

    private List<String> flinkPool(List<String> environment, String... arguments) {
        List<String> command = new ArrayList<>(List.of("env", "FLINK_HOME=" + flinkHome));
        command.addAll(environment);
        command.add(overlay.resolve("bin/flink-pool").toString());
        command.addAll(List.of(arguments));
        command.addAll(List.of("-o", "json", "--kubeconfig=" + plane.adminKubeconfig()));
        return command;
    }

    /** Prints a row, and returns the last run's output. */
    private static String time(String title, List<String> command, Consumer<Command.Result> check) {
        List<Duration> times = new ArrayList<>();
        String output = "";
        while (times.size() < RUNS) {
            Instant start = Instant.now();
            Command.Result result = Command.start(command, "").join();
            times.add(Duration.between(start, Instant.now()));
            check.accept(result);
            output = result.out();
        }
        System.out.printf(
                "| %s | %s |%n", title, new Figures(times, Figures::seconds).cell("%.1f"));
        return output;
    }

    private void checkSavings(Command.Result result) {
        JsonNode totals = parse(result.orThrow()).get("totals");
        assertThat(totals.get(totals.size() - 1).get("nodes").asInt())
                .as("all nodes")
                .isEqualTo(nodes);
        checkClusters(result);
    }

    /** A fast answer counts only if it is whole. */
    private void checkClusters(Command.Result result) {
        assertThat(result.out()).as(result.err()).contains("\"clusters\"");
        JsonNode clusters = parse(result.out()).get("clusters");
        assertThat(clusters.size()).isEqualTo(cluster.flinkClusters());
        assertThat(clusters.findValues("pods").stream().mapToInt(JsonNode::asInt).sum())
                .isEqualTo(nodes * LargeCluster.FLINK_PODS_PER_NODE);
    }

    private static JsonNode parse(String json) {
        return Serialization.unmarshal(json, JsonNode.class);
    }
}

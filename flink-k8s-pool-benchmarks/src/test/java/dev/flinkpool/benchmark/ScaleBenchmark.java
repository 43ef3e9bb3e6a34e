package dev.flinkpool.benchmark;

import static dev.flinkpool.benchmark.Figures.format;

import dev.flinkpool.benchmark.ScaleUp.Cost;
import dev.flinkpool.benchmark.ScaleUp.Way;
import dev.flinkpool.e2e.controlplane.ControlPlane;
import dev.flinkpool.e2e.controlplane.SharedControlPlane;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** Starts many TaskManagers at once on the real control plane, in each of several ways. */
public final class ScaleBenchmark {
    private static final int NODES = 100;
    private static final int CPUS_PER_NODE = 16;
    private static final int WARM_UP_SIZE = 100;
    private static final Duration IDLE = Duration.ofSeconds(5);
    private static final int ROUNDS = 5;

    /** Above this, a run is long enough to be made only once. */
    private static final int LARGEST_REPEATED = 100;

    private ScaleBenchmark() {}

    public static void main(String[] args) {
        List<Integer> sizes =
                Program.numbers(
                        args, "scale [SIZE...]", List.of(10, 100, 1000), NODES * CPUS_PER_NODE);
        Program.runAndExit(() -> run(sizes));
    }

    private static void run(List<Integer> sizes) throws Exception {
        // Default rate limits. With no garbage collector, no run pays for the last one's clean-up.
        try (ControlPlane plane =
                new ControlPlane(
                        SharedControlPlane.programs(),
                        "--controllers=deployment,replicaset,serviceaccount")) {
            for (int node = 0; node < NODES; node++) {
                plane.addNode("node-" + node, CPUS_PER_NODE, Map.of());
            }
            System.out.println("Warming up.");
            measure(plane, WARM_UP_SIZE, 1, Duration.ZERO);
            StringBuilder table =
                    new StringBuilder(
                            "| TaskManagers | Started by | All scheduled, s | API calls | Writes each | Writes when idle"
                                    + " | Heap, MB | Main thread: CPU, ms | 99th percentile, ms | Longest, ms |\n"
                                    + "|---".repeat(10)
                                    + "|\n");
            for (int size : sizes) {
                measure(plane, size, size > LARGEST_REPEATED ? 1 : ROUNDS, IDLE)
                        .forEach((way, costs) -> table.append(row(size, way, costs)));
            }
            System.out.printf("%nMedian (range); %s%n%n%s", plane.describe(), table);
        }
    }

    private static Map<Way, List<Cost>> measure(
            ControlPlane plane, int size, int rounds, Duration idle) throws Exception {
        Map<Way, List<Cost>> costs = new EnumMap<>(Way.class);
        for (int round = 0; round < rounds; round++) {
            for (Way way : Way.values()) {
                Cost cost = ScaleUp.measure(plane, way, size, round == 0 ? idle : Duration.ZERO);
                costs.computeIfAbsent(way, key -> new ArrayList<>()).add(cost);
                System.out.print(row(size, way, List.of(cost)));
            }
        }
        return costs;
    }

    private static String row(int size, Way way, List<Cost> costs) {
        String start =
                format(
                        "| %d | %s | %s |",
                        size, way.title, new Figures(costs, Cost::seconds).cell("%.2f"));
        if (way == Way.BARE_REPLICA_SET) {
            return start + " |".repeat(7) + "\n";
        }
        Figures tasks =
                new Figures(
                        costs.stream().flatMap(cost -> cost.mainThreadTasks().stream()).toList(),
                        task -> 1000 * Figures.seconds(task));
        return format(
                "%s %.0f | %.2f | %d | %.1f | %.0f | %.1f | %.0f |%n",
                start,
                median(costs, Cost::calls),
                median(costs, Cost::writes) / size,
                costs.stream().mapToInt(Cost::idleWrites).sum(),
                median(costs, Cost::heapBytes) / 1e6,
                median(costs, Cost::mainThreadSeconds) * 1000,
                tasks.percentile(99),
                tasks.percentile(100));
    }

    private static double median(List<Cost> costs, ToDoubleFunction<Cost> measure) {
        return new Figures(costs, measure).median();
    }
}

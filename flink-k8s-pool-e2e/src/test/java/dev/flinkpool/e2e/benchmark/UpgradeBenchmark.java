package dev.flinkpool.e2e.benchmark;

import dev.flinkpool.e2e.Patience;
import dev.flinkpool.e2e.sandbox.FlinkCluster;
import dev.flinkpool.e2e.sandbox.OperatorUpgrade;
import dev.flinkpool.e2e.sandbox.Sandbox;
import dev.flinkpool.e2e.sandbox.Submission;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Times the operator's upgrade sequence, taking turns between stock Flink and this driver. */
public final class UpgradeBenchmark {
    private static final String NAME = "upgrade";
    private static final List<String> STEPS = List.of("Shut down", "Redeploy to running", "Both");

    private UpgradeBenchmark() {}

    public static void main(String[] args) {
        int rounds = Program.number(args, "upgrade [ROUNDS]", 5, 99);
        Sandbox.runAndExit(NAME, () -> run(rounds));
    }

    private static void run(int rounds) {
        Sandbox.shared().image(Submission.FLINK_2, true);
        // The first start fills the page cache, and is not counted.
        FlinkCluster cluster = Sandbox.shared().submit(submission(Side.STOCK));
        cluster.awaitJob();
        OperatorUpgrade.shutDown(cluster);

        Map<Side, List<double[]>> seconds = new EnumMap<>(Side.class);
        System.out.println("side,shut_down_s,redeploy_s");
        for (int round = 0; round < rounds; round++) {
            for (Side side : Side.values()) {
                double up = time(() -> OperatorUpgrade.redeploy(cluster, submission(side)));
                double down = time(() -> OperatorUpgrade.shutDown(cluster));
                Patience.await("nothing to be left").until(() -> cluster.objects().isEmpty());
                seconds.computeIfAbsent(side, key -> new ArrayList<>())
                        .add(new double[] {down, up, down + up});
                System.out.println(Figures.format("%s,%.2f,%.2f", side.id(), down, up));
            }
        }
        System.out.printf(
                "%n| Median (range), s | %s | %s |%n|---|---|---|%n", "Stock Flink", "This driver");
        for (int step = 0; step < STEPS.size(); step++) {
            System.out.printf(
                    "| %s | %s | %s |%n",
                    STEPS.get(step),
                    cell(seconds.get(Side.STOCK), step),
                    cell(seconds.get(Side.POOL), step));
        }
    }

    private static Submission submission(Side side) {
        Submission stock = Submission.application(NAME).roles("deployment").withoutFastBoot();
        return side == Side.STOCK ? stock : stock.workload("deployment");
    }

    private static double time(Runnable step) {
        Instant start = Instant.now();
        step.run();
        return Figures.seconds(Duration.between(start, Instant.now()));
    }

    private static String cell(List<double[]> runs, int step) {
        return new Figures(runs, run -> run[step]).cell("%.1f");
    }
}

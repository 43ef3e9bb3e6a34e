package dev.flinkpool.benchmark;

import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.Disk;
import dev.flinkpool.e2e.Patience;
import dev.flinkpool.e2e.sandbox.Project;
import dev.flinkpool.e2e.sandbox.Sandbox;
import dev.flinkpool.e2e.sandbox.Submission;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.cli.ParseException;

/** What {@code ./benchmark} runs. Its files are rewritten after each drain. */
public final class HandoverBenchmark {
    private static final Path OUTPUT = Project.TARGET.resolve("benchmark");
    private static final Path DRAINS = OUTPUT.resolve("drains.csv");

    private final Results results = new Results();
    private final Arguments arguments;

    private HandoverBenchmark(Arguments arguments) {
        this.arguments = arguments;
    }

    public static void main(String[] args) {
        try {
            Sandbox.runAndExit("benchmark", new HandoverBenchmark(Arguments.parse(args))::run);
        } catch (ParseException e) {
            System.err.println(e.getMessage() + "\n" + Arguments.USAGE);
            System.exit(2);
        }
    }

    private void run() {
        Command.run("rm", "-rf", OUTPUT.toString());
        System.out.println("Writing to " + OUTPUT);
        System.out.print(results.csv());
        for (Scenario scenario : arguments.scenarios()) {
            List<ThroughputChart.Panel> panels = new ArrayList<>();
            for (Side side : Side.values()) {
                panels.add(measure(scenario, side));
            }
            Disk.write(OUTPUT.resolve(scenario.id() + ".svg"), ThroughputChart.draw(panels));
        }
        System.out.println("\n" + summary());
    }

    private ThroughputChart.Panel measure(Scenario scenario, Side side) {
        Series series = new Series(scenario, side);
        for (int number = 0; number < arguments.drains(); number++) {
            Drain drain = series.drain(number);
            results.add(drain);
            System.out.println(Results.csvLine(drain));
            Disk.write(DRAINS, results.csv());
            Disk.write(OUTPUT.resolve("summary.md"), summary());
        }
        Drain typical = results.typical(scenario, side);
        // If it was the last drain, the chart still lacks the time after it.
        Patience.letPass(
                Duration.between(Instant.now(), typical.recovered().plus(Series.SINCE_CHECKPOINT)));
        var panel = new ThroughputChart.Panel(typical, series.journal());
        Disk.write(
                OUTPUT.resolve(scenario.id() + "-" + side.id() + ".log"), series.jobManagerLog());
        Sandbox.shared().discardClusters();
        Sandbox.shared().nodes().reset();
        return panel;
    }

    private String summary() {
        return Figures.format(
                "Flink %s; %s, on %d cores. Drains for each scenario and side: %d.%n"
                        + "Exactly-once state was checked after every drain.%n%n%s",
                Submission.FLINK_2,
                Sandbox.status(),
                Runtime.getRuntime().availableProcessors(),
                arguments.drains(),
                results.table());
    }
}

package dev.flinkpool.benchmark;

import dev.flinkpool.benchmark.StateSeries.Cost;
import dev.flinkpool.e2e.Disk;
import dev.flinkpool.e2e.sandbox.Project;
import dev.flinkpool.e2e.sandbox.Sandbox;
import dev.flinkpool.e2e.sandbox.Storage;
import dev.flinkpool.e2e.sandbox.Submission;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.commons.cli.CommandLine;
import org.apache.commons.cli.DefaultParser;
import org.apache.commons.cli.Options;
import org.apache.commons.cli.ParseException;

/** What a drain costs a job with real state, behind storage that takes time to read. */
public final class StateBenchmark {
    private static final String USAGE =
            "state [--drains 3] [--jobmanager] [--estimate] [--s3 <Flink's S3 plug-in>] ["
                    + StateCase.FORM
                    + "]...";
    private static final List<String> CASES =
            List.of("stock:rocksdb:2x2048", "pool:rocksdb:2x2048", "pool:rocksdb:2x20");
    private static final Path OUTPUT = Project.TARGET.resolve("benchmark-state");

    private StateBenchmark() {}

    public static void main(String[] args) {
        Options options =
                new Options()
                        .addOption(null, "drains", true, "for each case")
                        .addOption(null, "jobmanager", false, "drain its node, under HA")
                        .addOption(null, "estimate", false, "ask `check` before each drain")
                        .addOption(null, "s3", true, "use SeaweedFS through this plug-in");
        try {
            CommandLine line = new DefaultParser().parse(options, args);
            int drains =
                    Program.number(new String[] {line.getOptionValue("drains", "3")}, USAGE, 3, 99);
            List<StateCase> cases = StateCase.of(line, CASES);
            Optional<Path> plugin = Optional.ofNullable(line.getOptionValue("s3")).map(Path::of);
            Scenario scenario =
                    line.hasOption("jobmanager") ? Scenario.JOBMANAGER : Scenario.DEFAULT;
            Sandbox.runAndExit(
                    "benchmark-state",
                    () ->
                            run(
                                    cases,
                                    scenario,
                                    drains,
                                    line.hasOption("estimate"),
                                    plugin.map(SeaweedS3::new)));
        } catch (ParseException | IllegalArgumentException e) {
            Program.refuse(e.getMessage(), USAGE);
        }
    }

    private static void run(
            List<StateCase> cases,
            Scenario scenario,
            int drains,
            boolean estimate,
            Optional<SeaweedS3> s3) {
        StringBuilder table =
                new StringBuilder(
                        """
                        | Median (range) | State, MiB | Longest pause of a key, s | Read after the cutover, MiB | Drain time, s |
                        |---|---|---|---|---|
                        """);
        for (StateCase one : cases) {
            Submission job = one.applyTo(Series.asInProduction(one.id()));
            StateSeries series =
                    new StateSeries(
                            s3.map(server -> server.applyTo(job))
                                    .orElseGet(() -> Storage.metered(job, "50 mb")),
                            scenario);
            List<Cost> costs = new ArrayList<>();
            for (int number = 0; number < drains; number++) {
                if (estimate && one.setup() == Setup.POOL) {
                    System.out.println(
                            one.id() + " estimated pause: " + series.estimatedPause() + " s");
                }
                costs.add(series.drain(number));
                System.out.println(one.id() + " " + costs.get(number));
                Disk.write(OUTPUT.resolve(one.id() + ".log"), series.jobManagerLog());
            }
            table.append(row(one, costs, s3.isEmpty()));
            Disk.write(OUTPUT.resolve("summary.md"), table.toString());
            one.discard();
        }
        System.out.println("\n" + table);
    }

    private static String row(StateCase one, List<Cost> costs, boolean metered) {
        return Figures.format(
                "| %s | %s | %s | %s | %s |%n",
                one.id(),
                new Figures(costs, cost -> cost.stateBytes() / 0x1p20).cell("%.0f"),
                new Figures(costs, cost -> Figures.seconds(cost.pause())).cell("%.2f"),
                metered
                        ? new Figures(costs, cost -> cost.bytesAfterCutover() / 0x1p20).cell("%.1f")
                        : "Not metered",
                new Figures(costs, cost -> Figures.seconds(cost.drain())).cell("%.0f"));
    }
}

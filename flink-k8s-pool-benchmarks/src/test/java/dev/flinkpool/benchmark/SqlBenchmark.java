package dev.flinkpool.benchmark;

import dev.flinkpool.e2e.Disk;
import dev.flinkpool.e2e.sandbox.Project;
import dev.flinkpool.e2e.sandbox.Sandbox;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.cli.CommandLine;
import org.apache.commons.cli.DefaultParser;
import org.apache.commons.cli.Options;
import org.apache.commons.cli.ParseException;

/** What a drain costs the readers of a job on Kafka. */
public final class SqlBenchmark {
    private static final String JOBS = "auctions|bidders|" + SqlSeries.DATA_STREAM;
    private static final String FORM = Setup.FORM + ":" + JOBS + "[:<its own number of drains>]";
    private static final String USAGE = "sql [--drains 5] [--rate 1000] [" + FORM + "]...";
    private static final List<String> CASES =
            List.of("stock:auctions", "tuned:auctions", "pool:auctions");
    private static final Path OUTPUT = Project.TARGET.resolve("benchmark-sql");

    private SqlBenchmark() {}

    public static void main(String[] args) {
        Options options =
                new Options()
                        .addOption(null, "drains", true, "of each kind of pod, for each case")
                        .addOption(null, "rate", true, "bids a second");
        try {
            CommandLine line = new DefaultParser().parse(options, args);
            int drains =
                    Program.number(new String[] {line.getOptionValue("drains", "5")}, USAGE, 5, 99);
            int rate =
                    Program.number(
                            new String[] {line.getOptionValue("rate", "1000")},
                            USAGE,
                            1000,
                            1_000_000);
            List<String> cases =
                    (line.getArgList().isEmpty() ? CASES : line.getArgList())
                            .stream().distinct().toList();
            for (String one : cases) {
                if (!one.matches("(" + Setup.FORM + "):(" + JOBS + ")(:[1-9][0-9]?)?")) {
                    Program.refuse("'" + one + "' is not a case. Write " + FORM + ".", USAGE);
                }
            }
            Sandbox.runAndExit("benchmark-sql", () -> run(cases, drains, rate));
        } catch (ParseException e) {
            Program.refuse(e.getMessage(), USAGE);
        }
    }

    private static void run(List<String> cases, int drains, int rate) {
        KafkaBroker.start();
        StringBuilder table =
                new StringBuilder(
"""
| Median (range), s | Evicted | Longest pause of a key | The same, `read_committed` | Until the lag is gone |
|---|---|---|---|---|
""");
        for (String one : cases) {
            String[] parts = one.split(":");
            Setup setup = Setup.of(parts[0]);
            String name = one.replace(':', '-');
            int count = parts.length > 2 ? Integer.parseInt(parts[2]) : drains;
            SqlSeries series =
                    new SqlSeries(setup.applyTo(Series.asInProduction(name)), parts[1], rate);
            // A redundant TaskManager would hold the only node that a new JobManager could get.
            for (boolean jobManager :
                    setup == Setup.TUNED ? List.of(false) : List.of(false, true)) {
                List<SqlSeries.Cost> costs = new ArrayList<>();
                for (int number = 0; number < count; number++) {
                    costs.add(series.drain(number, jobManager));
                    System.out.println(
                            name
                                    + (jobManager ? " JobManager " : " TaskManager ")
                                    + costs.get(number));
                    Disk.write(OUTPUT.resolve(name + ".log"), series.jobManagerLog());
                }
                if (parts[1].equals("auctions")) {
                    (jobManager ? Price.JOB_MANAGER : Price.TASK_MANAGER)
                            .record(setup, new Figures(costs, SqlSeries.Cost::pause));
                }
                table.append(
                        Figures.format(
                                "| %s | %s | %s | %s | %s |%n",
                                one,
                                jobManager ? "The JobManager" : "A TaskManager",
                                new Figures(costs, SqlSeries.Cost::pause).cell("%.1f"),
                                new Figures(costs, SqlSeries.Cost::committedPause).cell("%.1f"),
                                new Figures(costs, SqlSeries.Cost::lagging).cell("%.1f")));
                Disk.write(OUTPUT.resolve("summary.md"), table.toString());
            }
            System.out.println(name + " has committed each of " + series.finish() + " bids once.");
            Sandbox.shared().discardClusters();
        }
        System.out.println("\n" + table);
    }
}

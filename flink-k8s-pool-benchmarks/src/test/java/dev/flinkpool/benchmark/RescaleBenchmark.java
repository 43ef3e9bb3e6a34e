package dev.flinkpool.benchmark;

import dev.flinkpool.benchmark.StateSeries.Cost;
import dev.flinkpool.e2e.Disk;
import dev.flinkpool.e2e.sandbox.Project;
import dev.flinkpool.e2e.sandbox.Sandbox;
import dev.flinkpool.e2e.sandbox.Storage;
import dev.flinkpool.e2e.sandbox.Submission;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.cli.CommandLine;
import org.apache.commons.cli.DefaultParser;
import org.apache.commons.cli.Options;
import org.apache.commons.cli.ParseException;

/**
 * What a rescale costs the state benchmark's job, which goes round and round through the same
 * parallelisms.
 */
public final class RescaleBenchmark {
    private static final String USAGE =
            "rescale [--rounds 3] [--ingest] [--small-values] [" + StateCase.FORM + "]...";
    private static final List<String> CASES =
            List.of("pool:rocksdb:2x1024", "stock:rocksdb:2x1024");
    private static final List<Integer> ROUND = List.of(2, 4, 3, 4, 2);
    private static final Path OUTPUT = Project.TARGET.resolve("benchmark-rescale");

    private RescaleBenchmark() {}

    public static void main(String[] args) {
        Options options =
                new Options()
                        .addOption(null, "rounds", true, "for each case")
                        .addOption(null, "small-values", false, "of 100 bytes, in place of 16 KiB")
                        .addOption(
                                null,
                                "ingest",
                                false,
                                "with the options of RocksDB's that `check` recommends");
        try {
            CommandLine line = new DefaultParser().parse(options, args);
            int rounds =
                    Program.number(new String[] {line.getOptionValue("rounds", "3")}, USAGE, 3, 99);
            List<StateCase> cases = StateCase.of(line, CASES);
            if (cases.stream().anyMatch(one -> one.taskManagers() != ROUND.get(0))) {
                throw new IllegalArgumentException("A round starts on 2 TaskManagers.");
            }
            Sandbox.runAndExit(
                    "benchmark-rescale",
                    () ->
                            run(
                                    cases,
                                    rounds,
                                    line.hasOption("ingest"),
                                    line.hasOption("small-values")));
        } catch (ParseException | IllegalArgumentException e) {
            Program.refuse(e.getMessage(), USAGE);
        }
    }

    private static void run(
            List<StateCase> cases, int rounds, boolean ingest, boolean smallValues) {
        StringBuilder table =
                new StringBuilder(
"""
| Median (range) | Subtasks | Longest pause of a key, s | Read after the cutover, over the state | Until the restart, s |
|---|---|---|---|---|
""");
        for (StateCase one : cases) {
            Submission job =
                    one.applyTo(Series.asInProduction(one.id()))
                            .set("jobmanager.scheduler", "adaptive")
                            .set("jobmanager.adaptive-scheduler.scaling-interval.min", "0s");
            Stream.of(
                            "use-ingest-db-restore-mode",
                            "incremental-restore-async-compact-after-rescale",
                            "rescaling.use-delete-files-in-range")
                    .forEach(key -> job.set("state.backend.rocksdb." + key, ingest));
            if (smallValues) {
                job.jobArguments("--value-bytes=100");
            }
            StateSeries series = new StateSeries(Storage.metered(job, "50 mb"), Scenario.DEFAULT);
            Map<String, List<Cost>> costs = new LinkedHashMap<>();
            for (int round = 0; round < rounds; round++) {
                for (int step = 1; step < ROUND.size(); step++) {
                    String change = ROUND.get(step - 1) + " to " + ROUND.get(step);
                    Cost cost = series.rescale(ROUND.get(step));
                    costs.computeIfAbsent(change, first -> new ArrayList<>()).add(cost);
                    System.out.println(one.id() + " " + change + " " + cost);
                    Disk.write(OUTPUT.resolve(one.id() + ".log"), series.jobManagerLog());
                }
            }
            costs.forEach(
                    (change, all) ->
                            table.append(
                                    Figures.format(
                                            "| %s | %s | %s | %s | %s |%n",
                                            one.id(),
                                            change,
                                            new Figures(all, cost -> Figures.seconds(cost.pause()))
                                                    .cell("%.2f"),
                                            new Figures(
                                                            all,
                                                            cost ->
                                                                    cost.bytesAfterCutover()
                                                                            / (double)
                                                                                    cost
                                                                                            .stateBytes())
                                                    .cell("%.3f"),
                                            new Figures(all, cost -> Figures.seconds(cost.drain()))
                                                    .cell("%.0f"))));
            if (CASES.contains(one.id().replace('-', ':')) && !smallValues && !ingest) {
                Price.RESCALE.record(
                        one.setup(),
                        new Figures(
                                costs.values().stream().flatMap(List::stream).toList(),
                                cost -> Figures.seconds(cost.pause())));
            }
            Disk.write(OUTPUT.resolve("summary.md"), table.toString());
            one.discard();
        }
        System.out.println("\n" + table);
    }
}

package dev.flinkpool.benchmark;

import dev.flinkpool.benchmark.Fleet.Outcome;
import dev.flinkpool.e2e.controlplane.ControlPlane;
import dev.flinkpool.e2e.controlplane.SharedControlPlane;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;

/** How many nodes a cluster gives back once half of its jobs have ended, and for what restarts. */
public final class FleetBenchmark {
    private FleetBenchmark() {}

    public static void main(String[] args) {
        int fleets = Program.number(args, "fleet [FLEETS]", 3, 99);
        Program.runAndExit(() -> run(fleets));
    }

    private static void run(int fleets) throws Exception {
        Map<FleetJob.Driver, List<Outcome>> outcomes = new EnumMap<>(FleetJob.Driver.class);
        String setting = "";
        for (int seed = 0; seed < fleets; seed++) {
            for (FleetJob.Driver driver : FleetJob.Driver.values()) {
                try (ControlPlane plane = SharedControlPlane.startWithoutNodes();
                        Fleet fleet = new Fleet(plane, driver, seed)) {
                    setting = plane.describe();
                    Outcome outcome = fleet.shrink();
                    outcomes.computeIfAbsent(driver, key -> new ArrayList<>()).add(outcome);
                    System.out.printf("Fleet %d, %s: %s%n", seed, driver.title, outcome);
                }
            }
        }
        System.out.printf(
                "%nTotal (each fleet); %s%n%n"
                        + "| Driver | Nodes at first | Nodes left | Least possible | Job restarts | With the JobManager | Job-seconds of pause |%n"
                        + "|---|---|---|---|---|---|---|%n",
                setting);
        outcomes.forEach(
                (driver, runs) ->
                        System.out.printf(
                                "| %s | %s | %s | %s | %s | %s | %s |%n",
                                driver.title,
                                cell(runs, Outcome::nodesAtFirst),
                                cell(runs, Outcome::nodesLeft),
                                cell(runs, Outcome::leastPossible),
                                cell(runs, run -> run.pauses().size()),
                                cell(
                                        runs,
                                        run ->
                                                (int)
                                                        run.pauses().stream()
                                                                .filter(Price.JOB_MANAGER::equals)
                                                                .count()),
                                Price.total(
                                        runs.stream()
                                                .flatMap(run -> run.pauses().stream())
                                                .toList(),
                                        driver.side)));
    }

    private static String cell(List<Outcome> runs, ToIntFunction<Outcome> measure) {
        return runs.stream().mapToInt(measure).sum()
                + runs.stream()
                        .map(run -> String.valueOf(measure.applyAsInt(run)))
                        .collect(Collectors.joining(", ", " (", ")"));
    }
}

package dev.flinkpool.benchmark;

import dev.flinkpool.e2e.controlplane.ControlPlane;
import dev.flinkpool.e2e.controlplane.SharedControlPlane;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** What a fleet uses, and how long its jobs stand still, while they scale with a day's load. */
public final class DayBenchmark {
    private DayBenchmark() {}

    public static void main(String[] args) {
        int seed = Program.number(args, "day [SEED]", 1, 999);
        Program.runAndExit(() -> run(seed));
    }

    private static void run(int seed) throws Exception {
        StringBuilder table =
                new StringBuilder(
"""
| Driver | Node-hours | Least possible | Rescales | Their job-seconds of pause | Drained jobs | Their job-seconds of pause |
|---|---|---|---|---|---|---|
""");
        for (FleetJob.Driver driver :
                List.of(
                        FleetJob.Driver.STOCK,
                        FleetJob.Driver.STOCK_EVICTABLE,
                        FleetJob.Driver.POOL_WITH_WAVES)) {
            try (ControlPlane plane = SharedControlPlane.startWithoutNodes();
                    Fleet fleet = new Fleet(plane, driver, seed)) {
                Fleet.Day day = fleet.passADay();
                System.out.println(driver.title + ": " + day);
                Map<Boolean, List<Price>> byRescale =
                        day.pauses().stream()
                                .collect(Collectors.partitioningBy(Price.RESCALE::equals));
                table.append(
                        Figures.format(
                                "| %s | %d | %d | %d | %s | %d | %s |%n",
                                driver.title,
                                day.nodeHours(),
                                day.leastPossible(),
                                byRescale.get(true).size(),
                                Price.total(byRescale.get(true), driver.side),
                                byRescale.get(false).size(),
                                Price.total(byRescale.get(false), driver.side)));
            }
        }
        System.out.println("\n" + table);
    }
}

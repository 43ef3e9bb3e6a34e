package dev.flinkpool.benchmark;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The times of the same steps on both sides, round by round. */
final class StepTimes {
    private final List<String> steps;
    private final Map<Side, List<double[]>> rounds = new EnumMap<>(Side.class);

    StepTimes(String... steps) {
        this.steps = List.of(steps);
    }

    static double secondsOf(Runnable step) {
        Instant start = Instant.now();
        step.run();
        return Figures.seconds(Duration.between(start, Instant.now()));
    }

    /** Takes one time for each step, and prints them. */
    void add(Side side, double... seconds) {
        rounds.computeIfAbsent(side, first -> new ArrayList<>()).add(seconds);
        StringBuilder line = new StringBuilder(side.title);
        for (int step = 0; step < steps.size(); step++) {
            line.append(Figures.format("; %s %.2f s", steps.get(step), seconds[step]));
        }
        System.out.println(line);
    }

    void printTable() {
        System.out.printf(
                "%n| Median (range), s | %s | %s |%n|---|---|---|%n",
                Side.STOCK.title, Side.POOL.title);
        for (int step = 0; step < steps.size(); step++) {
            System.out.printf(
                    "| %s | %s | %s |%n",
                    steps.get(step), cell(Side.STOCK, step), cell(Side.POOL, step));
        }
    }

    private String cell(Side side, int step) {
        return new Figures(rounds.get(side), round -> round[step]).cell("%.1f");
    }
}

package dev.flinkpool.benchmark;

import dev.flinkpool.e2e.Disk;
import dev.flinkpool.e2e.sandbox.Project;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * The longest pause of a key for one kind of restart, as the benchmarks with real jobs last
 * measured it.
 */
enum Price {
    TASK_MANAGER,
    JOB_MANAGER,
    RESCALE;

    /** Tuned stock Flink is no side, so nothing is kept of it. */
    void record(Setup setup, Figures seconds) {
        if (setup != Setup.TUNED) {
            Disk.write(file(Side.valueOf(setup.name())), String.valueOf(seconds.median()));
        }
    }

    /** Job-seconds, or what to run first. */
    static String total(List<Price> restarts, Side side) {
        if (!restarts.stream().allMatch(kind -> Files.exists(kind.file(side)))) {
            return "First run `./benchmark "
                    + (restarts.contains(RESCALE) ? "rescale" : "sql")
                    + "`";
        }
        return Figures.format(
                "%.0f",
                restarts.stream()
                        .mapToDouble(kind -> Double.parseDouble(Disk.read(kind.file(side))))
                        .sum());
    }

    private Path file(Side side) {
        return Project.TARGET.resolve("benchmark-prices").resolve(side.id() + "-" + this);
    }
}

package dev.flinkpool.benchmark;

import static dev.flinkpool.benchmark.Figures.format;
import static dev.flinkpool.benchmark.Figures.seconds;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** The drains so far, as CSV and as a table of medians. */
final class Results {
    private record Measure(String title, String format, ToDoubleFunction<Drain> value) {}

    private static final List<Measure> MEASURES =
            List.of(
                    new Measure("Outage, s", "%.2f", drain -> seconds(drain.outage())),
                    new Measure(
                            "Longest wait of a record, s",
                            "%.2f",
                            drain -> seconds(drain.longestWait())),
                    new Measure("Records replayed", "%.0f", Drain::replayed),
                    new Measure("Restarts", "%.0f", Drain::restarts),
                    new Measure("Drain time, s", "%.1f", drain -> seconds(drain.took())));

    private final List<Drain> drains = new ArrayList<>();

    void add(Drain drain) {
        drains.add(drain);
    }

    /** The drain with the median outage; of two in the middle, the worse. */
    Drain typical(Scenario scenario, Side side) {
        List<Drain> sorted =
                of(scenario, side).stream().sorted(Comparator.comparing(Drain::outage)).toList();
        return sorted.get(sorted.size() / 2);
    }

    String csv() {
        return "scenario,side,outage_s,replayed,restarts,drain_s,longest_wait_s\n"
                + drains.stream().map(drain -> csvLine(drain) + "\n").collect(Collectors.joining());
    }

    static String csvLine(Drain drain) {
        return format(
                "%s,%s,%.3f,%d,%d,%.3f,%.3f",
                drain.scenario().id(),
                drain.side().id(),
                seconds(drain.outage()),
                drain.replayed(),
                drain.restarts(),
                seconds(drain.took()),
                seconds(drain.longestWait()));
    }

    /** Markdown, with the scenarios that have drains on both sides. */
    String table() {
        StringBuilder table =
                new StringBuilder(
                        format(
                                "| Scenario | Median (range) | %s | %s | Ratio |\n|---|---|---|---|---|\n",
                                Side.STOCK.title, Side.POOL.title));
        for (Scenario scenario : Scenario.values()) {
            if (of(scenario, Side.STOCK).isEmpty() || of(scenario, Side.POOL).isEmpty()) {
                continue;
            }
            String title = scenario.title;
            for (Measure measure : MEASURES) {
                Figures stock = new Figures(of(scenario, Side.STOCK), measure.value());
                Figures pool = new Figures(of(scenario, Side.POOL), measure.value());
                table.append(
                        format(
                                "| %s | %s | %s | %s | %.3f |\n",
                                title,
                                measure.title(),
                                stock.cell(measure.format()),
                                pool.cell(measure.format()),
                                pool.median() / stock.median()));
                title = "";
            }
        }
        return table.toString();
    }

    private List<Drain> of(Scenario scenario, Side side) {
        return drains.stream().filter(d -> d.scenario() == scenario && d.side() == side).toList();
    }
}

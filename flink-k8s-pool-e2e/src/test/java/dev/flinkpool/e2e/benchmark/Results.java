package dev.flinkpool.e2e.benchmark;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** The drains so far, as CSV and as a table of medians. */
final class Results {
    private record Measure(String title, String format, ToDoubleFunction<Drain> value) {}

    private static final List<Measure> MEASURES =
            List.of(
                    new Measure("Outage, s", "%.2f", drain -> seconds(drain.outage())),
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
        return "scenario,side,outage_s,replayed,restarts,drain_s\n"
                + drains.stream().map(drain -> csvLine(drain) + "\n").collect(Collectors.joining());
    }

    static String csvLine(Drain drain) {
        return format(
                "%s,%s,%.3f,%d,%d,%.3f",
                drain.scenario().id(),
                drain.side().id(),
                seconds(drain.outage()),
                drain.replayed(),
                drain.restarts(),
                seconds(drain.took()));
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
                double[] stock = sorted(scenario, Side.STOCK, measure);
                double[] pool = sorted(scenario, Side.POOL, measure);
                table.append(
                        format(
                                "| %s | %s | %s | %s | %.3f |\n",
                                title,
                                measure.title(),
                                cell(stock, measure),
                                cell(pool, measure),
                                median(pool) / median(stock)));
                title = "";
            }
        }
        return table.toString();
    }

    private List<Drain> of(Scenario scenario, Side side) {
        return drains.stream().filter(d -> d.scenario() == scenario && d.side() == side).toList();
    }

    private double[] sorted(Scenario scenario, Side side, Measure measure) {
        return of(scenario, side).stream().mapToDouble(measure.value()).sorted().toArray();
    }

    private static String cell(double[] sorted, Measure measure) {
        String layout = "# (# to #)".replace("#", measure.format());
        return format(layout, median(sorted), sorted[0], sorted[sorted.length - 1]);
    }

    static double median(double[] sorted) {
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    static double seconds(Duration time) {
        return time.toMillis() / 1000.0;
    }

    static String format(String layout, Object... values) {
        return String.format(Locale.ROOT, layout, values);
    }
}

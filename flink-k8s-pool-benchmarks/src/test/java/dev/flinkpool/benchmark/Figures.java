package dev.flinkpool.benchmark;

import java.time.Duration;
import java.util.Collection;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** Repeated measurements of one thing. */
final class Figures {
    private final double[] sorted;

    <T> Figures(Collection<T> runs, ToDoubleFunction<T> measure) {
        sorted = runs.stream().mapToDouble(measure).sorted().toArray();
    }

    double median() {
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    /** The smallest value that this share of the values does not exceed. */
    double percentile(int percent) {
        return sorted[(sorted.length * percent - 1) / 100];
    }

    /** The median and, if there are several values, their range. */
    String cell(String numberFormat) {
        String layout = (sorted.length == 1 ? "#" : "# (# to #)").replace("#", numberFormat);
        return format(layout, median(), sorted[0], sorted[sorted.length - 1]);
    }

    static double seconds(Duration time) {
        return time.toNanos() / 1e9;
    }

    static String format(String layout, Object... values) {
        return String.format(Locale.ROOT, layout, values);
    }
}

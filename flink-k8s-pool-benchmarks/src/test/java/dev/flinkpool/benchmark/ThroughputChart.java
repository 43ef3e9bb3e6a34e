package dev.flinkpool.benchmark;

import static dev.flinkpool.benchmark.Figures.format;

import dev.flinkpool.demo.DemoJob;
import dev.flinkpool.e2e.sandbox.Journal;
import java.time.Duration;
import java.util.List;

/** An SVG of records processed over time around a drain, with one panel for each side. */
final class ThroughputChart {
    record Panel(Drain drain, Journal journal) {
        /** Up to the moment at which the next drain may begin. */
        List<Journal.Entry> records() {
            long end = drain.recovered().plus(Series.SINCE_CHECKPOINT).toEpochMilli();
            return journal.since(drain.start().minusSeconds(SECONDS_BEFORE)).stream()
                    .filter(entry -> entry.millis() < end)
                    .toList();
        }

        long secondsToRecover() {
            return Duration.between(drain.start(), drain.recovered()).toSeconds();
        }
    }

    private static final int WIDTH = 760;
    private static final int LEFT = 56;
    private static final int RIGHT = 20;
    private static final int TOP = 44;
    private static final int PLOT_HEIGHT = 90;
    private static final int PANEL_HEIGHT = PLOT_HEIGHT + 52;
    private static final int BARS_PER_SECOND = 2;
    private static final int SECONDS_BEFORE = 5;
    private static final int SECONDS_AFTER_RECOVERY = 4;

    /** Catching up is far faster than this, so those bars are cut off. */
    private static final int TOP_RATE = 3 * DemoJob.DEFAULT_RATE;

    private static final String NEW = "#2b7bba";
    private static final String REPLAYED = "#e8822a";

    private final StringBuilder svg = new StringBuilder();
    private final int secondsAfter;

    private ThroughputChart(int secondsAfter) {
        this.secondsAfter = secondsAfter;
    }

    static String draw(List<Panel> panels) {
        long recovered = panels.stream().mapToLong(Panel::secondsToRecover).max().orElseThrow();
        return new ThroughputChart((int) recovered + SECONDS_AFTER_RECOVERY).render(panels);
    }

    private String render(List<Panel> panels) {
        int height = TOP + panels.size() * PANEL_HEIGHT + 16;
        add(
                "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif' font-size='12'>",
                WIDTH, height);
        add("<rect width='%d' height='%d' fill='white'/>", WIDTH, height);
        text(LEFT, 20, "start", "Records a second, cut off at " + TOP_RATE);
        legend(WIDTH - 200, NEW, "new");
        legend(WIDTH - 130, REPLAYED, "replayed");
        for (int i = 0; i < panels.size(); i++) {
            panel(panels.get(i), TOP + i * PANEL_HEIGHT + 14 + PLOT_HEIGHT);
        }
        text(WIDTH / 2.0, height - 12, "middle", "Seconds since kubectl drain began");
        add("</svg>");
        return svg.toString();
    }

    private void panel(Panel panel, int baseline) {
        Drain drain = panel.drain();
        add(
                "<text x='%d' y='%d' font-size='14'><tspan font-weight='bold'>%s:</tspan> outage %.1f s, %d records replayed</text>",
                LEFT,
                baseline - PLOT_HEIGHT - 8,
                drain.side().title,
                Figures.seconds(drain.outage()),
                drain.replayed());
        for (int rate = 0; rate <= TOP_RATE; rate += DemoJob.DEFAULT_RATE) {
            double y = baseline - heightOf(rate);
            add("<path d='M%d %.1fH%d' stroke='#ddd'/>", LEFT, y, WIDTH - RIGHT);
            text(LEFT - 6, y + 4, "end", String.valueOf(rate));
        }
        bars(panel, baseline);
        markEndOfData(panel, baseline);
        add(
                "<path d='M%.1f %dv-%d' stroke='black' stroke-dasharray='3'/>",
                xOf(0), baseline, PLOT_HEIGHT);
        int step = secondsAfter > 40 ? 10 : 5;
        for (int second = 0; second <= secondsAfter; second += step) {
            text(xOf(second), baseline + 15, "middle", String.valueOf(second));
        }
    }

    private void bars(Panel panel, int baseline) {
        long origin = panel.drain().start().toEpochMilli() - SECONDS_BEFORE * 1000L;
        int[] all = new int[(SECONDS_BEFORE + secondsAfter) * BARS_PER_SECOND];
        int[] replayed = new int[all.length];
        for (Journal.Entry entry : panel.records()) {
            int bar = (int) ((entry.millis() - origin) * BARS_PER_SECOND / 1000);
            if (bar < all.length) {
                all[bar]++;
                replayed[bar] += entry.replay() ? 1 : 0;
            }
        }
        for (int bar = 0; bar < all.length; bar++) {
            bar(bar, baseline, all[bar], NEW);
            bar(bar, baseline, replayed[bar], REPLAYED);
        }
    }

    /** What follows the last record must not look like an outage. */
    private void markEndOfData(Panel panel, int baseline) {
        List<Journal.Entry> records = panel.records();
        long millis =
                records.get(records.size() - 1).millis() - panel.drain().start().toEpochMilli();
        double x = xOf(millis / 1000.0);
        if (x < WIDTH - RIGHT) {
            add(
                    "<rect x='%.1f' y='%d' width='%.1f' height='%d' fill='#eee'/>",
                    x, baseline - PLOT_HEIGHT, WIDTH - RIGHT - x, PLOT_HEIGHT);
            text(WIDTH - RIGHT - 4, baseline - PLOT_HEIGHT + 14, "end", "no data");
        }
    }

    private void bar(int index, int baseline, int records, String colour) {
        if (records > 0) {
            double second = (double) index / BARS_PER_SECOND - SECONDS_BEFORE;
            double width = xOf(second + 0.9 / BARS_PER_SECOND) - xOf(second);
            double height = heightOf(records * BARS_PER_SECOND);
            add(
                    "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s'/>",
                    xOf(second), baseline - height, width, height, colour);
        }
    }

    private void legend(int x, String colour, String label) {
        add("<rect x='%d' y='10' width='12' height='12' fill='%s'/>", x, colour);
        text(x + 17, 20, "start", label);
    }

    private double xOf(double second) {
        return LEFT
                + (second + SECONDS_BEFORE)
                        * (WIDTH - LEFT - RIGHT)
                        / (SECONDS_BEFORE + secondsAfter);
    }

    private static double heightOf(int rate) {
        return (double) Math.min(rate, TOP_RATE) * PLOT_HEIGHT / TOP_RATE;
    }

    private void text(double x, double y, String anchor, String text) {
        add("<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>", x, y, anchor, text);
    }

    private void add(String layout, Object... values) {
        svg.append(format(layout, values)).append('\n');
    }
}

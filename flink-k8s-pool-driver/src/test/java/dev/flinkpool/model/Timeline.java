package dev.flinkpool.model;

import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.Supplier;

/** The model's only source of time and chance. Times are milliseconds since the start. */
public final class Timeline extends Clock {
    private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");
    private static final int MOST_EVENTS_AT_ONCE = 100_000;

    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private final SplittableRandom random;
    private long now;
    private Instant instant = START;
    private long serial;
    private int eventsAtThisTime;
    private List<String> trace;
    private AssertionError failure;

    public Timeline(long seed) {
        random = new SplittableRandom(seed);
    }

    public long now() {
        return now;
    }

    public void after(long delay, Runnable action) {
        events.add(new Event(now + Math.max(0, delay), serial++, action));
    }

    public void after(Delay delay, Runnable action) {
        after(draw(delay), action);
    }

    public void runFor(long time) {
        long end = now + time;
        while (failure == null && !events.isEmpty() && events.peek().at <= end) {
            Event event = events.remove();
            moveTo(event.at);
            check(++eventsAtThisTime < MOST_EVENTS_AT_ONCE, () -> "Something spins in place");
            event.action.run();
        }
        if (failure != null) {
            throw failure;
        }
        moveTo(end);
    }

    /** Ends the run after this event. Throwing here would not do, as a future might swallow it. */
    public void check(boolean holds, Supplier<String> otherwise) {
        if (!holds && failure == null) {
            failure = new AssertionError(otherwise.get());
            log(() -> "VIOLATION: " + failure.getMessage());
        }
    }

    public int draw(Delay delay) {
        return between(delay.least(), delay.most());
    }

    public int between(int least, int most) {
        return random.nextInt(least, most + 1);
    }

    public boolean chance(double probability) {
        return probability > 0 && random.nextDouble() < probability;
    }

    public <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** Starts to record what happens, in the list that is returned. */
    public List<String> trace() {
        trace = new ArrayList<>();
        return trace;
    }

    public void log(Supplier<String> line) {
        if (trace != null) {
            trace.add(String.format("%8.3f %s", now / 1000.0, line.get()));
        }
    }

    public static Instant instantAt(long time) {
        return START.plusMillis(time);
    }

    @Override
    public Instant instant() {
        return instant;
    }

    @Override
    public ZoneId getZone() {
        return ZoneOffset.UTC;
    }

    @Override
    public Clock withZone(ZoneId zone) {
        throw new UnsupportedOperationException();
    }

    private void moveTo(long time) {
        if (time != now) {
            now = time;
            instant = instantAt(time);
            eventsAtThisTime = 0;
        }
    }

    private record Event(long at, long serial, Runnable action) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return at != other.at ? Long.compare(at, other.at) : Long.compare(serial, other.serial);
        }
    }
}

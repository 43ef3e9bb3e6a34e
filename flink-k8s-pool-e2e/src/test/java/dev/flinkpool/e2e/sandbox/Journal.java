package dev.flinkpool.e2e.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.demo.DemoJob;
import dev.flinkpool.e2e.Disk;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Every record that the demo job has processed so far, in order of time, replays included. */
public final class Journal {
    /**
     * @param count what the key's state held when the record arrived
     * @param replay whether the record had been processed before
     */
    public record Entry(long millis, int number, long count, boolean replay) {
        int key() {
            return number % DemoJob.KEYS;
        }
    }

    private final List<Entry> entries = new ArrayList<>();

    /** Parses each line once, however often a growing journal is read. */
    static final class Reader {
        private final Path folder;
        private final Map<Path, Long> offsets = new HashMap<>();
        private final List<long[]> rows = new ArrayList<>();

        Reader(Path folder) {
            this.folder = folder;
        }

        synchronized Journal read() {
            // Files are read one after another, so only what was written before the first is whole.
            long now = System.currentTimeMillis() - 100;
            for (Path file : Disk.list(folder)) {
                String text = Disk.readFrom(file, offsets.getOrDefault(file, 0L));
                String whole = text.substring(0, text.lastIndexOf('\n') + 1);
                offsets.merge(file, (long) whole.length(), Long::sum);
                whole.lines()
                        .map(
                                line ->
                                        Stream.of(line.split(" "))
                                                .mapToLong(Long::parseLong)
                                                .toArray())
                        .forEach(rows::add);
            }
            rows.sort(Comparator.comparingLong(row -> row[0]));
            return new Journal(rows, now);
        }
    }

    private Journal(List<long[]> rows, long until) {
        BitSet seen = new BitSet();
        for (long[] row : rows) {
            if (row[0] <= until) {
                int number = Math.toIntExact(row[1]);
                entries.add(new Entry(row[0], number, row[2], seen.get(number)));
                seen.set(number);
            }
        }
    }

    static Journal read(Path folder) {
        return new Reader(folder).read();
    }

    public List<Entry> since(Instant start) {
        return entries.stream().filter(entry -> entry.millis() >= start.toEpochMilli()).toList();
    }

    /** The longest time with no record processed that ended after {@code start}. */
    public Duration outageSince(Instant start) {
        assertThat(since(start)).as("records processed since %s", start).isNotEmpty();
        long longest = 0;
        for (int i = 1; i < entries.size(); i++) {
            if (entries.get(i).millis() >= start.toEpochMilli()) {
                longest = Math.max(longest, entries.get(i).millis() - entries.get(i - 1).millis());
            }
        }
        return Duration.ofMillis(longest);
    }

    /**
     * The longest that a record first processed after {@code start} came behind the timeliest one.
     * Unlike the outage, it shows a task that stands still while another works.
     */
    public Duration longestWaitSince(Instant start, int recordsPerSecond) {
        ToLongFunction<Entry> lag = e -> e.millis() - e.number() * 1000L / recordsPerSecond;
        long least = entries.stream().mapToLong(lag).min().orElseThrow();
        long most =
                since(start).stream().filter(e -> !e.replay()).mapToLong(lag).max().orElseThrow();
        return Duration.ofMillis(most - least);
    }

    /** The longest that a key went without a new record, ending after {@code start}. */
    public Duration longestPauseOfAKeySince(Instant start) {
        long[] last = new long[DemoJob.KEYS];
        long longest = 0;
        for (Entry entry : entries) {
            if (!entry.replay()) {
                if (last[entry.key()] > 0 && entry.millis() >= start.toEpochMilli()) {
                    longest = Math.max(longest, entry.millis() - last[entry.key()]);
                }
                last[entry.key()] = entry.millis();
            }
        }
        return Duration.ofMillis(longest);
    }

    /** The sum of all times of half a second or more with no record processed. */
    public Duration totalPauseSince(Instant start) {
        List<Entry> later = since(start);
        return Duration.ofMillis(
                IntStream.range(1, later.size())
                        .mapToLong(i -> later.get(i).millis() - later.get(i - 1).millis())
                        .filter(gap -> gap >= 500)
                        .sum());
    }

    public long replayedSince(Instant start) {
        return since(start).stream().filter(Entry::replay).count();
    }

    public long distinctRecords() {
        return entries.stream().filter(entry -> !entry.replay()).count();
    }

    public long keysAdvancedSince(Instant start) {
        return since(start).stream().filter(e -> !e.replay()).map(Entry::key).distinct().count();
    }

    /** Each key's first record from then on follows its last one before. */
    void assertGoesOnAt(Instant start) {
        Map<Integer, Integer> last = new HashMap<>();
        for (Entry entry : entries) {
            if (entry.millis() < start.toEpochMilli()) {
                last.put(entry.key(), entry.number());
            } else if (last.containsKey(entry.key())) {
                assertThat(entry.number()).isEqualTo(last.remove(entry.key()) + DemoJob.KEYS);
            }
        }
        assertThat(last).as("keys with no later record").isEmpty();
    }

    void assertNoCountIsWrong() {
        assertThat(entries.stream().filter(e -> e.count() != e.number() / DemoJob.KEYS).limit(5))
                .as("records that found their key's state lost or doubled")
                .isEmpty();
    }

    /**
     * No state was lost or doubled, and no record skipped. A job that starts again from nothing
     * would pass those two, so that fails too: take a checkpoint before disturbing the job.
     */
    public void assertExactlyOnce() {
        assertThat(entries).as("processed records").isNotEmpty();
        assertNoCountIsWrong();
        Map<Integer, Integer> next = new HashMap<>();
        for (Entry entry : entries) {
            if (entry.replay() && entry.number() == 0) {
                throw new AssertionError("The job started again from its first record");
            }
            int expected = next.getOrDefault(entry.key(), entry.key());
            if (entry.number() > expected) {
                throw new AssertionError("Record " + expected + " was skipped");
            }
            next.put(entry.key(), Math.max(expected, entry.number() + DemoJob.KEYS));
        }
    }
}

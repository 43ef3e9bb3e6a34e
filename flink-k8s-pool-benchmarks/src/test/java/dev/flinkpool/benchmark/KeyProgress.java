package dev.flinkpool.benchmark;

import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;

/** What one reader has seen of each key's count. A row that repeats an earlier count is not new. */
final class KeyProgress {
    /** Shorter waits are not told. */
    private static final long NOTABLE_MILLIS = 200;

    private record Row(long count, long arrived, long latestBid) {}

    private final Map<Long, Row> newest = new HashMap<>();
    private long irregular;

    /** Returns how long its key had waited for a new row, if that is notable. */
    OptionalLong see(long key, long count, long latestBid, long now) {
        Row before = newest.getOrDefault(key, new Row(0, now, 0));
        irregular += count == before.count + 1 ? 0 : 1;
        if (count <= before.count) {
            return OptionalLong.empty();
        }
        newest.put(key, new Row(count, now, latestBid));
        return now - before.arrived < NOTABLE_MILLIS
                ? OptionalLong.empty()
                : OptionalLong.of(now - before.arrived);
    }

    /** The age of the newest bid that the slowest key has shown. */
    long lag(long now) {
        return now - newest.values().stream().mapToLong(Row::latestBid).min().orElse(0);
    }

    long bids() {
        return newest.values().stream().mapToLong(Row::count).sum();
    }

    /** How many rows have followed a gap, or were duplicates. */
    long irregular() {
        return irregular;
    }
}

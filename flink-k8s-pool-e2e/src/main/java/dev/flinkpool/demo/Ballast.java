package dev.flinkpool.demo;

import java.util.Arrays;
import java.util.SplittableRandom;
import org.apache.flink.api.common.state.KeyedStateStore;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;

/** Keyed state of a chosen size that cannot be compressed, and that is read back and checked. */
final class Ballast {
    private static final int CHUNK_BYTES = 16 << 10;

    private final MapState<Long, byte[]> chunks;
    private final long chunksPerKey;

    Ballast(KeyedStateStore store, int megabytes) {
        chunks = store.getMapState(new MapStateDescriptor<>("ballast", Long.class, byte[].class));
        chunksPerKey =
                (long) Math.ceil(((long) megabytes << 20) / (double) CHUNK_BYTES / DemoJob.KEYS);
    }

    /** A key's first record writes all its chunks. Each later one checks the next chunk. */
    void fillOrCheck(long key, long recordsSeen) throws Exception {
        if (recordsSeen == 0) {
            for (long index = 0; index < chunksPerKey; index++) {
                chunks.put(index, chunk(key, index));
            }
        } else if (chunksPerKey > 0) {
            long index = recordsSeen % chunksPerKey;
            if (!Arrays.equals(chunks.get(index), chunk(key, index))) {
                throw new IllegalStateException("Chunk " + index + " of key " + key + " is lost");
            }
        }
    }

    private static byte[] chunk(long key, long index) {
        byte[] bytes = new byte[CHUNK_BYTES];
        new SplittableRandom(index * DemoJob.KEYS + key).nextBytes(bytes);
        return bytes;
    }
}

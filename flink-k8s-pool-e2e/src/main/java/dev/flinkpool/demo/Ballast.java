package dev.flinkpool.demo;

import java.util.Arrays;
import java.util.SplittableRandom;
import org.apache.flink.api.common.state.KeyedStateStore;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;

/**
 * Keyed state of a chosen size that cannot be compressed, and that is read back and checked. Beside
 * each chunk lies a small stamp that keeps changing, so RocksDB's compaction rewrites the chunks
 * too.
 */
final class Ballast {
    static final int USUAL_CHUNK_BYTES = 16 << 10;
    private static final int STAMP_BYTES = 256;

    private final MapState<Long, byte[]> chunks;
    private final long chunksPerKey;
    private final int chunkBytes;

    Ballast(KeyedStateStore store, int megabytes, int chunkBytes) {
        this.chunkBytes = chunkBytes;
        chunks = store.getMapState(new MapStateDescriptor<>("ballast", Long.class, byte[].class));
        chunksPerKey =
                (long) Math.ceil(((long) megabytes << 20) / (double) chunkBytes / DemoJob.KEYS);
    }

    /** A key's first record writes all its chunks. Each later one checks and stamps the next. */
    void fillOrCheck(long key, long recordsSeen) throws Exception {
        if (recordsSeen == 0) {
            for (long index = 0; index < chunksPerKey; index++) {
                chunks.put(2 * index, noise(chunkBytes, key, index));
            }
        } else if (chunksPerKey > 0) {
            long index = recordsSeen % chunksPerKey;
            long stamped = recordsSeen - chunksPerKey;
            byte[] stamp = stamped > 0 ? noise(STAMP_BYTES, key, stamped) : null;
            if (!Arrays.equals(chunks.get(2 * index), noise(chunkBytes, key, index))
                    || !Arrays.equals(chunks.get(2 * index + 1), stamp)) {
                throw new IllegalStateException("Chunk " + index + " of key " + key + " is wrong");
            }
            chunks.put(2 * index + 1, noise(STAMP_BYTES, key, recordsSeen));
        }
    }

    private static byte[] noise(int size, long key, long serial) {
        byte[] bytes = new byte[size];
        new SplittableRandom(serial * DemoJob.KEYS + key).nextBytes(bytes);
        return bytes;
    }
}

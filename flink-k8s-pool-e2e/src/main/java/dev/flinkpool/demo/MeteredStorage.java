package dev.flinkpool.demo;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FSDataInputStreamWrapper;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalFileSystem;

/**
 * A plug-in for {@code metered://}: the local disk, read by each process at a limited rate. Reads
 * add lines of {@code <epoch millis> <bytes>} to a file in the folder that {@link #JOURNAL} names.
 */
public final class MeteredStorage implements FileSystemFactory {
    public static final String RATE = "metered.rate";
    public static final String JOURNAL = "metered.journal";

    /** No checkpoint can begin in a pod that has this file. */
    public static final String CUT_OFF_FILE = "/dev/shm/storage-is-cut-off";

    private static final int BYTES_PER_LINE = 256 << 10;

    /** Makes up for sleeps that last too long, so that a reader does get the whole rate. */
    private static final long BURST_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private long bytesPerSecond;
    private String journal = "";
    private long freeAtNanos = System.nanoTime();

    @Override
    public String getScheme() {
        return "metered";
    }

    @Override
    public void configure(Configuration settings) {
        bytesPerSecond = MemorySize.parseBytes(settings.getString(RATE, ""));
        journal = settings.getString(JOURNAL, "") + "/" + UUID.randomUUID();
    }

    @Override
    public FileSystem create(URI uri) {
        return new LocalFileSystem() {
            @Override
            public URI getUri() {
                return URI.create("metered:///");
            }

            @Override
            public boolean mkdirs(Path folder) throws IOException {
                if (Files.exists(java.nio.file.Path.of(CUT_OFF_FILE))) {
                    throw new IOException("Connection refused");
                }
                return super.mkdirs(folder);
            }

            @Override
            public FSDataInputStream open(Path file) throws IOException {
                return new MeteredStream(super.open(file));
            }
        };
    }

    private synchronized long charge(long bytes) throws IOException {
        Files.writeString(
                java.nio.file.Path.of(journal),
                System.currentTimeMillis() + " " + bytes + "\n",
                StandardOpenOption.CREATE,
                StandardOpenOption.APPEND);
        long now = System.nanoTime();
        long cost = TimeUnit.SECONDS.toNanos(bytes) / bytesPerSecond;
        freeAtNanos = Math.max(freeAtNanos, now - BURST_NANOS) + cost;
        return freeAtNanos - now;
    }

    private final class MeteredStream extends FSDataInputStreamWrapper {
        private long unpaid;

        MeteredStream(FSDataInputStream file) {
            super(file);
        }

        @Override
        public int read() throws IOException {
            count(1);
            return super.read();
        }

        @Override
        public int read(byte[] buffer) throws IOException {
            return read(buffer, 0, buffer.length);
        }

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
            int count = super.read(buffer, offset, length);
            count(Math.max(0, count));
            return count;
        }

        @Override
        public void close() throws IOException {
            super.close();
            pay();
        }

        private void count(int bytes) throws IOException {
            unpaid += bytes;
            if (unpaid >= BYTES_PER_LINE) {
                pay();
            }
        }

        private void pay() throws IOException {
            long bytes = unpaid;
            unpaid = 0;
            try {
                TimeUnit.NANOSECONDS.sleep(bytes == 0 ? 0 : charge(bytes));
            } catch (InterruptedException cancelled) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException(cancelled.toString());
            }
        }
    }
}

package dev.flinkpool.agent.warm;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.kubernetes.pool.StateFile;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.flink.util.function.ThrowingRunnable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The local copy of one file of a checkpoint. It only ever reads from checkpoint storage. */
final class Download {
    /** An object store limits the rate of each connection, so a larger file is read in ranges. */
    static final int RANGE_BYTES = 64 << 20;

    private static final Logger LOG = LoggerFactory.getLogger(Download.class);
    private static final int BUFFER_BYTES = 128 << 10;

    final Path file;
    final String identity;

    private final CompletableFuture<Void> done = new CompletableFuture<>();
    private final AtomicLong written = new AtomicLong();
    private volatile StreamStateHandle handle;
    private volatile String failure = "";

    Download(StateFile stored, Path file) {
        this.handle = stored.handle;
        this.identity = stored.identity;
        this.file = file;
    }

    /**
     * @param afterRead takes each count of bytes, and may wait
     */
    void start(Executor threads, ThrowingConsumer<Integer, InterruptedException> afterRead) {
        long ranges = Math.max(1, size() / RANGE_BYTES);
        AtomicLong open = new AtomicLong(ranges);
        for (long range = 0; range < ranges; range++) {
            long from = range * RANGE_BYTES;
            // The last one reads to the end, which shows a file that is too long.
            long length = range + 1 < ranges ? RANGE_BYTES : Long.MAX_VALUE;
            threads.execute(
                    () -> {
                        attempt(() -> copy(from, length, afterRead));
                        if (open.decrementAndGet() == 0) {
                            attempt(this::finish);
                        }
                    });
        }
    }

    /**
     * In place of {@link #start}. False if the copy is gone, on another disk, or not the right
     * size.
     */
    boolean link(Path copy) {
        try {
            if (Files.size(copy) == size()) {
                Files.createLink(file, copy);
                written.set(size());
                return done.complete(null);
            }
        } catch (IOException e) {
            LOG.debug("{} cannot be linked, so it is downloaded.", copy, e);
        }
        return false;
    }

    /** What is left is read from this copy of the file, since its checkpoint lives longer. */
    void readFrom(StreamStateHandle later) {
        handle = later;
    }

    void discard() throws IOException {
        done.cancel(false);
        Files.deleteIfExists(file);
    }

    CompletableFuture<?> ended() {
        return done;
    }

    long size() {
        return handle.getStateSize();
    }

    long missingBytes() {
        return isComplete() ? 0 : Math.max(1, size() - written.get());
    }

    /** Empty unless it has failed. */
    String failure() {
        return done.isCompletedExceptionally() ? failure : "";
    }

    /** Whether it has ended without a file of the right size. */
    boolean isSpoilt() {
        return done.isDone() && !(isComplete() && file.toFile().length() == size());
    }

    /**
     * @param headway grows while any download moves, since this one may have to queue
     */
    void await(LongSupplier headway, Duration patience) throws IOException, InterruptedException {
        while (true) {
            long before = headway.getAsLong();
            try {
                done.get(patience.toMillis(), TimeUnit.MILLISECONDS);
                return;
            } catch (ExecutionException e) {
                throw new IOException(failure, e);
            } catch (TimeoutException e) {
                if (headway.getAsLong() == before) {
                    throw new IOException("checkpoint storage has stopped sending", e);
                }
            }
        }
    }

    private boolean isComplete() {
        return done.isDone() && !done.isCompletedExceptionally();
    }

    private void attempt(ThrowingRunnable<Exception> step) {
        try {
            step.run();
        } catch (Exception | LinkageError e) {
            failure = failure.isEmpty() ? e.toString() : failure;
            done.completeExceptionally(e);
        }
    }

    private void finish() throws IOException {
        if (!done.isDone() && written.get() != size()) {
            throw new IOException(
                    String.format(
                            "%s has %d bytes, and should have %d", handle, written.get(), size()));
        }
        if (!done.complete(null)) {
            Files.deleteIfExists(file);
        }
    }

    private void copy(
            long from, long length, ThrowingConsumer<Integer, InterruptedException> afterRead)
            throws IOException, InterruptedException {
        if (done.isDone()) {
            return;
        }
        byte[] buffer = new byte[BUFFER_BYTES];
        try (FSDataInputStream in = handle.openInputStream();
                RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            if (from > 0) {
                in.seek(from);
                out.seek(from);
            }
            for (long left = length; left > 0 && !done.isDone(); ) {
                int count = in.read(buffer, 0, (int) Math.min(buffer.length, left));
                if (count < 0) {
                    break;
                }
                out.write(buffer, 0, count);
                left -= count;
                written.addAndGet(count);
                afterRead.accept(count);
            }
        }
    }
}

package dev.flinkpool.e2e.controlplane;

import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.flink.util.function.ThrowingRunnable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Copies a watch to its client. Each piece waits for its own delay, and none overtakes another. */
final class WatchRelay {
    private static final Logger LOG = LoggerFactory.getLogger(WatchRelay.class);

    private record Piece(byte[] bytes, long dueNanos) {}

    private static final Piece END = new Piece(new byte[0], 0);

    private final Socket client;
    private final Socket upstream;
    private final Supplier<Duration> delay;
    private final BlockingQueue<Piece> pieces = new LinkedBlockingQueue<>();

    WatchRelay(Socket client, Socket upstream, Supplier<Duration> delay) {
        this.client = client;
        this.upstream = upstream;
        this.delay = delay;
    }

    /** Returns when either side has hung up. */
    void run(InputStream events) throws IOException, InterruptedException {
        inBackground(() -> collect(events));
        // WebSocket clients send pings and a closing frame.
        inBackground(() -> client.getInputStream().transferTo(upstream.getOutputStream()));
        for (Piece piece = pieces.take(); piece != END; piece = pieces.take()) {
            TimeUnit.NANOSECONDS.sleep(piece.dueNanos - System.nanoTime());
            client.getOutputStream().write(piece.bytes);
        }
    }

    private void collect(InputStream events) throws IOException {
        byte[] buffer = new byte[32 * 1024];
        for (int size = events.read(buffer); size >= 0; size = events.read(buffer)) {
            long due = System.nanoTime() + delay.get().toNanos();
            pieces.add(new Piece(Arrays.copyOf(buffer, size), due));
        }
    }

    private void inBackground(ThrowingRunnable<IOException> copy) {
        Runnable untilHangUp =
                () -> {
                    try {
                        copy.run();
                    } catch (IOException e) {
                        LOG.debug("A watch was cut", e);
                    } finally {
                        pieces.add(END);
                    }
                };
        Thread thread = new Thread(untilHangUp, "watch-relay");
        thread.setDaemon(true);
        thread.start();
    }
}

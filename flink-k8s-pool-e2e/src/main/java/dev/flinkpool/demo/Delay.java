package dev.flinkpool.demo;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A wait of as many seconds as a file holds. */
final class Delay {
    private Delay() {}

    /** Like a client library that is stuck in a call, it takes no notice of interrupts. */
    static void byFile(String folder, String name) throws IOException {
        Path file = Path.of(folder, name);
        if (Files.exists(file)) {
            long seconds = Long.parseLong(Files.readString(file).strip());
            new CompletableFuture<Boolean>()
                    .completeOnTimeout(true, seconds, TimeUnit.SECONDS)
                    .join();
        }
    }
}

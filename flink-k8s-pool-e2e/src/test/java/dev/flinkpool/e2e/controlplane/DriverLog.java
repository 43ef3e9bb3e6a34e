package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** What one cluster's drivers have logged. Their threads are named after its namespace. */
public final class DriverLog {
    private static final Path FILE = Path.of("target", "driver.log");

    private final String thread;
    private final long start;

    DriverLog(String namespace) throws IOException {
        thread = "[" + namespace + "-";
        // Also makes sure that logging has started, and so has emptied the last run's file.
        LoggerFactory.getLogger(DriverLog.class).info("Namespace {} is made", namespace);
        start = Files.size(FILE);
    }

    /** The lines that hold all of these texts. */
    public List<String> lines(String... texts) throws IOException {
        try (InputStream in = Files.newInputStream(FILE)) {
            in.skipNBytes(start);
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> line.contains(thread))
                    .filter(line -> Stream.of(texts).allMatch(line::contains))
                    .toList();
        }
    }

    /** Waits for a line that holds all of these texts. */
    public void awaitLine(String... texts) {
        eventually()
                .untilAsserted(
                        () ->
                                assertThat(lines(texts))
                                        .as("log lines with %s among %s", List.of(texts), lines())
                                        .isNotEmpty());
    }
}

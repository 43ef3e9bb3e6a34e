package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.controlplane.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** What has been logged since this object was made, read from the log file. */
public final class DriverLog {
    private static final Path FILE = Path.of("target", "driver.log");

    private final long start;

    public DriverLog() throws IOException {
        // Also makes sure that logging has started, and so has emptied the last run's file.
        LoggerFactory.getLogger(DriverLog.class).info("A test starts reading here");
        start = Files.size(FILE);
    }

    /** The lines that hold all of these texts. */
    public List<String> lines(String... texts) throws IOException {
        try (InputStream in = Files.newInputStream(FILE)) {
            in.skipNBytes(start);
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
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

package dev.flinkpool.e2e.sandbox;

import dev.flinkpool.e2e.Command;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * Counts what is read from checkpoint storage, without asking Flink: the kernel notes the time at
 * which a file is read, and a restore reads each file whole.
 */
public final class CheckpointReads {
    private static final String LONG_AGO = "@86400";

    private final Path folder;

    /** Call after the last checkpoint has completed. */
    public CheckpointReads(FlinkCluster cluster) {
        // Links share the access times, and a later checkpoint neither adds to them nor removes
        // them.
        folder = cluster.folder().resolve("watched-" + UUID.randomUUID());
        Command.run(
                "cp", "-al", cluster.folder().resolve("checkpoints").toString(), folder.toString());
        Command.run(
                "find",
                folder.toString(),
                "-type",
                "f",
                "-exec",
                "touch",
                "-a",
                "-d",
                LONG_AGO,
                "{}",
                "+");
    }

    public long stored() {
        return bytesOf("-true");
    }

    /** The size of the files that have been read since. */
    public long fetched() {
        return bytesOf("-newerat", LONG_AGO);
    }

    private long bytesOf(String... test) {
        var command = new ArrayList<>(List.of("find", folder.toString(), "-type", "f"));
        command.addAll(List.of(test));
        command.addAll(List.of("-printf", "%s\n"));
        return Command.run(command.toArray(String[]::new)).lines().mapToLong(Long::parseLong).sum();
    }
}

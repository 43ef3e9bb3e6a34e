package dev.flinkpool.demo;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;

/**
 * Runs the script in the folder that its last argument names. An empty line ends each statement.
 */
public final class SqlJob {
    public static final String SCRIPT = "job.sql";

    private SqlJob() {}

    public static void main(String[] args) throws IOException {
        TableEnvironment tables = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
        Stream.of(Files.readString(Path.of(args[args.length - 1], SCRIPT)).split("\n\n"))
                .forEach(tables::executeSql);
    }
}

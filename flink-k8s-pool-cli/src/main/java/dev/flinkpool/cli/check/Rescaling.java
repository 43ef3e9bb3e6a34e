package dev.flinkpool.cli.check;

import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.StateBackendOptions;

/** Whether RocksDB merges quickly after a rescale, which it does while the job stands still. */
final class Rescaling {
    static final String TOPIC = "rescale";

    private static final List<String> KEYS =
            Stream.of(
                            "use-ingest-db-restore-mode",
                            "incremental-restore-async-compact-after-rescale",
                            "rescaling.use-delete-files-in-range")
                    .map(name -> "state.backend.rocksdb." + name)
                    .collect(toList());

    private Rescaling() {}

    static List<Finding> check(Configuration config) {
        boolean adaptive =
                config.get(JobManagerOptions.SCHEDULER) == JobManagerOptions.SchedulerType.Adaptive;
        if (!adaptive
                || !config.getOptional(StateBackendOptions.STATE_BACKEND)
                        .orElse("")
                        .toLowerCase(Locale.ROOT)
                        .contains("rocksdb")) {
            return List.of();
        }
        List<String> off =
                KEYS.stream()
                        .filter(
                                key ->
                                        !config.get(
                                                ConfigOptions.key(key)
                                                        .booleanType()
                                                        .defaultValue(false)))
                        .collect(toList());
        return List.of(
                off.isEmpty()
                        ? Finding.ok(
                                TOPIC, "On Flink 2, RocksDB merges whole files after a rescale.")
                        : Finding.warn(
                                TOPIC,
                                "After a rescale RocksDB merges record by record, while the job stands still. On Flink 2, set to true: "
                                        + String.join(", ", off)
                                        + "."));
    }
}

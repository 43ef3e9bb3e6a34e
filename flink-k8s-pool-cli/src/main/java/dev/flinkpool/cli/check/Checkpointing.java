package dev.flinkpool.cli.check;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.StateBackendOptions;
import org.apache.flink.configuration.StateChangelogOptions;
import org.apache.flink.util.TimeUtils;

/** Whether a move can start from a fresh checkpoint, and fetch the state ahead. */
final class Checkpointing {
    static final String TOPIC = "checkpoints";
    static final String SMALL_STATE = "its state is small";

    private static final String STATE_TOPIC = "state";

    private Checkpointing() {}

    static List<Finding> check(Configuration config) {
        if (config.get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.BATCH) {
            return List.of(
                    Finding.warn(
                                    TOPIC,
                                    "execution.runtime-mode is BATCH, which has no checkpoints, so a move runs tasks"
                                            + " again. Let the job end first, as kubernetes.pool.eviction.policy: auto does.")
                            .costlyAs("a batch job has no checkpoints"));
        }
        return List.of(interval(config), backEnd(config));
    }

    private static Finding interval(Configuration config) {
        Optional<Duration> interval =
                config.getOptional(CheckpointingOptions.CHECKPOINTING_INTERVAL);
        String subject =
                "execution.checkpointing.interval is "
                        + interval.map(TimeUtils::formatWithHighestUnit).orElse("not set");
        if (interval.isPresent() && !interval.get().isZero()) {
            return Finding.ok(TOPIC, subject + ", so a move takes a checkpoint first.");
        }
        return Finding.warn(
                        TOPIC,
                        subject
                                + ", so a move loses the job's state, unless its code turns checkpoints on. Set it, say to 1 min.")
                .costlyAs("it has no checkpoints, unless its code turns them on");
    }

    private static Finding backEnd(Configuration config) {
        // The value may also be the name of a factory class.
        Optional<String> named = config.getOptional(StateBackendOptions.STATE_BACKEND);
        String type = named.orElse("").toLowerCase(Locale.ROOT);
        String subject = "state.backend.type is " + named.orElse("not set");
        if (config.get(StateChangelogOptions.ENABLE_STATE_CHANGE_LOG)) {
            return notFetchedAhead("state.changelog.enabled is true", "set it to false");
        }
        if (type.contains("forst")) {
            return Finding.ok(
                    STATE_TOPIC, subject + ", which reads from checkpoint storage as it goes.");
        }
        if (type.contains("rocksdb")) {
            return Finding.ok(STATE_TOPIC, subject + ", whose state can be fetched ahead.");
        }
        if (type.isEmpty() || type.matches("jobmanager|filesystem|.*hashmap.*")) {
            return Finding.warn(
                            STATE_TOPIC,
                            subject
                                    + ", so the state is on the heap. It is fetched ahead for one checkpoint interval at most, and deserialised in the pause. For large state, set it to rocksdb.")
                    .cheapIf(SMALL_STATE);
        }
        return notFetchedAhead(subject, "set it to rocksdb");
    }

    private static Finding notFetchedAhead(String subject, String fix) {
        return Finding.warn(
                        STATE_TOPIC,
                        String.format(
                                "%s, so nothing is fetched ahead, and the pause grows with the state. For large state, %s.",
                                subject, fix))
                .cheapIf(SMALL_STATE);
    }
}

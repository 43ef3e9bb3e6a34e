package dev.flinkpool.cli.savings;

import dev.flinkpool.cli.eviction.Autoscaler;
import dev.flinkpool.cli.eviction.EvictionRules;
import dev.flinkpool.cli.eviction.Obstacle;
import dev.flinkpool.cli.input.StoredInput;
import dev.flinkpool.cli.report.CommandException;
import dev.flinkpool.config.EvictionPolicy;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.plan.Usage;
import dev.flinkpool.pod.EvictionMarks;
import dev.flinkpool.pod.Marks;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReference;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.runtime.jobmanager.HighAvailabilityMode;
import org.jspecify.annotations.Nullable;

/** What the driver would make of a cluster's pods, going by the configuration that Flink stored. */
final class JobProspects {
    /** Only the operator writes it. */
    private static final String FLINK_VERSION = "$internal.flink.version";

    private final Map<Obstacle, String> ofEveryPod = new EnumMap<>(Obstacle.class);
    private Optional<Protection> protection = protection(EvictionPolicy.AUTO, JobState.MOVABLE);
    private boolean highlyAvailable = true;

    /** Empty unless it is known that a TaskManager has several slots. */
    Optional<Configuration> ifSlotsAreShared = Optional.empty();

    JobProspects(@Nullable ConfigMap flinkConfig) {
        try {
            Optional<Configuration> stored =
                    Optional.ofNullable(flinkConfig).flatMap(StoredInput::configurationIn);
            if (stored.isPresent()) {
                weigh(stored.get());
            } else {
                ofEveryPod.put(
                        Obstacle.UNREAD_CONFIGURATION, "Its flink-config ConfigMap was not read.");
            }
        } catch (CommandException | IllegalConfigurationException | IllegalArgumentException e) {
            ofEveryPod.put(
                    Obstacle.UNREAD_CONFIGURATION,
                    "Its flink-config ConfigMap has a fault. " + e.getMessage());
        }
    }

    private void weigh(Configuration configuration) {
        EvictionPolicy policy = PoolSettings.parse(configuration).evictionPolicy();
        Duration interval =
                configuration
                        .getOptional(CheckpointingOptions.CHECKPOINTING_INTERVAL)
                        .orElse(Duration.ZERO);
        JobState job =
                configuration.get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.BATCH
                        ? JobState.BATCH
                        : interval.isZero() ? JobState.NO_CHECKPOINTING : JobState.MOVABLE;
        protection = protection(policy, job);
        ifSlotsAreShared =
                Optional.of(configuration)
                        .filter(keys -> keys.get(TaskManagerOptions.NUM_TASK_SLOTS) > 1);
        highlyAvailable = HighAvailabilityMode.isHighAvailabilityModeActivated(configuration);
        String version = configuration.getString(FLINK_VERSION, "");
        if (version.matches("v1_1[0-9]")) {
            ofEveryPod.put(Obstacle.OLD_FLINK, "The driver does not run on Flink " + version + ".");
        }
    }

    private static Optional<Protection> protection(EvictionPolicy policy, JobState job) {
        return Protection.of(policy, Usage.busy(Map.of("", job)), Map.of(), Duration.ZERO);
    }

    static boolean hasDriver(Pod pod) {
        return pod.getMetadata().getLabels().containsKey(Marks.WORKLOAD_LABEL)
                || pod.getMetadata().getAnnotations().containsKey(Marks.EVICTION_REASON_ANNOTATION);
    }

    /**
     * What would keep one of stock Flink's pods. It rewrites the pod as the driver would have it.
     */
    Map<Obstacle, String> obstaclesWithDriver(Pod pod, EvictionRules rules, Autoscaler autoscaler) {
        OwnerReference workload = new OwnerReference();
        workload.setKind("ReplicaSet");
        workload.setController(true);
        pod.getMetadata().setOwnerReferences(List.of(workload));
        if (protection.isPresent()) {
            Map<String, String> annotations = new HashMap<>(pod.getMetadata().getAnnotations());
            EvictionMarks.changes(pod, protection.get())
                    .forEach(
                            (key, value) -> annotations.compute(key, (k, v) -> value.orElse(null)));
            pod.getMetadata().setAnnotations(annotations);
        }
        Map<Obstacle, String> obstacles = rules.obstacles(pod, autoscaler);
        obstacles.putAll(ofEveryPod);
        if (!highlyAvailable && protection.isPresent() && !EvictionRules.isTaskManager(pod)) {
            obstacles.put(Obstacle.NO_HA, Protection.ONLY_JOB_MANAGER.reason() + ".");
        }
        return obstacles;
    }
}

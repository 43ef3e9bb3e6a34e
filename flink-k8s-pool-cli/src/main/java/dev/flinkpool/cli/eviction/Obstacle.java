package dev.flinkpool.cli.eviction;

import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.pod.EvictionMarks;
import java.util.List;
import java.util.Locale;

/**
 * What keeps an autoscaler from evicting a pod, most telling first, and the fix if it is Flink's.
 */
public enum Obstacle {
    OWN_MARK("Remove it from the pod template, or from kubernetes.<component>.annotations."),
    NO_HA(
            "Set high-availability.type and high-availability.storageDir, or give JobManagers nodes of their own.",
            Protection.ONLY_JOB_MANAGER.reason()),
    NO_CHECKPOINTING(
            "Set execution.checkpointing.interval, unless the job's code does.",
            JobState.NO_CHECKPOINTING.explanation()),
    RESTART_LIMIT(
            "Turn kubernetes.pool.handover.planned-restart on, or let the job restart without limit.",
            JobState.NO_RESTARTS.explanation(),
            JobState.FEW_RESTARTS.explanation()),
    LARGE_STATE("Raise kubernetes.pool.handover.timeout.", JobState.LARGE_STATE.explanation()),
    POLICY("Set kubernetes.pool.eviction.policy to auto.", "policy is block"),
    BATCH("None. It lifts when the job ends.", JobState.BATCH.explanation(), "shuffle data"),
    SETTLING(
            "None is needed. It lifts by itself.",
            "is starting",
            "moved recently",
            JobState.NO_CHECKPOINT_YET.explanation()),
    /** For a reason that only another version of the driver knows. */
    PROTECTED("See the manual of the driver's version."),
    BUDGET("Let the budget allow an eviction, or remove it. The driver protects pods without one."),
    NO_CONTROLLER("Let a ReplicaSet or a StatefulSet own the pod."),
    SYSTEM_POD("Run Flink in another namespace, or give its pods a disruption budget."),
    LOCAL_STORAGE(
            "Remove your own "
                    + EvictionMarks.SAFE_VOLUMES
                    + ", and use a kubernetes.pool.eviction.policy other than none."),
    OLD_FLINK("Upgrade to Flink 1.20 or later."),
    UNREAD_CONFIGURATION("See that the job has checkpointing and high availability.");

    public final String fix;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> phrases;

    /**
     * @param phrases what the driver writes on a pod that it protects for this reason
     */
    Obstacle(String fix, String... phrases) {
        this.fix = fix;
        this.phrases = List.of(phrases);
    }

    public static Obstacle ofProtection(String reason) {
        for (Obstacle obstacle : values()) {
            if (obstacle.phrases.stream().anyMatch(reason::contains)) {
                return obstacle;
            }
        }
        return PROTECTED;
    }

    /** When it lifts, if turning the driver on does not remove it. */
    public Stage lifts() {
        return this == SETTLING
                ? Stage.WITH_DRIVER
                : this == BATCH ? Stage.NEVER : Stage.AFTER_FIXES;
    }

    /** Scripts rely on these. */
    public String id() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}

package dev.flinkpool.cli.eviction;

import dev.flinkpool.plan.Protection;
import dev.flinkpool.plan.ProtectionCause;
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
            Protection.NO_HIGH_AVAILABILITY),
    NO_CHECKPOINTING(
            "Set execution.checkpointing.interval, unless the job's code does.",
            ProtectionCause.NO_CHECKPOINTING.label()),
    RESTART_LIMIT(
            "Turn kubernetes.pool.handover.planned-restart on, or let the job restart without limit.",
            ProtectionCause.LIMITED_RESTARTS.label()),
    LARGE_STATE("Raise kubernetes.pool.handover.timeout.", ProtectionCause.LARGE_STATE.label()),
    POLICY("Set kubernetes.pool.eviction.policy to auto.", ProtectionCause.POLICY.label()),
    BATCH(
            "None. It lifts when the job ends.",
            ProtectionCause.BATCH.label(),
            ProtectionCause.SHUFFLE_DATA.label()),
    SETTLING(
            "None is needed. It lifts by itself.",
            ProtectionCause.STARTING.label(),
            ProtectionCause.RESTORING.label(),
            ProtectionCause.MOVED_RECENTLY.label(),
            ProtectionCause.NO_CHECKPOINT_YET.label()),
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
    private final List<String> causes;

    /**
     * @param causes what the driver writes on a pod that it protects for this reason
     */
    Obstacle(String fix, String... causes) {
        this.fix = fix;
        this.causes = List.of(causes);
    }

    public static Obstacle ofCause(String cause) {
        for (Obstacle obstacle : values()) {
            if (obstacle.causes.contains(cause)) {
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

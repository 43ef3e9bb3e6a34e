package dev.flinkpool.cli.check;

import dev.flinkpool.cli.input.Input;
import dev.flinkpool.cli.report.CommandException;
import dev.flinkpool.config.PoolSettings;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.HighAvailabilityOptions;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.runtime.jobmanager.HighAvailabilityMode;

/** Whether an evicted JobManager is handed over, and has the time to wait for its successor. */
final class JobManagerGrace {
    private static final String TOPIC = "jobmanager";
    private static final String HA_TOPIC = "ha";
    private static final String FAILS_OVER =
            " an evicted JobManager fails over, and its jobs replay from their last checkpoint.";
    private static final String NOT_HANDED_OVER = "its JobManager is not handed over";
    private static final long DEFAULT_SECONDS = 30;

    /** A JVM's start and warm-up on a small CPU share, and two checkpoints. */
    private static final long ENOUGH_SECONDS = 60;

    private JobManagerGrace() {}

    static Finding highAvailability(Configuration config, PoolSettings settings) {
        String type = config.get(HighAvailabilityOptions.HA_MODE);
        String subject = HighAvailabilityOptions.HA_MODE.key() + " is " + type;
        String fix = " Set it to kubernetes, with a high-availability.storageDir.";
        if (!HighAvailabilityMode.isHighAvailabilityModeActivated(config)) {
            return Finding.warn(
                            HA_TOPIC,
                            subject
                                    + ", so an evicted JobManager takes its jobs with it, and its node cannot be given back."
                                    + fix)
                    .costlyAs("without high availability its JobManager cannot move");
        }
        if (!isOnKubernetes(config)) {
            return Finding.warn(HA_TOPIC, subject + ", so" + FAILS_OVER + fix)
                    .costlyAs(NOT_HANDED_OVER);
        }
        if (settings.handoverEnabled() && !settings.jobManagerHandover()) {
            return Finding.warn(
                            HA_TOPIC,
                            "kubernetes.pool.handover.jobmanager is false, so"
                                    + FAILS_OVER
                                    + " Remove the key.")
                    .costlyAs(NOT_HANDED_OVER);
        }
        return Finding.ok(HA_TOPIC, subject + ", so jobs outlast their JobManager.");
    }

    /** The type may also be the name of Kubernetes' factory class. */
    private static boolean isOnKubernetes(Configuration config) {
        return config.get(HighAvailabilityOptions.HA_MODE)
                .toLowerCase(Locale.ROOT)
                .contains("kubernetes");
    }

    /** Nothing for a JobManager that is not handed over. */
    static List<Finding> check(Input input, PoolSettings settings) {
        if (!settings.jobManagerHandover() || !isOnKubernetes(input.configuration())) {
            return List.of();
        }
        Pod template;
        try {
            template = input.jobManagerTemplate();
        } catch (CommandException unreadable) {
            // Only Flink's client needs that file, and it may run elsewhere.
            return List.of(Finding.untested(TOPIC, String.valueOf(unreadable.getMessage())));
        }
        long seconds =
                Optional.ofNullable(template.getSpec())
                        .map(PodSpec::getTerminationGracePeriodSeconds)
                        .orElse(DEFAULT_SECONDS);
        String subject = "An evicted JobManager has " + seconds + " s to hand over.";
        return List.of(
                seconds >= ENOUGH_SECONDS
                        ? Finding.ok(TOPIC, subject)
                        : Finding.warn(
                                        TOPIC,
                                        subject
                                                + " Its successor may need longer. Set terminationGracePeriodSeconds: 120 in the JobManager's pod template.")
                                .cheapIf("a new JobManager starts within its grace period"));
    }
}

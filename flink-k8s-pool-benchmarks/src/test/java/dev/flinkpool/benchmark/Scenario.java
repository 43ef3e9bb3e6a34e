package dev.flinkpool.benchmark;

import dev.flinkpool.e2e.sandbox.Disks;
import dev.flinkpool.e2e.sandbox.Submission;
import java.time.Duration;
import java.util.Locale;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodBuilder;

/** The conditions of a comparison. They are the same for both sides. */
enum Scenario {
    /** Stock Flink's starts at 1 s and grows by half with each restart. */
    DEFAULT("Flink's default restart back-off"),
    DELAYED("A fixed delay of 10 s"),
    ADAPTIVE("The adaptive scheduler"),
    FAST("100 ms back-off"),
    SLOW("Replacements take 60 s to start"),
    ROCKSDB("RocksDB with 200 MiB of state"),
    JOBMANAGER("The JobManager's node, with HA"),
    SHARED("A node with the JobManager and a TaskManager, with HA");

    /** Once this is in the cluster's folder, new pods are slow. So the first ones are not. */
    static final String SLOW_START_FILE = "slow-start";

    static final int LARGE_STATE_MB = 200;

    final String title;

    Scenario(String title) {
        this.title = title;
    }

    String id() {
        return name().toLowerCase(Locale.ROOT);
    }

    boolean movesTheJobManager() {
        return this == JOBMANAGER || this == SHARED;
    }

    Submission applyTo(Submission submission) {
        return switch (this) {
            case DEFAULT -> submission;
            case DELAYED -> submission.restartingAfter(Duration.ofSeconds(10), Integer.MAX_VALUE);
            case ADAPTIVE -> submission.set("jobmanager.scheduler", "adaptive");
            case FAST -> submission.restartingAtOnce();
            case SLOW -> withSlowStart(submission);
            case JOBMANAGER ->
                    withHighAvailability(submission)
                            .taskManagerPod(Scenario::awayFromTheJobManager);
            case SHARED -> withHighAvailability(submission);
            case ROCKSDB -> Disks.withRocksDb(submission, LARGE_STATE_MB);
        };
    }

    /** Without that wait, stock Flink starts spare TaskManagers at each change of leader. */
    static Submission withHighAvailability(Submission submission) {
        return submission
                .highlyAvailableAsShipped()
                .set("resourcemanager.previous-worker.recovery.timeout", "3s");
    }

    private static PodBuilder awayFromTheJobManager(PodBuilder pod) {
        return pod.editSpec()
                .editAffinity()
                .editPodAntiAffinity()
                .addNewRequiredDuringSchedulingIgnoredDuringExecution()
                .withTopologyKey("kubernetes.io/hostname")
                .withNewLabelSelector()
                .addToMatchLabels("component", "jobmanager")
                .endLabelSelector()
                .endRequiredDuringSchedulingIgnoredDuringExecution()
                .endPodAntiAffinity()
                .endAffinity()
                .endSpec();
    }

    private static Submission withSlowStart(Submission submission) {
        String marker = "/data/" + submission.name() + "/" + SLOW_START_FILE;
        return submission.taskManagerPod(
                pod ->
                        pod.editSpec()
                                .addNewInitContainer()
                                .withName("slow-start")
                                .withImage("sandbox.local/pause:latest")
                                .withImagePullPolicy("Never")
                                .withCommand("sh", "-c", "[ ! -e \"$0\" ] || sleep 60", marker)
                                .addNewVolumeMount()
                                .withName("data")
                                .withMountPath("/data")
                                .endVolumeMount()
                                .endInitContainer()
                                .endSpec());
    }
}

package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.demo.DemoJob;
import dev.flinkpool.plan.Reason;
import java.time.Duration;
import java.util.List;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.extension.TestWatcher;

/** Tests that disturb one application in turn. Each leaves the job running, its state checked. */
@OnSandbox
abstract class OneJobScenario {
    /** Far below the time that a hook holds a pod if nothing ends it. */
    static final Duration PROMPTLY = Duration.ofSeconds(30);

    FlinkCluster cluster;
    Job job;
    private String stuckSince;

    /** Once a wait has timed out, each later test would only wait as long for the same job. */
    @RegisterExtension
    final TestWatcher timeouts =
            new TestWatcher() {
                @Override
                public void testFailed(ExtensionContext context, Throwable cause) {
                    if (cause instanceof ConditionTimeoutException) {
                        stuckSince = context.getDisplayName();
                    }
                }
            };

    @BeforeEach
    final void requireAWorkingCluster() {
        assertThat(stuckSince).as("an earlier test that left the cluster stuck").isNull();
    }

    final Nodes nodes() {
        return Sandbox.shared().nodes();
    }

    final void start(Submission submission) {
        cluster = Sandbox.shared().submit(submission.highlyAvailable().restartingAtOnce());
        job = cluster.awaitJob();
    }

    final Episode episode() {
        return new Episode(cluster, job);
    }

    final String aTaskManager() {
        return job.taskManagers().get(0);
    }

    final List<String> admittedUids() {
        return FlinkCluster.uids(cluster.admittedPods());
    }

    /** The job runs on this many TaskManagers, and no standby or held pod is left. */
    final void awaitRecovery(int taskManagers) {
        job.awaitProgress();
        cluster.awaitTaskManagers(taskManagers);
        assertThat(cluster.admittedPods()).noneMatch(Pod::isMarkedForDeletion);
    }

    static void awaitReport(Episode episode, Reason reason, String text) {
        await("[" + reason + "] " + text)
                .until(
                        () ->
                                episode.reports(reason).stream()
                                        .anyMatch(line -> line.contains(text)));
    }

    /** One planned restart, from a checkpoint taken just before it. */
    static void assertHandedOver(Episode episode) {
        assertThat(episode.reports(Reason.HANDOVER_COMPLETED)).hasSize(1);
        assertThat(episode.restarts()).isOne();
        assertThat(episode.reports(Reason.PLANNED_RESTART)).hasSize(1);
        // A TaskManager takes longer than this to boot, so no earlier checkpoint can pass.
        assertThat(episode.replayed()).isLessThan(2 * DemoJob.DEFAULT_RATE);
    }
}

package dev.flinkpool.e2e.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@link OperatorRoleIT} ends with the same on Flink 1.20. */
@OnSandbox
@Tag("matrix")
class FlagOffIT {
    @Test
    void flinksOwnDriverRunsThoughTheJarIsThere() {
        Submission submission =
                Submission.application("flag-off")
                        .jar(Submission.Jar.IN_IMAGE)
                        .set("parallelism.default", 1);
        FlinkCluster cluster = Sandbox.shared().submit(submission);

        Job job = cluster.awaitJob();

        assertThat(cluster.jobManagerLog()).containsOnlyOnce("flink-k8s-pool is off");
        assertThat(job.taskManagers()).containsExactly("flag-off-taskmanager-1-1");
        assertThat(cluster.pod("flag-off-taskmanager-1-1").getMetadata().getOwnerReferences())
                .singleElement()
                .satisfies(owner -> assertThat(owner.getKind()).isEqualTo("Deployment"));
    }
}

package dev.flinkpool.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.e2e.sandbox.Project;
import org.junit.jupiter.api.Test;

class ReleasedOverlayIT {
    /** Users' images and scripts name these. */
    @Test
    void theArchiveHoldsEveryPathThatCommit0f553e1Had() {
        assertThat(Command.run("tar", "-tf", Project.OVERLAY_ARCHIVE.toString()).lines())
                .contains(
                        "bin/flink-pool",
                        "lib/flink-k8s-pool.jar",
                        "pool/Dockerfile",
                        "pool/examples/flink-deployment.yaml",
                        "pool/jobmanager-pod-template.yaml",
                        "pool/rbac/cache-profile.yaml",
                        "pool/rbac/cache.yaml",
                        "pool/rbac/deployment.yaml",
                        "pool/rbac/nodepools.yaml",
                        "pool/rbac/nodes.yaml",
                        "pool/rbac/replicaset.yaml",
                        "pool/rbac/statefulset.yaml");
    }
}

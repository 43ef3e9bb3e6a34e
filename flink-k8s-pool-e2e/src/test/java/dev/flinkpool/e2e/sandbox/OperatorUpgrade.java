package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;

import dev.flinkpool.demo.CountingTask;
import dev.flinkpool.e2e.Command;
import java.time.Duration;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.DeletionPropagation;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchContext;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchType;

/** The steps by which the Flink Kubernetes Operator upgrades a cluster, without the operator. */
public final class OperatorUpgrade {
    private static final Duration POLL = Duration.ofMillis(100);

    private OperatorUpgrade() {}

    /** Scales the JobManager to zero, and deletes its Deployment in the foreground. */
    public static void shutDown(FlinkCluster cluster) {
        KubernetesClient client = Sandbox.shared().client();
        var deployment =
                client.apps().deployments().inNamespace(cluster.name()).withName(cluster.name());
        var jobManagers =
                client.pods().inNamespace(cluster.name()).withLabel("component", "jobmanager");
        deployment.patch(PatchContext.of(PatchType.JSON_MERGE), "{\"spec\": {\"replicas\": 0}}");
        await("the JobManager to go")
                .pollInterval(POLL)
                .until(() -> jobManagers.list().getItems().isEmpty());
        deployment.withPropagationPolicy(DeletionPropagation.FOREGROUND).delete();
        await("the Deployment to go").pollInterval(POLL).until(() -> deployment.get() == null);
    }

    /** Deploys under the same cluster id and Role. The job starts afresh. */
    public static Job redeploy(FlinkCluster cluster, Submission submission) {
        Command.run("rm", "-rf", cluster.folder().resolve(CountingTask.JOURNAL_FOLDER).toString());
        submission.deploy(Sandbox.shared(), cluster);
        return cluster.awaitJob();
    }
}

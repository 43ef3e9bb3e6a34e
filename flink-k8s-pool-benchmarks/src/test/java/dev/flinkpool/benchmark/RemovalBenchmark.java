package dev.flinkpool.benchmark;

import static dev.flinkpool.benchmark.StepTimes.secondsOf;
import static dev.flinkpool.e2e.Patience.await;

import dev.flinkpool.e2e.sandbox.FlinkCluster;
import dev.flinkpool.e2e.sandbox.Job;
import dev.flinkpool.e2e.sandbox.Sandbox;
import dev.flinkpool.e2e.sandbox.Submission;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;

/**
 * Whether the hold slows what is no eviction. A release lasts while the idle pod shows as
 * terminating, and a cluster's deletion until no pod is left on a node.
 */
public final class RemovalBenchmark {
    private static final Duration POLL = Duration.ofMillis(50);

    private RemovalBenchmark() {}

    public static void main(String[] args) {
        int rounds = Program.number(args, "removal [ROUNDS]", 5, 99);
        Sandbox.runAndExit("removal", () -> run(rounds));
    }

    private static void run(int rounds) {
        StepTimes times = new StepTimes("Release", "Deletion");
        KubernetesClient client = Sandbox.shared().client();
        for (int round = 0; round < rounds; round++) {
            for (Side side : Side.values()) {
                String name = "removal-" + side.id() + "-" + round;
                FlinkCluster cluster =
                        Sandbox.shared()
                                .submit(side.applyTo(Submission.application(name).scalingAtOnce()));
                Job job = cluster.awaitJob();
                cluster.awaitTaskManagers(2);
                job.checkpoint();

                job.rescale(1);
                awaitPodsOnNodes(name, pods -> pods.stream().anyMatch(Pod::isMarkedForDeletion));
                // The JobManager and one TaskManager stay.
                double release = secondsOf(() -> awaitPodsOnNodes(name, pods -> pods.size() == 2));
                job.awaitProgress();
                double deletion =
                        secondsOf(
                                () -> {
                                    client.apps()
                                            .deployments()
                                            .inNamespace(name)
                                            .withName(name)
                                            .delete();
                                    awaitPodsOnNodes(name, List::isEmpty);
                                });
                times.add(side, release, deletion);
                Sandbox.shared().discardClusters();
            }
        }
        times.printTable();
    }

    private static void awaitPodsOnNodes(String namespace, Predicate<List<Pod>> condition) {
        var pods = Sandbox.shared().client().pods().inNamespace(namespace);
        await("the pods of " + namespace)
                .pollInterval(POLL)
                .until(() -> pods.withoutField("spec.nodeName", "").list().getItems(), condition);
    }
}

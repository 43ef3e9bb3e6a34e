package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static dev.flinkpool.e2e.Patience.throughout;

import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.Disk;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * For random namespaces, pods and settings, `check` passes exactly if a TaskManager then starts.
 */
@Tag("matrix")
@ControlPlaneTest
class CheckAgreesIT {
    private static final int SEEDS = 40;
    private static final String HARMLESS =
            "{allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}";

    /** The driver reads its template from a fixed path, so here it gets the same as a patch. */
    private enum Template {
        PLAIN("dnsPolicy", "ClusterFirst"),
        HARDENED("containers/0/securityContext", HARMLESS),
        SIDECAR("containers/-", "{name: logs, image: logs}"),
        HOST_PATH("volumes/-", "{name: host, hostPath: {path: /var/log}}"),
        MISSING_CLAIM("volumes/-", "{name: data, persistentVolumeClaim: {claimName: none}}"),
        MISSING_PRIORITY("priorityClassName", "none"),
        ON_SSD("nodeSelector", "{disk: ssd}"),
        ON_TAPE("nodeSelector", "{disk: tape}");

        final String path;
        final String value;

        Template(String path, String value) {
            this.path = path;
            this.value = value;
        }

        String yaml() {
            String spec =
                    this == HARDENED
                            ? "containers: [{name: flink-main-container, securityContext: "
                                    + value
                                    + "}]"
                            : path.endsWith("/-")
                                    ? path.replace("/-", ": [") + value + "]"
                                    : path + ": " + value;
            return "apiVersion: v1\nkind: Pod\nspec: {" + spec + "}\n";
        }
    }

    /** Other tests add nodes that an autoscaler could have made. */
    @AutoClose private static final ControlPlane PLANE = SharedControlPlane.startWithoutNodes();

    static IntStream seeds() {
        return IntStream.rangeClosed(1, SEEDS);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    @Execution(ExecutionMode.SAME_THREAD)
    void itsVerdictIsWhatHappens(int seed, @TempDir Path folder) throws Exception {
        SplittableRandom random = new SplittableRandom(seed);
        NamespacePolicy policy = any(random, NamespacePolicy.values());
        Template template =
                policy == NamespacePolicy.RESTRICTED && random.nextBoolean()
                        ? Template.HARDENED
                        : any(random, Template.values());
        try (FlinkCluster cluster = new FlinkCluster(PLANE, any(random, Kind.values()))) {
            cluster.set(
                            "kubernetes.taskmanager.cpu.amount",
                            any(random, "0.25", "0.25", "0.5", "1", "3", "64"))
                    .set(
                            "kubernetes.taskmanager.labels",
                            any(random, "team:shop", "team:shop", "tier:gold"))
                    .set("kubernetes.pool.handover.enabled", any(random, "true", "false"));
            cluster.addNode("a", 4, Map.of("disk", "ssd"));
            policy.applyTo(cluster);

            Command.Result check =
                    new FlinkPool(PLANE, cluster)
                            .checkAhead(
                                    "-Dkubernetes.pod-template-file.taskmanager="
                                            + Disk.write(
                                                    folder.resolve("pod.yaml"), template.yaml()));
            System.out.printf(
                    "Seed %d: %s, %s, %s: exit %d%n",
                    seed, policy, template, cluster.kind(), check.exitCode());
            BusyCluster.patchPods(cluster, template.path, template.value);
            cluster.startJobManager().requestDefault(1);

            if (check.exitCode() == 0) {
                eventually().alias(check.out()).until(() -> oneRuns(cluster));
            } else {
                eventually()
                        .alias(check.out())
                        .until(
                                () ->
                                        !cluster.log().lines("[PodRefused]").isEmpty()
                                                || !cluster.log()
                                                        .lines("[Unschedulable]")
                                                        .isEmpty());
                throughout(Duration.ofSeconds(1)).alias(check.out()).until(() -> !oneRuns(cluster));
            }
        }
    }

    private static boolean oneRuns(FlinkCluster cluster) {
        return cluster.pods().stream()
                .anyMatch(pod -> "Running".equals(pod.getStatus().getPhase()));
    }

    @SafeVarargs
    private static <T> T any(SplittableRandom random, T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}

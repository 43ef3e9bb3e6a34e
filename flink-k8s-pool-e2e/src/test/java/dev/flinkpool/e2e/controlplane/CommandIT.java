package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.e2e.Command;
import dev.flinkpool.kube.StatusMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the command says of a real API server, and of a driver that works on it. */
@ControlPlaneTest
class CommandIT {
    private static final String ID = FlinkCluster.ID;

    @EachKind(Kind.REPLICASET)
    void checkReadsARunningClustersOwnConfigurationAndTemplate(
            FlinkCluster cluster, ControlPlane plane) {
        cluster.create(
                """
                apiVersion: v1
                kind: ConfigMap
                metadata: {name: flink-config-orders}
                data:
                  config.yaml: |
                    kubernetes.cluster-id: orders
                    kubernetes.service-account: flink
                    kubernetes.pool.workload: replicaset
                    kubernetes.pod-template-file.taskmanager: /on/the/client.yaml
                ---
                apiVersion: v1
                kind: ConfigMap
                metadata: {name: pod-template-orders}
                data:
                  taskmanager-pod-template.yaml: |
                    apiVersion: v1
                    kind: Pod
                    spec: {priorityClassName: only-in-the-template}
                """);

        assertThat(new FlinkPool(plane, cluster).run("check", ID).out())
                .containsPattern("ok +configuration .*running cluster 'orders'")
                .containsPattern("ok +workload +The ReplicaSet")
                .containsPattern("fail +pod .*only-in-the-template");
    }

    @EachKind(Kind.REPLICASET)
    void checkOnlyWarnsOfTheFinalizersThatEditLacks(FlinkCluster cluster, ControlPlane plane) {
        cluster.revoke("deployments/finalizers", "update");
        cluster.addNode("a", 2);

        assertThat(new FlinkPool(plane, cluster).checkAhead().orThrow())
                .containsPattern("warn +rights .*deployments/finalizers");
    }

    @ParameterizedTest
    @CsvSource({
        "RESTRICTED, violates PodSecurity",
        "HALF_A_CPU, maximum cpu usage per Container is 500m"
    })
    void checkFailsInTheServersWordsWhereNoPodIsAdmitted(
            NamespacePolicy policy, String words, ControlPlane plane) throws Exception {
        try (FlinkCluster cluster = new FlinkCluster(plane, Kind.REPLICASET)) {
            policy.applyTo(cluster);

            Command.Result check = new FlinkPool(plane, cluster).checkAhead();

            assertThat(check.out())
                    .containsPattern("fail +pod .*" + words)
                    .doesNotContain("cheap? Yes");
            assertThat(check.exitCode()).isOne();
        }
    }

    @EachKind(Kind.REPLICASET)
    void checkCountsTheNodesThatThePodCanUse(FlinkCluster cluster, ControlPlane plane) {
        cluster.addNode("fits", 4, Map.of("disk", "ssd"));
        cluster.addNode("small", 1, Map.of("disk", "ssd"));
        cluster.addNode("slow", 4);
        cluster.taint(cluster.addNode("tainted", 4, Map.of("disk", "ssd")), "other");
        cluster.set("kubernetes.taskmanager.cpu.amount", "2");
        FlinkPool command = new FlinkPool(plane, cluster);
        String selector =
                "-Dkubernetes.taskmanager.node-selector=cluster:" + cluster.namespace() + ",disk:";

        assertThat(command.checkAhead(selector + "ssd").out()).contains("matches 1 of");
        assertThat(command.checkAhead(selector + "tape").out()).contains("matches no node");
    }

    @EachKind(Kind.REPLICASET)
    void checkSaysThatNoStandbyCanMountAClaimForOnePod(FlinkCluster cluster, ControlPlane plane) {
        List.of("a", "b").forEach(name -> cluster.addNode(name, 4));
        cluster.set("kubernetes.pool.handover.enabled", "true");
        BlockedStandbysIT.mountClaim(cluster, "ReadWriteOncePod");

        assertThat(new FlinkPool(plane, cluster).checkAhead().orThrow())
                .containsPattern(
                        "warn +standby +No standby can start: .*cannot mount a volume claim")
                .containsPattern("cheap\\? No: .*no standby can start");
    }

    @EachKind(Kind.REPLICASET)
    void statusShowsAHealthyMoveAndKeepsItForTheNextLeader(FlinkCluster cluster, ControlPlane plane)
            throws Exception {
        cluster.addNode("a", 4);
        cluster.set("kubernetes.pool.eviction.policy", "auto");
        FlinkPool command = new FlinkPool(plane, cluster);
        try (BusyCluster busy = new BusyCluster(cluster)) {
            List<String> workers = busy.run(2);
            busy.evict(workers.get(0));
            Pod standby = busy.awaitStandby(workers);
            awaitStatus(cluster, "\"phase\":\"starting\"");

            Command.Result moving = command.run("status", ID);

            assertThat(moving.out())
                    .containsPattern(
                            "Moving "
                                    + workers.get(0)
                                    + ", .* It waits until .*standby.* \\d+ s left")
                    .doesNotContain("moved recently");
            assertThat(moving.exitCode()).as(moving.out()).isZero();

            busy.job.boot(FlinkCluster.uid(standby));
            busy.flink.awaitOnlyDeath(workers.get(0));
            busy.flink.acquire(1);
            awaitStatus(cluster, "the checkpoint was fresh; job");
            busy.flink.stop();
            busy.flink.start();
            busy.flink.acquire(1);
            awaitStatus(cluster, "\"running\":3");

            assertThat(command.run("status", ID).out())
                    .containsPattern("Z +completed .*evicted.* " + workers.get(0));
        }
    }

    @EachKind(Kind.REPLICASET)
    void statusJudgesEachNodeByItsOwnAutoscaler(FlinkCluster cluster, ControlPlane plane) {
        String karpenters = cluster.addNode("k", 1, Map.of("karpenter.sh/nodepool", "general"));
        String other = cluster.addNode("c", 1);
        for (String node : List.of(karpenters, other)) {
            cluster.create(
                    """
                    apiVersion: v1
                    kind: Pod
                    metadata: {name: bare-%1$s}
                    spec:
                      nodeName: %1$s
                      serviceAccountName: flink
                      containers: [{name: a, image: a}]
                      volumes: [{name: scratch, emptyDir: {}}]
                    """
                            .formatted(node));
        }
        FlinkPool command = new FlinkPool(plane, cluster);

        assertThat(command.run("status", "--node", karpenters).out()).contains("Nothing on node");
        assertThat(command.run("status", "--node", other).out()).contains("not replicated");
    }

    private static void awaitStatus(FlinkCluster cluster, String text) {
        eventually()
                .untilAsserted(
                        () ->
                                assertThat(
                                                String.valueOf(
                                                        cluster.client()
                                                                .configMaps()
                                                                .withName(StatusMap.nameOf(ID))
                                                                .get()))
                                        .contains(text));
    }
}

package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static dev.flinkpool.e2e.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;

/** Standbys that cannot come. Each wait here is shorter than the user's grace period of 30 s. */
@ControlPlaneTest
class BlockedStandbysIT {
    private static final String APART =
            """
        {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: %s, labelSelector: {matchLabels: {component: taskmanager}}}]}}""";

    private static final String[] ONE_HOST_PORT = {
        "containers/0/ports/-", "{containerPort: 9249, hostPort: 9249}"
    };

    @EachKind(Kind.REPLICASET)
    void aPreemptedPodCheckpointsAndMakesRoom(FlinkCluster cluster) throws Exception {
        cluster.addNode("a", 1);
        try (BusyCluster busy = new BusyCluster(cluster)) {
            String worker = busy.run(1).get(0);

            cluster.create(
                    """
        apiVersion: v1
        kind: Pod
        metadata: {name: urgent}
        spec:
          priorityClassName: system-cluster-critical
          nodeSelector: {cluster: %s}
          tolerations: [{operator: Exists}]
          containers: [{name: a, image: a, resources: {requests: {cpu: 1}}}]
        """
                            .formatted(cluster.namespace()));

            assertGoes(busy, worker, "it is preempted");
            eventually().until(() -> cluster.nodeOf("urgent") != null);
        }
    }

    @EachKind(Kind.REPLICASET)
    void aPortBlocksWhereNoNodeCanBeAdded(FlinkCluster cluster) throws Exception {
        String node = cluster.addNode("a", 4);
        BusyCluster.patchPods(
                cluster,
                ONE_HOST_PORT[0],
                ONE_HOST_PORT[1],
                "nodeSelector/kubernetes.io~1hostname",
                node);

        evictAndAssertGoes(cluster, "only the leaver's own place");
    }

    @EachKind(Kind.REPLICASET)
    void anAntiAffinityOverZonesBlocks(FlinkCluster cluster) throws Exception {
        List.of("a", "b").forEach(name -> cluster.addNode(name, 4, Map.of("zone", "only")));
        BusyCluster.patchPods(cluster, "affinity", APART.formatted("zone"));

        evictAndAssertGoes(cluster, "only the leaver's own place");
    }

    @EachKind(Kind.REPLICASET)
    void anAntiAffinityOverHostsWaitsForAnAutoscaler(FlinkCluster cluster) throws Exception {
        cluster.addNode("a", 4);
        BusyCluster.patchPods(cluster, "affinity", APART.formatted("kubernetes.io/hostname"));
        try (BusyCluster busy = new BusyCluster(cluster)) {
            List<String> workers = busy.run(1);
            busy.evict(workers.get(0));
            throughout(Duration.ofSeconds(10)).until(() -> busy.flink.deaths().isEmpty());

            cluster.addNode("b", 4);
            busy.job.boot(FlinkCluster.uid(busy.awaitStandby(workers)));

            assertGoes(busy, workers.get(0), "the checkpoint was fresh");
        }
    }

    @EachKind(Kind.DEPLOYMENT)
    void aClaimForOnePodBlocks(FlinkCluster cluster) throws Exception {
        List.of("a", "b").forEach(name -> cluster.addNode(name, 4));
        mountClaim(cluster, "ReadWriteOncePod");

        evictAndAssertGoes(cluster, "cannot mount a volume claim");
    }

    @EachKind(Kind.REPLICASET)
    void aClaimForOneNodeBlocksAStandbyOnAnother(FlinkCluster cluster) throws Exception {
        cluster.addNode("a", 1);
        mountClaim(cluster, "ReadWriteOnce");
        try (BusyCluster busy = new BusyCluster(cluster)) {
            List<String> workers = busy.run(1);
            cluster.kubelet().powerOff(cluster.addNode("b", 1));

            busy.evict(workers.get(0));
            cluster.kubelet().awaitVolumes(busy.awaitStandby(workers));

            assertGoes(busy, workers.get(0), "cannot mount a volume claim");
        }
    }

    @EachKind
    void aSidecarThatIgnoresSigtermKeepsItsPodForTheUsersGracePeriodOnly(FlinkCluster cluster)
            throws Exception {
        cluster.addNode("a", 2);
        BusyCluster.patchPods(
                cluster,
                "containers/-",
                "{name: logs, image: logs}",
                "terminationGracePeriodSeconds",
                "5");
        try (BusyCluster busy = new BusyCluster(cluster);
                AutoCloseable unused = cluster.kubelet().ignoreDeletions(cluster.namespace())) {
            List<String> workers = busy.run(1);
            Pod leaver = cluster.pod(workers.get(0));
            busy.evict(workers.get(0));
            Pod standby = busy.awaitStandby(workers);
            throughout(Duration.ofSeconds(8))
                    .until(() -> cluster.pod(workers.get(0)).isMarkedForDeletion());

            busy.job.boot(FlinkCluster.uid(standby));
            Instant booted = Instant.now();

            cluster.awaitGone(leaver);
            assertThat(Duration.between(booted, Instant.now()))
                    .isGreaterThan(Duration.ofSeconds(5));
        }
    }

    static void mountClaim(FlinkCluster cluster, String mode) {
        cluster.create(
                """
        apiVersion: v1
        kind: PersistentVolume
        metadata: {name: %1$s}
        spec:
          capacity: {storage: 1Gi}
          accessModes: [%2$s]
          storageClassName: %1$s
          csi: {driver: disks.example.com, volumeHandle: %1$s}
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec:
          accessModes: [%2$s]
          storageClassName: %1$s
          resources: {requests: {storage: 1Gi}}
        """
                        .formatted(cluster.namespace(), mode));
        BusyCluster.patchPods(
                cluster, "volumes/-", "{name: data, persistentVolumeClaim: {claimName: data}}");
    }

    private static void evictAndAssertGoes(FlinkCluster cluster, String why) throws Exception {
        try (BusyCluster busy = new BusyCluster(cluster)) {
            String worker = busy.run(1).get(0);

            busy.evict(worker);

            assertGoes(busy, worker, why);
            // Flink's request is answered once the leaver's place is free.
            busy.flink.acquire(1);
        }
    }

    private static void assertGoes(BusyCluster busy, String worker, String why) {
        assertThat(busy.flink.awaitOnlyDeath(worker)).contains(why);
        assertThat(busy.job.checkpoints()).isGreaterThanOrEqualTo(2);
    }
}

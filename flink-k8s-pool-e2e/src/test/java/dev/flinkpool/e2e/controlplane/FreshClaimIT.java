package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.pod.LocalVolume;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;

@ControlPlaneTest
class FreshClaimIT {
    /**
     * No node holds the claim of an unscheduled pod, so it goes at once. The controller gives that
     * pod a fresh claim, and the scheduler may find it a volume before the driver's delete lands.
     */
    @EachKind(Kind.STATEFULSET)
    void theLastVolumeIsUsedThoughThePodThatWasGivenUpTookIt(FlinkCluster cluster)
            throws Exception {
        String full = cluster.addNode("full", 4);
        String free = cluster.addNode("free", 4);
        cluster.create(
                """
                apiVersion: storage.k8s.io/v1
                kind: StorageClass
                metadata: {name: %s}
                provisioner: kubernetes.io/no-provisioner
                volumeBindingMode: WaitForFirstConsumer
                """
                        .formatted(cluster.namespace()));
        addVolume(cluster, "first", full);
        addVolume(cluster, "second", full);
        JobManager flink =
                cluster.set("kubernetes.pool.volume.size", "1Gi")
                        .set("kubernetes.pool.volume.storage-class", cluster.namespace())
                        .set("kubernetes.pool.volume.timeout", "10s")
                        .startJobManager();
        Pod lowest = cluster.pod(flink.acquire(2).stream().sorted().findFirst().orElseThrow());
        String name = lowest.getMetadata().getName();
        cluster.client()
                .nodes()
                .withName(full)
                .edit(
                        node ->
                                new NodeBuilder(node)
                                        .editSpec()
                                        .withUnschedulable(true)
                                        .endSpec()
                                        .build());
        String last = addVolume(cluster, "last", free);
        flink.release(name);
        eventually().until(() -> cluster.pods().stream().anyMatch(pod -> isSuccessor(pod, lowest)));
        CountDownLatch taken = new CountDownLatch(1);
        flink.proxy()
                .inject(
                        call -> call.method().equals("DELETE") && call.resource().equals("pods"),
                        Fault.holdUntil(taken));
        // Or a pod of another ordinal could be first at the volume.
        flink.proxy()
                .inject(
                        call ->
                                call.method().equals("PATCH")
                                        && call.resource().equals("statefulsets"),
                        Fault.holdUntil(taken));

        List<CompletableFuture<String>> request = flink.requestMany(1);
        eventually().until(() -> last.equals(volumeOf(cluster, name)));
        taken.countDown();

        assertThat(cluster.nodeOf(JobManager.granted(request).get(0))).isEqualTo(free);
        assertThat(cluster.log().lines("[VolumeGivenUp]")).hasSize(1);
    }

    private static boolean isSuccessor(Pod pod, Pod old) {
        return pod.getMetadata().getName().equals(old.getMetadata().getName())
                && !FlinkCluster.uid(pod).equals(FlinkCluster.uid(old));
    }

    private static String volumeOf(FlinkCluster cluster, String pod) {
        PersistentVolumeClaim claim =
                cluster.client()
                        .persistentVolumeClaims()
                        .withName(LocalVolume.claimName(pod))
                        .get();
        return claim == null ? null : claim.getSpec().getVolumeName();
    }

    private static String addVolume(FlinkCluster cluster, String suffix, String node) {
        String name = cluster.namespace() + "-" + suffix;
        cluster.create(
                """
                apiVersion: v1
                kind: PersistentVolume
                metadata: {name: %s}
                spec:
                  storageClassName: %s
                  capacity: {storage: 1Gi}
                  accessModes: [ReadWriteOnce]
                  local: {path: /never-mounted}
                  nodeAffinity:
                    required:
                      nodeSelectorTerms:
                        - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]
                """
                        .formatted(name, cluster.namespace(), node));
        return name;
    }
}

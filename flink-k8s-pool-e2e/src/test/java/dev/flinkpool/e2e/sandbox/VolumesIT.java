package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.demo.DemoJob;
import dev.flinkpool.plan.Reason;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Two TaskManagers with a volume each. The volumes can be mounted in one zone only. */
@Tag("matrix")
class VolumesIT extends OneJobScenario {
    private static final int STATE_MB = 20;
    private static final long ONE_SHARE = ((long) STATE_MB << 20) / 2;
    private static final List<String> HOME_ZONE = List.of("node-2", "node-4");

    private Disks disks;

    @BeforeAll
    void submit() {
        disks = new Disks("zonal").add(2, HOME_ZONE);
        start(
                disks.useIn(Submission.application("volumes"), STATE_MB)
                        .set("kubernetes.pool.affinity.mode", "spread")
                        .set("kubernetes.pool.volume.timeout", "25s"));
    }

    @Test
    @Order(1)
    void aKilledTaskManagerOfTheTopOrdinalRestoresFromItsClaim() {
        List<String> names = job.taskManagers();
        String top = names.get(1);
        String claim = claimUid(top);
        String incarnation = cluster.pod(top).getMetadata().getUid();
        job.checkpoint();
        CheckpointReads reads = new CheckpointReads(cluster);
        Episode episode = episode();

        cluster.kill(top);
        awaitReport(episode, Reason.WORKER_DIED, "exit code 137");
        job.awaitProgress();

        assertThat(job.taskManagers()).isEqualTo(names);
        assertThat(cluster.pod(top).getMetadata().getUid()).isNotEqualTo(incarnation);
        assertThat(claimUid(top)).isEqualTo(claim);
        assertThat(reads.stored()).isGreaterThan(2 * ONE_SHARE);
        assertThat(reads.fetched()).isZero();
    }

    @Test
    @Order(2)
    void aDrainedTaskManagerTakesACheckpointAndMovesWithItsClaim() {
        List<String> names = job.taskManagers();
        String node = cluster.nodeOf(names.get(0));
        String claim = claimUid(names.get(0));
        Episode episode = episode();

        assertThat(nodes().drain(node)).isLessThan(PROMPTLY);
        // The handover's checkpoint is complete, and the next process has yet to boot.
        CheckpointReads reads = new CheckpointReads(cluster);
        job.awaitProgress();

        assertThat(job.taskManagers()).isEqualTo(names);
        assertThat(cluster.nodeOf(names.get(0))).isNotEqualTo(node);
        assertThat(claimUid(names.get(0))).isEqualTo(claim);
        assertThat(reads.fetched()).isZero();
        assertThat(episode.restarts()).isOne();
        assertThat(episode.replayed()).isLessThan(2 * DemoJob.DEFAULT_RATE);
        assertThat(episode.reports(Reason.PLANNED_RESTART)).hasSize(1);
        assertThat(episode.reports(Reason.HOLD_ENDED_EARLY)).isEmpty();
    }

    @Test
    @Order(3)
    void aClaimInAFullZoneGivesWayToAFreshOneElsewhere() {
        disks.add(1, List.of("node-3"));
        String lost = aTaskManager();
        String claim = claimUid(lost);
        HOME_ZONE.forEach(node -> nodes().taint(node, "sandbox/no-room", "NoSchedule"));
        job.checkpoint();
        CheckpointReads reads = new CheckpointReads(cluster);
        Episode episode = episode();

        cluster.kill(lost);
        awaitReport(episode, Reason.VOLUME_GIVEN_UP, lost);
        job.awaitProgress();

        assertThat(cluster.nodesOf(job)).contains("node-3");
        assertThat(claimUids()).doesNotContain(claim);
        assertThat(reads.fetched()).isGreaterThan(ONE_SHARE / 2);
    }

    @Test
    @Order(4)
    void aClaimGoesWhenItsOrdinalIsScaledAway() {
        List<String> inUse = job.taskManagers().stream().map(this::claimUid).toList();
        String set =
                cluster.pod(aTaskManager()).getMetadata().getOwnerReferences().get(0).getName();
        String spare = "flink-k8s-pool-" + set + "-5";

        // The driver takes ordinals that Flink has not asked for away again.
        cluster.kubectl("scale", "statefulset", set, "--replicas=6");

        await("the claim to be made").until(() -> cluster.kubectl("events").contains(spare));
        await("the claim to go").until(() -> !cluster.kubectl("get", "pvc").contains(spare));
        assertThat(claimUids()).containsAll(inUse);
    }

    @Test
    @Order(5)
    void claimsSurviveAFailoverAndOnlyOursGoWithTheCluster() {
        Sandbox.shared()
                .apply(
                        cluster.name(),
                        """
                        apiVersion: v1
                        kind: PersistentVolumeClaim
                        metadata: {name: the-users-own, labels: {app: volumes}}
                        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
                        """);
        List<String> claims = job.taskManagers().stream().map(this::claimUid).toList();

        cluster.replaceJobManager();
        job.awaitProgress();
        assertThat(job.taskManagers().stream().map(this::claimUid)).isEqualTo(claims);

        cluster.delete();
        await("our claims to go")
                .until(
                        () ->
                                cluster.objects().stream()
                                        .filter(object -> !object.startsWith("configmap/"))
                                        .toList(),
                        List.of("persistentvolumeclaim/the-users-own")::equals);
    }

    private String claimUid(String pod) {
        return cluster.kubectl(
                "get", "pvc", "flink-k8s-pool-" + pod, "-o", "jsonpath={.metadata.uid}");
    }

    private List<String> claimUids() {
        return List.of(
                cluster.kubectl("get", "pvc", "-o", "jsonpath={.items[*].metadata.uid}")
                        .split(" "));
    }
}

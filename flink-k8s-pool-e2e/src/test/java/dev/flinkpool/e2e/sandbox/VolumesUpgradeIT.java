package dev.flinkpool.e2e.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.plan.Reason;
import java.util.List;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/**
 * A StatefulSet with volumes. Its pods keep the released template for as long as they keep their
 * claims, so {@link VolumesIT} cannot share this job.
 */
class VolumesUpgradeIT extends UpgradeContract {
    private static final int STATE_MB = 10;

    @Override
    Submission submission() {
        return new Disks("upgraded")
                .add(2, List.of("node-2", "node-4"))
                .useIn(Submission.application("upgrade-volumes"), STATE_MB);
    }

    @Test
    @Order(2)
    void theNextEvictionReusesTheClaimAndDownloadsNothing() {
        List<String> names = job.taskManagers();

        String node = cluster.nodeOf(names.get(0));
        Episode episode = episode();

        assertThat(nodes().drain(node)).isLessThan(PROMPTLY);
        // The handover's checkpoint is complete, and the next process has yet to boot.
        CheckpointReads reads = new CheckpointReads(cluster);

        awaitRecovery(2);
        awaitReport(episode, Reason.HANDOVER_COMPLETED, "");
        assertHandedOver(episode);
        assertThat(job.taskManagers()).isEqualTo(names);
        assertThat(cluster.nodeOf(names.get(0))).isNotEqualTo(node);
        assertThat(claims()).hasSize(2).isEqualTo(releasedClaims);
        assertThat(reads.stored()).isGreaterThan((long) STATE_MB << 20);
        assertThat(reads.fetched()).isZero();
    }
}

package dev.flinkpool.e2e.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.plan.Reason;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The last release's TaskManagers, which have an earlier agent, are adopted and handed over. */
@Tag("matrix")
abstract class LastReleaseContract extends UpgradeContract {
    private final String kind;

    LastReleaseContract(String kind) {
        this.kind = kind;
    }

    @Override
    Submission submission() {
        return Disks.withRocksDb(Submission.application("last-" + kind), 8)
                .workload(kind)
                // That jar hands its JobManager over at the upgrade, which protects the job for a
                // while.
                .set("kubernetes.pool.eviction.min-interval", "0 s");
    }

    @Override
    String release() {
        return "d0c87a6";
    }

    @Test
    @Order(2)
    void eachIsHandedOverToAPodOfTodaysTemplate() {
        for (String pod : job.taskManagers()) {
            Episode episode = episode();

            cluster.kubectl("delete", "pod", pod);

            awaitRecovery(2);
            awaitReport(episode, Reason.HANDOVER_COMPLETED, "");
            assertHandedOver(episode);
        }
        assertThat(cluster.podsOf(job))
                .noneMatch(pod -> releasedWorkloads.contains(workloadOf(pod)));
    }
}

package dev.flinkpool.benchmark;

import static dev.flinkpool.e2e.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.e2e.sandbox.CheckpointReads;
import dev.flinkpool.e2e.sandbox.Disks;
import dev.flinkpool.e2e.sandbox.Episode;
import dev.flinkpool.e2e.sandbox.FlinkCluster;
import dev.flinkpool.e2e.sandbox.Job;
import dev.flinkpool.e2e.sandbox.Nodes;
import dev.flinkpool.e2e.sandbox.Sandbox;
import dev.flinkpool.e2e.sandbox.Submission;
import java.util.Locale;

/** Kills a TaskManager with large state, under stock Flink with local recovery and with volumes. */
public final class LocalRecoveryBenchmark {
    private static final int STATE_MB = 500;
    private static final int KILLS = 3;

    private LocalRecoveryBenchmark() {}

    public static void main(String[] args) {
        Sandbox.runAndExit("benchmark", LocalRecoveryBenchmark::run);
    }

    private static void run() {
        System.out.println("side,bytes stored,bytes fetched,seconds to resume");
        measure(
                "stock",
                Disks.withRocksDb(Submission.application("recovery-stock"), STATE_MB)
                        .set("execution.state-recovery.from-local", true));
        measure(
                "pool",
                new Disks("benchmark")
                        .add(3, Nodes.ALL)
                        .useIn(Submission.application("recovery-pool"), STATE_MB));
    }

    private static void measure(String side, Submission submission) {
        FlinkCluster cluster =
                Sandbox.shared()
                        .submit(
                                submission
                                        .withoutFastBoot()
                                        .restartingAtOnce()
                                        .set("taskmanager.memory.process.size", "1728m"));
        Job job = cluster.awaitJob();
        for (int kill = 0; kill < KILLS; kill++) {
            job.checkpoint();
            CheckpointReads reads = new CheckpointReads(cluster);
            assertThat(reads.stored()).isGreaterThanOrEqualTo((long) STATE_MB << 20);
            Episode episode = new Episode(cluster, job);
            cluster.kill(job.taskManagers().get(kill % 2));
            await("the restart").until(() -> episode.restarts() > 0);
            job.awaitProgress();
            System.out.printf(
                    Locale.ROOT,
                    "%s,%d,%d,%.1f%n",
                    side,
                    reads.stored(),
                    reads.fetched(),
                    Figures.seconds(episode.outage()));
        }
        Sandbox.shared().discardClusters();
    }
}

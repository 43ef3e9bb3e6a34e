package dev.flinkpool.benchmark;

import dev.flinkpool.e2e.Patience;
import dev.flinkpool.e2e.sandbox.Episode;
import dev.flinkpool.e2e.sandbox.FlinkCluster;
import dev.flinkpool.e2e.sandbox.Job;
import dev.flinkpool.e2e.sandbox.Nodes;
import dev.flinkpool.e2e.sandbox.Sandbox;

/** Replaces every node under a job with HA, one after another, as a cluster upgrade does. */
public final class RollingBenchmark {
    private RollingBenchmark() {}

    public static void main(String[] args) {
        int rounds = Program.number(args, "rolling [ROUNDS]", 1, 99);
        Sandbox.runAndExit("rolling", () -> run(rounds));
    }

    private static void run(int rounds) {
        StepTimes times = new StepTimes("Total pause");
        for (int round = 0; round < rounds; round++) {
            for (Side side : Side.values()) {
                times.add(side, roll(side, "rolling-" + side.id() + "-" + round));
            }
        }
        times.printTable();
    }

    private static double roll(Side side, String name) {
        Sandbox sandbox = Sandbox.shared();
        Nodes nodes = sandbox.nodes();
        FlinkCluster cluster =
                sandbox.submit(
                        side.applyTo(Scenario.withHighAvailability(Series.asInProduction(name))));
        Job job = cluster.awaitJob();
        Episode episode = new Episode(cluster, job);
        for (String node : Nodes.ALL) {
            cluster.awaitTaskManagers(2);
            job.checkpoint();
            Patience.letPass(Series.SINCE_CHECKPOINT);
            nodes.drain(node);
            job.awaitNewRecords();
            job.awaitProgress();
            nodes.reset();
        }
        System.out.printf(
                "%s: %d nodes, %d restores, %d records replayed%n",
                side.title, Nodes.ALL.size(), episode.restores(), episode.replayed());
        double pause = Figures.seconds(job.journal().totalPauseSince(episode.start()));
        sandbox.discardClusters();
        return pause;
    }
}

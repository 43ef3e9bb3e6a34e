package dev.flinkpool.benchmark;

import static dev.flinkpool.benchmark.StepTimes.secondsOf;

import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.Patience;
import dev.flinkpool.e2e.sandbox.FlinkCluster;
import dev.flinkpool.e2e.sandbox.OperatorUpgrade;
import dev.flinkpool.e2e.sandbox.Sandbox;
import dev.flinkpool.e2e.sandbox.Submission;

/**
 * Times the operator's upgrade sequence, under its Role and with HA, taking turns between stock
 * Flink and this driver.
 *
 * <p>The shut-down lasts from scaling the JobManager to zero until its Deployment is gone, and the
 * redeployment from the start of Flink's client until every key has processed a record.
 */
public final class UpgradeBenchmark {
    private static final String NAME = "upgrade";

    private UpgradeBenchmark() {}

    public static void main(String[] args) {
        int rounds = Program.number(args, "upgrade [ROUNDS]", 5, 99);
        Sandbox.runAndExit(NAME, () -> run(rounds));
    }

    private static void run(int rounds) {
        Sandbox.shared().image(Submission.FLINK_2, true);
        // The first start fills the page cache, and is not counted.
        FlinkCluster cluster = Sandbox.shared().submit(submission(Side.STOCK));
        cluster.awaitJob();
        OperatorUpgrade.shutDown(cluster);
        forgetTheJob(cluster);

        StepTimes times = new StepTimes("Shut down", "Redeploy to running", "Both");
        for (int round = 0; round < rounds; round++) {
            for (Side side : Side.values()) {
                double up = secondsOf(() -> OperatorUpgrade.redeploy(cluster, submission(side)));
                double down = secondsOf(() -> OperatorUpgrade.shutDown(cluster));
                forgetTheJob(cluster);
                times.add(side, down, up, down + up);
            }
        }
        times.printTable();
    }

    /** As the operator does for an upgrade that is not from the last state. */
    private static void forgetTheJob(FlinkCluster cluster) {
        cluster.objects().stream()
                .filter(object -> object.endsWith("-config-map"))
                .forEach(map -> cluster.kubectl("delete", map));
        Command.run("rm", "-rf", cluster.folder().resolve("ha").toString());
        Patience.await("nothing to be left").until(() -> cluster.objects().isEmpty());
    }

    private static Submission submission(Side side) {
        Submission stock =
                Submission.application(NAME)
                        .roles("deployment")
                        .highlyAvailableAsShipped()
                        .withoutFastBoot();
        return side == Side.STOCK ? stock : stock.workload("deployment");
    }
}

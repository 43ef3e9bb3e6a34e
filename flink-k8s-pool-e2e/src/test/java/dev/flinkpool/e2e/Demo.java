package dev.flinkpool.e2e;

import dev.flinkpool.demo.DemoJob;
import dev.flinkpool.e2e.sandbox.Disks;
import dev.flinkpool.e2e.sandbox.Episode;
import dev.flinkpool.e2e.sandbox.FlinkCluster;
import dev.flinkpool.e2e.sandbox.Job;
import dev.flinkpool.e2e.sandbox.Sandbox;
import dev.flinkpool.e2e.sandbox.Storage;
import dev.flinkpool.e2e.sandbox.Submission;
import dev.flinkpool.plan.Reason;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.util.ExceptionUtils;

/** What {@code ./demo} runs: one handover and one scale-in, told step by step. */
public final class Demo {
    private static final Duration WORK_AT_RISK = Duration.ofSeconds(15);
    private static final int STATE_MB = 400;
    private static final String READ_RATE = "10 mb";
    private static final String COLUMNS =
            "custom-columns=POD:.metadata.name,NODE:.spec.nodeName,"
                    + "OWNED BY:.metadata.ownerReferences[0].kind,"
                    + "FOR AUTOSCALERS:.metadata.annotations.flink-k8s-pool/eviction-reason";
    private static final Pattern REPORT =
            Pattern.compile(
                    Stream.of(Reason.values())
                            .map(Reason::toString)
                            .collect(Collectors.joining("|", "\\[(", ")] ")));
    private static final String USAGE =
            "usage: ./demo [--patience SECONDS] (how long a step may take; a drain gets a whole hold on top)";

    private final Narrator narrator = new Narrator(System.out, Duration.ofSeconds(10));
    private Optional<Sandbox> started = Optional.empty();

    private Demo() {}

    public static void main(String[] args) {
        if (args.length == 2 && args[0].equals("--patience") && args[1].matches("[1-9]\\d{0,5}")) {
            System.setProperty(Patience.SECONDS, args[1]);
        } else if (args.length > 0) {
            System.err.println(USAGE);
            System.exit(2);
        }
        System.exit(new Demo().runToTheEnd());
    }

    private int runToTheEnd() {
        try (narrator) {
            run();
            return 0;
        } catch (RuntimeException | AssertionError failure) {
            Path evidence = Path.of("target/evidence/demo").toAbsolutePath();
            String lastWords = narrator.lastWords(failure, evidence);
            System.out.println("\nStopping: saving the logs, and cleaning up.");
            saveEvidence(failure, evidence);
            discardAfterFailure();
            System.err.println("\n" + lastWords);
            return 1;
        }
    }

    private void saveEvidence(Throwable failure, Path folder) {
        try {
            started.ifPresent(sandbox -> sandbox.saveEvidence(folder));
        } catch (RuntimeException alsoFailed) {
            failure.addSuppressed(alsoFailed);
        }
        Disk.write(folder.resolve("failure.txt"), ExceptionUtils.stringifyException(failure));
    }

    /** Matters only to a sandbox that is kept, since any other goes with this process. */
    private void discardAfterFailure() {
        // The patience that has just run out may be too short for this as well.
        System.clearProperty(Patience.SECONDS);
        try {
            started.ifPresent(Demo::cleanUp);
        } catch (RuntimeException e) {
            System.err.println("The job could not be removed: " + Narrator.gist(e));
        }
    }

    private static void cleanUp(Sandbox sandbox) {
        sandbox.discardClusters();
        sandbox.nodes().reset();
    }

    private void run() {
        narrator.step(
                "Starting a Kubernetes cluster of four nodes. The first time, it is downloaded.");
        narrator.waitingFor("Kubernetes to start");
        Sandbox sandbox = Sandbox.shared();
        started = Optional.of(sandbox);

        narrator.step(
                "Submitting a job with "
                        + STATE_MB
                        + " MiB of RocksDB state, behind storage that gives "
                        + READ_RATE
                        + "/s, to Flink "
                        + Submission.FLINK_2
                        + " with -Dkubernetes.pool.workload=replicaset");
        narrator.waitingFor("Flink's image to load and its client to submit the job");
        FlinkCluster cluster =
                sandbox.submit(
                        Storage.metered(
                                        Disks.withRocksDb(Submission.application("demo"), STATE_MB),
                                        READ_RATE)
                                .workload("replicaset")
                                .set("kubernetes.pool.affinity.mode", "spread")
                                .scalingAtOnce());
        narrator.waitingFor("the job to run", () -> pods(cluster));
        Job job = cluster.awaitJob();
        narrator.waitingFor("a checkpoint");
        job.checkpoint();

        narrator.step(
                "The job runs and has a checkpoint. A plain failover would replay all work from here.");
        narrator.waitingFor("the job to do " + WORK_AT_RISK.toSeconds() + " s of work");
        Patience.letPass(WORK_AT_RISK);
        showTaskManagers(cluster);

        String node = cluster.nodesOf(job).get(0);
        narrator.step(
                "kubectl drain "
                        + node
                        + ". The driver may hold the TaskManager for "
                        + Patience.hold().toMinutes()
                        + " min.");
        Episode episode = new Episode(cluster, job);
        narrator.follow(() -> reports(cluster));
        narrator.waitingFor("the drain to end", () -> pods(cluster));
        Duration drain = sandbox.nodes().drain(node);
        narrator.waitingFor("the job to restore its state", () -> pods(cluster));
        episode.awaitRestore();
        // This waits for the handover's outcome, which is its last report.
        episode.reports(Reason.HANDOVER_COMPLETED);

        narrator.step("The job runs on.");
        showTaskManagers(cluster);
        showCost(episode, drain, job, cluster);

        scaleIn(cluster, job);
        narrator.step("Cleaning up.");
        narrator.waitingFor("the job's pods to go");
        cleanUp(sandbox);
    }

    private void scaleIn(FlinkCluster cluster, Job job) {
        narrator.step(
                "Lowering the job's parallelism from 2 to 1, as the operator's autoscaler would.");
        Episode episode = new Episode(cluster, job);
        job.autoscale(1);
        narrator.waitingFor("the job to fetch its state and restart");
        episode.awaitRestore();
        narrator.waitingFor("the emptied TaskManager to be given back", () -> pods(cluster));
        cluster.awaitTaskManagers(1);
        narrator.step("The job runs on, and one TaskManager has been given back.");
        showTaskManagers(cluster);
        job.journal().assertExactlyOnce();
        narrator.show(
                "Longest pause of a key: "
                        + seconds(job.journal().longestPauseOfAKeySince(episode.start())));
    }

    /** The driver's log lines so far, each with its time of day and its text. */
    private static List<String> reports(FlinkCluster cluster) {
        return cluster.jobManagerLog()
                .lines()
                .filter(REPORT.asPredicate())
                .map(line -> line.replaceFirst("^\\S+ (\\S+) .*? - ", "$1 "))
                .toList();
    }

    private static String pods(FlinkCluster cluster) {
        return "JobManager: "
                + phases(cluster.jobManagerPods())
                + "; TaskManagers: "
                + phases(cluster.admittedPods());
    }

    private static String phases(List<Pod> pods) {
        return pods.isEmpty()
                ? "none"
                : pods.stream()
                        .map(
                                pod ->
                                        pod.isMarkedForDeletion()
                                                ? "Terminating"
                                                : pod.getStatus().getPhase())
                        .collect(Collectors.joining(", "));
    }

    private void showCost(Episode episode, Duration drain, Job job, FlinkCluster cluster) {
        job.journal().assertExactlyOnce();
        narrator.show("");
        narrator.show("Drain time:        " + seconds(drain));
        narrator.show("Outage:            " + seconds(episode.outage()));
        long after = Storage.bytesReadSince(episode.lastStop(), cluster);
        long ahead = Storage.bytesReadSince(episode.start(), cluster) - after;
        narrator.show(
                "State fetched:     "
                        + (ahead >> 20)
                        + " MiB while the job ran, and "
                        + (after >> 20)
                        + " MiB after the cutover");
        narrator.show("Restarts:          " + episode.restarts());
        narrator.show(
                "Records replayed:  "
                        + episode.replayed()
                        + ", of over "
                        + WORK_AT_RISK.toSeconds() * DemoJob.DEFAULT_RATE
                        + " since the job's own checkpoint");
        narrator.show(
                "Exactly-once:      each of "
                        + job.journal().distinctRecords()
                        + " records found the right state, and none was lost");
    }

    private void showTaskManagers(FlinkCluster cluster) {
        narrator.show(cluster.kubectl("get", "pods", "-l", "component=taskmanager", "-o", COLUMNS));
    }

    private static String seconds(Duration time) {
        return String.format(Locale.ROOT, "%.1f s", time.toMillis() / 1000.0);
    }
}

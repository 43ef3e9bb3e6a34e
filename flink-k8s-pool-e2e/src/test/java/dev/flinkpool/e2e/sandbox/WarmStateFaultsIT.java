package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpool.demo.CountingTask;
import dev.flinkpool.demo.DemoJob;
import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.Patience;
import dev.flinkpool.plan.Reason;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Quantity;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** State must never be wrong, whatever happens while a standby fetches it. */
@OnSandbox
@Tag("matrix")
class WarmStateFaultsIT {
    private static final int MOVES = Integer.getInteger("moves", 30);
    static final int STATE_MB = 24;
    private static final String THROWN = "The task was told to throw";

    /** With one more round, so that each chunk of each key has been read back. */
    private static final int RECORDS_FOR_ALL_STATE = STATE_MB * 64 + 2 * DemoJob.KEYS;

    private static final String FETCHED = "find /state -path '*/fetched-*' -type f";

    private FlinkCluster cluster;
    private Job job;
    private Episode episode;
    private int parallelism;

    @AfterEach
    void freeTheMachine() {
        Sandbox.shared().discardClusters();
    }

    @ParameterizedTest
    @CsvSource({"rocksdb, true", "rocksdb, false", "hashmap, false"})
    void everyKeyKeepsItsStateThroughMovesWithFaults(String backend, boolean incremental) {
        parallelism = 4;
        start(
                session("faults-" + backend + "-" + incremental)
                        .set("state.backend.type", backend)
                        .set("execution.checkpointing.incremental", incremental)
                        .highlyAvailable()
                        .scalingAtOnce()
                        .set("execution.checkpointing.interval", "5s")
                        .set("execution.checkpointing.num-retained", 3)
                        .set(
                                "execution.checkpointing.externalized-checkpoint-retention",
                                "RETAIN_ON_CANCELLATION"));
        List<Runnable> faults =
                List.of(
                        this::nothingGoesWrong,
                        this::killTheStandby,
                        this::subsumeFiles,
                        this::cutAFileShort,
                        this::fillTheDisk,
                        this::nothingGoesWrong,
                        this::rescale,
                        this::nothingGoesWrong,
                        this::failTheJob,
                        cluster::replaceJobManager);

        for (int move = 0; move < MOVES; move++) {
            String leaver = evict(move % 2);
            faults.get(move % faults.size()).run();
            await(leaver + " to go").until(() -> cluster.pod(leaver) == null);
            job.awaitProgress();
            cluster.awaitTaskManagers(2);
            checkAllStateOf(job);
            job.journal().assertExactlyOnce();
            System.out.println(
                    "Move " + (move + 1) + ": " + episode.reports(Reason.STATE_RESTORED));
        }

        for (String pod : job.taskManagers()) {
            await("no cache on " + pod).until(() -> cluster.exec(pod, FETCHED).isEmpty());
        }
        job.cancel();
        await("the job to end").until(() -> job.state().equals("CANCELED"));
        assertThat(retainedCheckpoints()).hasSize(3).allSatisfy(this::restoreFrom);
    }

    @Test
    void theCheckFailsWhenAnEarlierCheckpointIsStaged() {
        parallelism = 2;
        start(session("wrong").set("taskmanager.numberOfTaskSlots", 1));
        String survivor = job.taskManagers().get(1);
        String databases =
                "$(find /state -path '*/chk_*' -name CURRENT -printf '%h\\n' | sort -V | tail -2)";
        evict(0);
        awaitMidFetch();
        job.checkpoint();
        cluster.exec(survivor, "mkdir /state/earlier; cp -r " + databases + " /state/earlier");

        holdTheRestart();
        cluster.exec(
                survivor,
                "for d in " + databases + "; do rm $d/*; cp /state/earlier/${d##*/}/* $d; done");
        job.endFault(CountingTask.HOLD_START_FILE);

        assertThatThrownBy(job::awaitProgress).hasStackTraceContaining("state lost or doubled");
    }

    @Test
    void theCheckFailsWhenAFileOfTheRightNameAndSizeHasOtherContent() {
        parallelism = 2;
        start(
                session("altered")
                        .set("taskmanager.numberOfTaskSlots", 1)
                        .set("state.backend.type", "hashmap"));

        evict(0);
        String standby = awaitMidFetch();
        holdTheRestart();
        cluster.exec(
                standby,
                "f=$("
                        + FETCHED
                        + " -size +5M); { head -c 999999 $f; printf %064d 0; tail -c +1000064 $f; } >/tmp/f; cat /tmp/f >$f");
        job.endFault(CountingTask.HOLD_START_FILE);

        assertThatThrownBy(() -> checkAllStateOf(job)).hasStackTraceContaining("is wrong");
    }

    /** The restored database gives the names of the files that were fetched to others. */
    private void failTheJob() {
        awaitMidFetch();
        job.startFault(CountingTask.THROW_ONCE_FILE);
        episode.awaitRestore();
    }

    private void nothingGoesWrong() {
        episode.awaitRestore();
        assertThat(episode.reports(Reason.STATE_RESTORED).get(0))
                .doesNotContain("Flink downloaded");
    }

    private void killTheStandby() {
        cluster.kill(awaitMidFetch());
        nothingGoesWrong();
    }

    private void subsumeFiles() {
        List<String> atFirst = checkpointFiles("*", "-size", "+500k");
        awaitMidFetch();
        await("a compaction that subsumes a large file")
                .until(
                        () -> {
                            job.checkpoint();
                            return !checkpointFiles("*").containsAll(atFirst);
                        });
        episode.awaitRestore();
    }

    private void cutAFileShort() {
        String standby = awaitMidFetch();
        holdTheRestart();
        cluster.exec(
                standby,
                "f=$("
                        + FETCHED
                        + " -size +500k | head -1); head -c 999 $f >/tmp/f; cat /tmp/f >$f");
        job.endFault(CountingTask.HOLD_START_FILE);
        episode.awaitRestore();
        assertThat(episode.reports(Reason.STATE_RESTORED).get(0))
                .doesNotContain("downloaded 0.0 MiB");
    }

    private void fillTheDisk() {
        String standby = awaitMidFetch();
        cluster.exec(standby, "cat /dev/zero >/state/filler 2>/dev/null; true");
        holdTheRestart();
        assertThat(episode.reports(Reason.STATE_NOT_FETCHED))
                .singleElement()
                .asString()
                .containsAnyOf("too full", "No space");
        cluster.exec(standby, "rm /state/filler");
        job.endFault(CountingTask.HOLD_START_FILE);
        episode.awaitRestore();
        assertThat(episode.reports(Reason.STATE_RESTORED).get(0)).contains("Flink downloaded");
    }

    private void rescale() {
        awaitMidFetch();
        parallelism = parallelism == 4 ? 3 : 4;
        job.rescale(parallelism);
        await("the new parallelism")
                .until(() -> job.details().at("/vertices/1/parallelism").asInt() == parallelism);
    }

    private String evict(int index) {
        episode = new Episode(cluster, job);
        String leaver = job.taskManagers().get(index);
        cluster.kubectl("delete", "pod", "--wait=false", leaver);
        return leaver;
    }

    /** Returns the standby. */
    private String awaitMidFetch() {
        List<String> working = job.taskManagers();
        return await("a standby that is fetching")
                .until(
                        () ->
                                FlinkCluster.names(cluster.admittedPods()).stream()
                                        .filter(pod -> !working.contains(pod))
                                        .findAny()
                                        .orElseThrow(),
                        standby -> !cluster.exec(standby, FETCHED).isEmpty());
    }

    /** Until the fault is ended, the tasks are deployed and have restored nothing. */
    private void holdTheRestart() {
        job.startFault(CountingTask.HOLD_START_FILE);
        await("the cutover").until(() -> episode.restarts() > 0);
        Patience.letPass(Duration.ofSeconds(1));
    }

    static void checkAllStateOf(Job running) {
        long before = running.journal().distinctRecords();
        await("each chunk of each key to be read")
                .failFast(
                        () ->
                                assertThat(running.exceptionHistory())
                                        .noneMatch(
                                                trace ->
                                                        trace.contains("dev.flinkpool.demo")
                                                                && !trace.contains(THROWN)))
                .until(() -> running.journal().distinctRecords() > before + RECORDS_FOR_ALL_STATE);
        running.journal().assertNoCountIsWrong();
    }

    /** A JobManager that is killed may leave the metadata of an earlier one behind. */
    private List<String> retainedCheckpoints() {
        Comparator<String> byNumber =
                Comparator.comparing(String::length).thenComparing(Comparator.naturalOrder());
        return checkpointFiles("_metadata").stream().sorted(byNumber.reversed()).limit(3).toList();
    }

    private void restoreFrom(String metadata) {
        Path checkpoint = Sandbox.shared().data().relativize(Path.of(metadata).getParent());
        Job restored =
                startJob(
                        checkpoint.getFileName().toString(),
                        Map.of("execution.state-recovery.path", "metered:///data/" + checkpoint),
                        100_000);
        await("the restored job").until(() -> restored.journal().distinctRecords() > 0);
        checkAllStateOf(restored);
        assertThat(restored.journal().since(Instant.EPOCH).get(0).count()).isGreaterThan(MOVES);
        restored.cancel();
    }

    private List<String> checkpointFiles(String name, String... tests) {
        String folder = cluster.folder().resolve("checkpoints").toString();
        Stream<String> find =
                Stream.of("find", folder, "-ignore_readdir_race", "-type", "f", "-name", name);
        return Command.run(Stream.concat(find, Stream.of(tests)).toArray(String[]::new))
                .lines()
                .toList();
    }

    private void start(Submission session) {
        cluster = Sandbox.shared().submit(session);
        job = startJob("job", Map.of("parallelism.default", "" + parallelism), 500);
        await("both TaskManagers").until(() -> job.taskManagers().size() == 2);
        job.awaitProgress();
        job.checkpoint();
    }

    private Job startJob(String name, Map<String, String> options, int rate) {
        return cluster.startJob(
                DemoJob.class,
                name,
                options,
                "--ballast-mb=" + STATE_MB,
                "--second-ballast-mb=4",
                "--rate=" + rate);
    }

    /** Small files and a slow fetch, so that there is a middle of the fetch to hit. */
    static Submission session(String name) {
        return Storage.metered(Disks.withRocksDb(Submission.session(name), 0), "50 mb")
                .workload("replicaset")
                .restartingAfter(Duration.ofSeconds(1), Integer.MAX_VALUE)
                .set("kubernetes.pool.handover.fetch-rate", "4mb")
                .set("taskmanager.numberOfTaskSlots", 2)
                .set("state.backend.rocksdb.compaction.level.target-file-size-base", "1mb")
                .set("state.backend.rocksdb.localdir", "/state")
                .taskManagerPod(WarmStateFaultsIT::withASmallDisk);
    }

    private static PodBuilder withASmallDisk(PodBuilder pod) {
        return pod.editSpec()
                .addNewVolume()
                .withName("state")
                .withNewEmptyDir()
                .withMedium("Memory")
                .withSizeLimit(new Quantity("160Mi"))
                .endEmptyDir()
                .endVolume()
                .editFirstContainer()
                .addNewVolumeMount()
                .withName("state")
                .withMountPath("/state")
                .endVolumeMount()
                .endContainer()
                .endSpec();
    }
}

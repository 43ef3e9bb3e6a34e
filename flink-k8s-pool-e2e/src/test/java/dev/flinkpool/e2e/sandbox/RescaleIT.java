package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpool.demo.CountingTask;
import dev.flinkpool.demo.DemoJob;
import dev.flinkpool.plan.Reason;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A change of resource requirements, as the operator's autoscaler sends it, is a move. */
@OnSandbox
class RescaleIT {
    private static final int RESCALES = Integer.getInteger("rescales", 30);

    private FlinkCluster cluster;
    private Job job;
    private Episode episode;
    private int parallelism;

    @AfterEach
    void freeTheMachine() {
        Sandbox.shared().discardClusters();
    }

    @Test
    void itCostsOneRestartAndNoDownloadAlsoWithAnEviction() {
        start(session("rescale"), 2, true);

        request(4);
        assertWarm();

        String leaver = job.taskManagers().get(0);
        cluster.kubectl("delete", "pod", "--wait=false", leaver);
        request(3);
        assertWarm();
        assertThat(job.taskManagers()).hasSize(2).doesNotContain(leaver);

        request(2);
        assertWarm();
        cluster.awaitTaskManagers(1);
    }

    @Tag("matrix")
    @ParameterizedTest
    @CsvSource({
        "1.20.1, rocksdb, true, true",
        "2.2.0, rocksdb, false, false",
        "2.2.0, hashmap, false, true"
    })
    void eachBackEndIsFetchedAheadAndPacked(
            String flink, String backend, boolean incremental, boolean localRecovery) {
        start(
                session("rescale-" + backend + "-" + incremental)
                        .flink(flink)
                        .set("state.backend.type", backend)
                        .set("execution.checkpointing.incremental", incremental)
                        .set("execution.state-recovery.from-local", localRecovery),
                6,
                true);

        request(3);
        assertWarm();
        cluster.awaitTaskManagers(2);

        request(4);
        assertWarm();
    }

    @Tag("matrix")
    @Test
    void everyKeyKeepsItsStateThroughRescalesWithFaults() {
        start(
                session("rescale-faults")
                        .set("execution.checkpointing.interval", "5s")
                        .set("jobmanager.adaptive-scheduler.resource-stabilization-timeout", "1s"),
                3,
                true);
        Random random = new Random(1);
        List<Runnable> faults =
                new ArrayList<>(
                        List.of(
                                this::assertWarm,
                                () -> request(another(random)),
                                this::crash,
                                this::drain,
                                this::stop,
                                this::assertWarm));

        for (int number = 0; number < RESCALES; number++) {
            if (number % faults.size() == 0) {
                Collections.shuffle(faults, random);
            }
            request(another(random));
            await("the rescale to start")
                    .until(() -> !episode.reports(Reason.RESCALE_STARTED).isEmpty());
            faults.get(number % faults.size()).run();
            awaitAllState();
            System.out.println(
                    "Rescale " + (number + 1) + ": " + episode.reports(Reason.STATE_RESTORED));
        }

        slotsNeverCome();
    }

    @Tag("matrix")
    @Test
    void theCheckFailsWhenFilesStandUnderOtherKeyGroups() {
        start(session("rescale-wrong"), 2, false);
        String host = job.taskManagers().get(0);
        job.startFault(CountingTask.HOLD_START_FILE);
        request(4);
        await("the cutover").until(() -> episode.restarts() > 0);

        String kept =
                "$(find /state -path '*_sti_%d/chk_*' -name CURRENT -printf '%%h\\n' | sort -V | tail -1)";
        cluster.exec(
                host,
                "lower="
                        + kept.formatted(0)
                        + "; upper="
                        + kept.formatted(1)
                        + "; rm ${lower:?}/*; cp ${upper:?}/* $lower");
        job.endFault(CountingTask.HOLD_START_FILE);

        assertThatThrownBy(job::awaitProgress).hasStackTraceContaining("state lost or doubled");
    }

    private void crash() {
        String victim = job.taskManagers().get(0);
        cluster.kill(victim);
        await("the job to leave " + victim).until(() -> !job.taskManagers().contains(victim));
    }

    private void drain() {
        String leaver = job.taskManagers().get(0);
        cluster.kubectl("delete", "pod", "--wait=false", leaver);
        await(leaver + " to go").until(() -> cluster.pod(leaver) == null);
    }

    private void stop() {
        String savepoint = job.awaitSavepoint(job.requestStop(false));
        await("the job to end").until(() -> job.state().equals("FINISHED"));
        job = startJob(Map.of("execution.state-recovery.path", savepoint), true);
        await("the job to run").until(job::isRunning);
        job.checkpoint();
    }

    /** The job takes what there is. */
    private void slotsNeverCome() {
        job.autoscale(parallelism = 1);
        awaitAllState();
        cluster.awaitTaskManagers(1);
        Sandbox.shared().nodes().cordonAllBut();
        request(4);
        parallelism = 2;
        assertWarm();
        Sandbox.shared().nodes().reset();
    }

    private int another(Random random) {
        return (parallelism + random.nextInt(3)) % 4 + 1;
    }

    private void request(int wanted) {
        episode = new Episode(cluster, job);
        parallelism = wanted;
        job.autoscale(wanted);
    }

    private void assertWarm() {
        awaitAllState();
        episode.awaitRestore();
        assertThat(episode.restarts()).isEqualTo(1);
        assertThat(episode.reports(Reason.RESCALE_COMPLETED))
                .singleElement()
                .asString()
                .contains("It restarted once");
        assertThat(episode.reports(Reason.STATE_RESTORED))
                .singleElement()
                .asString()
                .containsPattern("downloaded 0\\.[0-4] MiB")
                .doesNotContain("Flink downloaded");
    }

    private void awaitAllState() {
        await("parallelism " + parallelism).until(() -> job.runsAt(parallelism));
        WarmStateFaultsIT.checkAllStateOf(job);
        job.journal().assertExactlyOnce();
    }

    private static Submission session(String name) {
        return WarmStateFaultsIT.session(name)
                .scalingAtOnce()
                .set("kubernetes.pool.handover.fetch-rate", "20mb")
                // A slot must outlive the restart that it is idle in.
                .set("slot.idle.timeout", "3s");
    }

    private void start(Submission session, int atFirst, boolean twoOperators) {
        cluster = Sandbox.shared().submit(session);
        parallelism = atFirst;
        job = startJob(Map.of(), twoOperators);
        await("parallelism " + atFirst).until(() -> job.runsAt(atFirst));
        job.awaitProgress();
        job.checkpoint();
    }

    private Job startJob(Map<String, String> more, boolean twoOperators) {
        Map<String, String> options = new HashMap<>(more);
        options.put("parallelism.default", "" + parallelism);
        return cluster.startJob(
                DemoJob.class,
                "job",
                options,
                "--ballast-mb=" + WarmStateFaultsIT.STATE_MB,
                "--second-ballast-mb=" + (twoOperators ? 4 : 0),
                "--rate=500");
    }
}

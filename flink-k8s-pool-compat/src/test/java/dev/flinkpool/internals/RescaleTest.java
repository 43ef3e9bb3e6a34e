package dev.flinkpool.internals;

import static dev.flinkpool.internals.MiniJob.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Standing;
import java.io.File;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rescales of a job with state on the heap, with real agents, in a real Flink of each version. */
@Timeout(120)
class RescaleTest {
    private final Ledger ledger = new Ledger();
    private final MiniJob.Setup setup = new MiniJob.Setup();

    @TempDir(cleanup = CleanupMode.NEVER)
    private File folder;

    private MiniJob job;
    private MiniDriver driver;

    @AfterEach
    void stop() throws Exception {
        driver.close();
        job.close();
        assertThat(ledger.faults).isEmpty();
        assertThat(driver.said(Reason.DRIVER_FAULT)).isEmpty();
    }

    @Test
    void eachRescaleCostsOneRestartAndNoDownload() throws Exception {
        setup.scratch = folder;
        start(Map.of()).start();
        job.addTaskManager();

        int done = 0;
        for (int parallelism : List.of(3, 2)) {
            job.raiseUpperBoundTo(parallelism).join();
            int reports = ++done;
            await().until(
                            driver::toString,
                            all -> driver.said(Reason.STATE_RESTORED).size() == reports);

            assertThat(job.taskManagers()).hasSize(parallelism);
            assertThat(job.attempts().get(0)).isEqualTo(done);
        }
        assertThat(driver.said(Reason.RESCALE_COMPLETED))
                .hasSize(2)
                .allMatch(text -> text.contains("It restarted once"));
        assertThat(driver.said(Reason.STATE_RESTORED))
                .noneMatch(text -> text.contains("Flink downloaded"));
        awaitNewRecords();
    }

    @Tag("thorough")
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aScaleInEmptiesTheTaskManagerWhoseNodeIsDraining(boolean localRecovery) throws Exception {
        setup.taskManagers = 3;
        setup.slots = 2;
        setup.parallelism = 6;
        setup.cluster.put("execution.state-recovery.from-local", "" + localRecovery);
        start(Map.of()).start();
        ResourceID draining = job.taskManagers().get(0);
        driver.standings.put(
                PodIds.of(draining), Standing.PLAIN.toBuilder().draining(true).build());

        job.raiseUpperBoundTo(3).join();

        awaitReport(Reason.RESCALE_COMPLETED);
        assertThat(job.taskManagers()).hasSize(2).doesNotContain(draining);
        awaitNewRecords();
    }

    @Tag("thorough")
    @Test
    void eachSlotSharingGroupGetsItsOwnSlots() throws Exception {
        setup.taskManagers = 3;
        setup.slots = 2;
        setup.parallelism = 5;
        ledger.countersGroup = "counters";
        start(Map.of()).start();

        job.raiseUpperBoundTo(3).join();

        assertThat(awaitReport(Reason.RESCALE_COMPLETED))
                .contains("from 6 to 4 slots, and from 3 to 2 TaskManagers");
        assertThat(job.taskManagers()).hasSize(2);
        awaitNewRecords();
    }

    @Test
    void aNewerRequestForSlotsThatAreNotThereLeavesTheJobRunningUntilTheyAre() throws Exception {
        start(Map.of());
        job.raiseUpperBoundTo(1).join();
        awaitHold();

        job.require(3, 3).join();
        driver.start();

        awaitReport(Reason.RESCALE_STARTED);
        awaitNewRecords();
        assertThat(job.attempts()).containsOnly(0);
        job.addTaskManager();
        assertThat(awaitReport(Reason.RESCALE_COMPLETED)).contains("from 2 to 3 slots");
        assertThat(job.attempts().get(0)).isEqualTo(1);
    }

    @Tag("thorough")
    @Test
    void flinkRescalesByItselfAtTheDeadlineIfTheDriverDoesNothing() throws Exception {
        start(Map.of("kubernetes.pool.handover.timeout", "2 s"));

        job.raiseUpperBoundTo(1).join();

        awaitHold();
        await().atMost(Duration.ofSeconds(15))
                .until(() -> job.isRunning() && job.taskManagers().size() == 1);
    }

    @Tag("thorough")
    @Test
    void flinkRescalesByItselfIfCheckpointsFail() throws Exception {
        setup.job.put("execution.checkpointing.timeout", "300ms");
        start(Map.of()).start();
        ledger.slow = true;

        job.raiseUpperBoundTo(1).join();

        assertThat(awaitReport(Reason.RESCALE_LEFT_TO_FLINK)).contains("its checkpoints fail");
        await().until(() -> job.isRunning() && job.taskManagers().size() == 1);
        assertThat(job.exceptionHistory()).isEmpty();
    }

    @Tag("thorough")
    @Test
    void aJobUnderBackPressureScalesOutWithoutItsCheckpoint() throws Exception {
        start(Map.of()).start();
        job.addTaskManager();
        ledger.holdsBarriers = true;
        job.raiseUpperBoundTo(3).join();

        await().atMost(Duration.ofSeconds(30))
                .until(driver::toString, all -> job.isRunning() && job.taskManagers().size() == 3);
        ledger.holdsBarriers = false;
        assertThat(awaitReport(Reason.RESCALE_NO_CHECKPOINT)).contains("no checkpoint in 10 s");
        assertThat(awaitReport(Reason.RESCALE_COMPLETED)).contains("It restarted once");
        assertThat(job.exceptionHistory()).isEmpty();
        awaitNewRecords();
    }

    private MiniDriver start(Map<String, String> settings) throws Exception {
        setup.pipeline = ledger::addPipeline;
        setup.cluster.putAll(
                Map.of(
                        "jobmanager.scheduler",
                        "Adaptive",
                        "jobmanager.adaptive-scheduler.scaling-interval.min",
                        "0s",
                        "jobmanager.adaptive-scheduler.rescale-trigger.max-delay",
                        "0s",
                        "execution.checkpointing.dir",
                        folder.toURI().toString(),
                        "execution.checkpointing.data-inline-threshold",
                        "0"));
        job = new MiniJob(setup);
        driver = new MiniDriver(job, settings);
        awaitNewRecords();
        await().until(() -> job.control.checkpoint().join() != null);
        return driver;
    }

    private void awaitHold() {
        await().until(job::holdsARescale);
    }

    private String awaitReport(Reason reason) {
        await().until(driver::toString, all -> !driver.said(reason).isEmpty());
        return driver.said(reason).get(0);
    }

    private void awaitNewRecords() {
        int before = ledger.seen.size();
        await().until(() -> ledger.seen.size() > before + 20);
    }
}

package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static dev.flinkpool.e2e.Patience.letPass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.demo.CountingTask;
import dev.flinkpool.demo.EndingSource;
import dev.flinkpool.e2e.sandbox.Crossing.Action;
import dev.flinkpool.e2e.sandbox.Crossing.Leaver;
import dev.flinkpool.e2e.sandbox.Crossing.Setup;
import dev.flinkpool.plan.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** A cluster under HA that plays {@link Crossing}s, and holds each to stock Flink's outcome. */
final class CrossedCluster {
    private static final String RESTORE_PATH = "execution.state-recovery.path";

    private static final String PARALLELISM = "parallelism.default";

    final Setup setup;

    private final Submission submission;
    private final FlinkCluster cluster;
    private Job job;
    private int parallelism = 2;
    private boolean ended;

    CrossedCluster(String name, Setup setup, String version) {
        this.setup = setup;
        submission =
                (setup.session() ? Submission.session(name) : Submission.application(name))
                        .flink(version)
                        .workload("replicaset")
                        .jar(Submission.Jar.FROM_CONFIG_MAP)
                        .highlyAvailableAsShipped()
                        // Longer than the kubelet takes to report a crash.
                        .restartingAfter(Duration.ofSeconds(3), Integer.MAX_VALUE)
                        .set("web.exception-history-size", 1000)
                        .set("resourcemanager.taskmanager-timeout", "3s");
        if (setup.adaptive()) {
            submission.scalingAtOnce();
        }
        cluster = Sandbox.shared().submit(submission);
        job =
                setup.session()
                        ? cluster.startJob("job", Map.of(PARALLELISM, "2"))
                        : cluster.awaitJobId();
        job.startFault(CountingTask.ONE_CONSUMER_FILE);
        awaitSteadyJob();
    }

    boolean hasEnded() {
        return ended;
    }

    void play(Crossing crossing) {
        job.checkpoint();
        int attemptsBefore = job.attemptsUsed();
        int endingsBefore = job.endings().size();
        List<String> taskManagers = job.taskManagers();
        Runnable crash = cluster.killer(taskManagers.get(1));
        Episode episode = new Episode(cluster, job);
        String leaver = reach(crossing, episode, taskManagers.get(0));

        String savepoint = act(crossing, episode, crash);

        Action action = crossing.action();
        if (action.ending != null) {
            awaitEnd(action.ending, endingsBefore, leaver);
            if (savepoint == null) {
                discard();
            } else {
                resumeFrom(savepoint);
            }
            return;
        }
        await(leaver + " to go").until(() -> cluster.pod(leaver) == null);
        awaitSteadyJob();
        boolean sameLeader = crossing.leaver() == Leaver.TASK_MANAGER && action != Action.UPGRADE;
        assertThat(job.attemptsUsed() - (sameLeader ? attemptsBefore : 0))
                .as("attempts used, by %s", job.exceptionHistory())
                .isLessThanOrEqualTo(action.attempts);
        assertThat(job.endings()).hasSize(endingsBefore);
    }

    /** Cancels the job, if it still runs, and sees that nothing is left. */
    void end() {
        if (!ended) {
            int endingsBefore = job.endings().size();
            job.cancel();
            awaitEnd("CANCELED", endingsBefore, null);
            discard();
        }
    }

    /**
     * Evicts the leaver, and returns its name when the move is in that phase. The last three are
     * prolonged.
     */
    private String reach(Crossing crossing, Episode episode, String taskManager) {
        switch (crossing.phase()) {
            case CHECKPOINTING -> job.startFault(CountingTask.STALL_CHECKPOINTS_FILE);
            case CUTTING_OVER -> job.startFault(CountingTask.SLOW_CLOSE_FILE, 3);
            case RESUMING -> job.startFault(CountingTask.HOLD_OPEN_FILE);
            default -> cluster.delayJobManagers(2);
        }
        String leaver =
                crossing.leaver() == Leaver.TASK_MANAGER
                        ? taskManager
                        : cluster.jobManagerPod().getMetadata().getName();
        cluster.evict(leaver);
        await("the phase " + crossing.phase())
                .pollInterval(Duration.ofMillis(100))
                .until(
                        () ->
                                episode.newLogLines()
                                        .anyMatch(line -> line.contains(crossing.phase().sign)));
        return leaver;
    }

    private void letTheMoveGoOn() {
        letPass(Duration.ofMillis(500));
        cluster.delayJobManagers(0);
        Stream.of(
                        CountingTask.STALL_CHECKPOINTS_FILE,
                        CountingTask.SLOW_CLOSE_FILE,
                        CountingTask.HOLD_OPEN_FILE)
                .forEach(job::endFault);
    }

    /** Returns the location of the savepoint, if the action takes one. */
    private String act(Crossing crossing, Episode episode, Runnable crash) {
        switch (crossing.action()) {
            case SAVEPOINT -> {
                return savepoint(crossing, episode, Job::requestSavepoint);
            }
            case STOP -> {
                return savepoint(crossing, episode, at -> at.requestStop(false));
            }
            case STOP_WITH_DRAIN -> {
                return savepoint(crossing, episode, at -> at.requestStop(true));
            }
            case CANCEL -> insist("a cancel", Job::cancel);
            case RESCALE -> {
                parallelism = parallelism == 2 ? 3 : 2;
                insist("a rescale", at -> at.rescale(parallelism));
            }
            case END_OF_INPUT -> job.startFault(EndingSource.END_FILE);
            case FAILURE_FOR_GOOD -> job.startFault(CountingTask.FAIL_FILE);
            case TASK_FAILURE -> job.startFault(CountingTask.THROW_ONCE_FILE);
            case CRASH -> crash.run();
            default -> OperatorUpgrade.shutDown(cluster);
        }
        letTheMoveGoOn();
        await("the task to throw").until(() -> !job.hasFault(CountingTask.THROW_ONCE_FILE));
        if (crossing.action() == Action.UPGRADE) {
            await("all but the HA data to go")
                    .untilAsserted(
                            () ->
                                    assertThat(cluster.objects())
                                            .allMatch(object -> object.endsWith("-config-map")));
            submission.deploy(Sandbox.shared(), cluster);
        }
        return null;
    }

    /** As under stock Flink, no JobManager answers while the leader changes. */
    private void insist(String what, Consumer<Job> request) {
        await(what)
                .until(
                        () -> {
                            request.accept(job.atOldestJobManager());
                            return true;
                        });
    }

    /** Only a request that comes after the JobManager's cutover may fail, as in any failover. */
    private String savepoint(Crossing crossing, Episode episode, Function<Job, String> request) {
        Instant askedAt = null;
        try {
            Job leaders = job.atOldestJobManager();
            String id = request.apply(leaders);
            askedAt = Instant.now();
            letTheMoveGoOn();
            return leaders.awaitSavepoint(id);
        } catch (RuntimeException | AssertionError failure) {
            Instant late = Objects.requireNonNullElseGet(askedAt, Instant::now);
            if (crossing.leaver() == Leaver.TASK_MANAGER
                    || episode.reports(Reason.HANDOVER_CUT_OVER).stream()
                            .noneMatch(line -> Job.timeOf(line).isBefore(late))) {
                throw failure;
            }
        }
        letTheMoveGoOn();
        await("one JobManager").until(() -> cluster.jobManagerPods().size() == 1);
        job.awaitProgress();
        return job.awaitSavepoint(request.apply(job));
    }

    private void awaitEnd(String ending, int endingsBefore, String leaver) {
        await("the job's end").until(() -> job.endings().size() > endingsBefore);
        Instant end = Instant.now();
        if (setup.session()) {
            await("the leaver to go").until(() -> leaver == null || cluster.pod(leaver) == null);
            cluster.awaitTaskManagers(0);
            assertThat(cluster.rest().get("jobs").findValuesAsText("status"))
                    .isSubsetOf("FINISHED", "CANCELED", "FAILED");
            await("the job's HA data to go")
                    .untilAsserted(
                            () ->
                                    assertThat(cluster.objects())
                                            .noneMatch(
                                                    object ->
                                                            object.matches(
                                                                    ".*-[0-9a-f]{32}-config-map")));
        } else {
            cluster.awaitNothingLeft();
        }
        assertThat(job.endings().stream().skip(endingsBefore)).containsExactly(ending);
        assertThat(job.journal().since(end)).as("records after the job's end").isEmpty();
        job.journal().assertExactlyOnce();
    }

    private void resumeFrom(String savepoint) {
        Instant stopped = Instant.now();
        parallelism = 2;
        if (setup.session()) {
            job = cluster.startJob("job", Map.of(PARALLELISM, "2", RESTORE_PATH, savepoint));
        } else {
            submission.set(RESTORE_PATH, savepoint).deploy(Sandbox.shared(), cluster);
        }
        job.awaitProgress();
        job.journal().assertGoesOnAt(stopped);
        awaitSteadyJob();
    }

    private void awaitSteadyJob() {
        await(parallelism + " TaskManagers at work")
                .until(() -> job.taskManagers().size() == parallelism && job.isRunning());
        job.awaitProgress();
        cluster.awaitTaskManagers(parallelism);
    }

    private void discard() {
        ended = true;
        Sandbox.shared().discard(cluster);
    }
}

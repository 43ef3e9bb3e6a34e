package dev.flinkpool.internals;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.engine.Observer;
import dev.flinkpool.jobs.JobMasterCalls;
import dev.flinkpool.jobs.JobMoves;
import dev.flinkpool.jobs.Jobs;
import dev.flinkpool.jobs.MoveContext;
import dev.flinkpool.jobs.PlannedRestarts;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Standing;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.executiongraph.ArchivedExecutionGraph;
import org.apache.flink.runtime.scheduler.ExecutionGraphInfo;
import org.apache.flink.util.ExceptionUtils;

/** The driver's real job half, for a {@link MiniJob}, with no engine. */
final class MiniDriver implements AutoCloseable, Observer {
    private static final String JOB = "job";

    final Map<PodId, Standing> standings = new ConcurrentHashMap<>();
    private final List<Notice> notices = new CopyOnWriteArrayList<>();
    private final ScheduledExecutorService thread =
            new ScheduledThreadPoolExecutor(1, new ThreadPoolExecutor.DiscardPolicy());
    private final Jobs jobs;
    private final JobMoves moves;

    MiniDriver(MiniJob job, Map<String, String> settings) {
        Configuration config = Configuration.fromMap(settings);
        jobs = new Jobs(config, thread, thread, this, Clock.systemUTC());
        MoveContext context =
                new MoveContext(
                        job.rpc,
                        job.cluster(),
                        PoolSettings.parse(config),
                        this,
                        thread,
                        ForkJoinPool.commonPool(),
                        Clock.systemUTC());
        context.layOutBy(() -> standings, config);
        moves = new JobMoves(context, jobs, new PlannedRestarts(this, thread, true));
        JobMasterCalls calls =
                JobMasterCalls.of(
                                () -> CompletableFuture.supplyAsync(job::status),
                                () ->
                                        CompletableFuture.supplyAsync(
                                                () ->
                                                        new ExecutionGraphInfo(
                                                                (ArchivedExecutionGraph)
                                                                        job.graph())),
                                () ->
                                        CompletableFuture.supplyAsync(
                                                () -> job.graph().getCheckpointStatsSnapshot()),
                                job::checkpointAsTheUser)
                        .through(job.control, true);
        thread.execute(() -> jobs.registered(JOB, () -> CompletableFuture.completedFuture(calls)));
        job.result().thenRunAsync(() -> jobs.removed(JOB), thread);
        job.control.rescaling().orElseThrow().renew(PoolSettings.parse(config).handoverTimeout());
    }

    MiniDriver start() {
        thread.scheduleWithFixedDelay(
                () -> guard("make a pass", () -> moves.want(List.of())),
                0,
                20,
                TimeUnit.MILLISECONDS);
        return this;
    }

    List<String> said(Reason reason) {
        return notices.stream()
                .filter(notice -> notice.reason() == reason)
                .map(Notice::text)
                .toList();
    }

    @Override
    public void notice(Notice notice) {
        notices.add(notice);
    }

    @Override
    public void fault(String purpose, Throwable cause) {
        notice(
                Notice.of(
                        Reason.DRIVER_FAULT,
                        purpose + ": " + ExceptionUtils.stringifyException(cause)));
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    @Override
    public String toString() {
        return notices.stream().map(Notice::text).collect(Collectors.joining("\n"));
    }
}

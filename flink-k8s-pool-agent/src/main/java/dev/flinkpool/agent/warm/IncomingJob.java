package dev.flinkpool.agent.warm;

import java.io.File;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.kubernetes.pool.ExpectedJob;
import org.apache.flink.kubernetes.pool.JobOutline;
import org.apache.flink.kubernetes.pool.LoadedClasses;
import org.apache.flink.kubernetes.pool.StandbyProgress;
import org.apache.flink.runtime.execution.librarycache.LibraryCacheManager.ClassLoaderHandle;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.util.concurrent.FutureUtils;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A job that this standby gets ready for. */
final class IncomingJob {
    private static final Logger LOG = LoggerFactory.getLogger(IncomingJob.class);
    private static final long ANSWER_MILLIS = 500;
    private static final Duration CONNECT_TIME = Duration.ofSeconds(10);
    private static final Duration SETTLING_TIME = Duration.ofSeconds(2);
    private static final long CONNECT_POLL_MILLIS = 20;

    final JobOutline job;
    final FileCache cache;
    private final Executor thread;
    private final CompletableFuture<ClassLoader> loader;
    private CompletableFuture<?> steps;
    private @Nullable CompletableFuture<?> warmUp;

    IncomingJob(
            ExpectedJob expected,
            FileCache cache,
            TaskExecutorAccess taskManager,
            File scratch,
            Executor thread) {
        this.job = expected.job;
        this.cache = cache;
        this.thread = thread;
        this.loader = FutureUtils.supplyAsync(() -> load(expected, taskManager, scratch), thread);
        this.steps = loader;
    }

    void compile(GeneratedCode compiler, Map<String, String> namesBySource) {
        steps =
                steps.thenRunAsync(
                        ThrowingRunnable.unchecked(
                                () -> compiler.compile(job.id, loader.join(), namesBySource)),
                        thread);
    }

    /** The first call ends the list of what is to be warmed up. */
    CompletableFuture<StandbyProgress> progress() {
        if (warmUp == null) {
            warmUp =
                    steps.thenRunAsync(ThrowingRunnable.unchecked(this::settle), thread)
                            .exceptionally(this::startCold);
        }
        CompletableFuture<?> warm = warmUp;
        return CompletableFuture.allOf(warm, cache.settled())
                .completeOnTimeout(null, ANSWER_MILLIS, TimeUnit.MILLISECONDS)
                .thenApply(settled -> cache.progress(warm.isDone()));
    }

    private static ClassLoader load(
            ExpectedJob expected, TaskExecutorAccess taskManager, File scratch) throws Exception {
        JobOutline job = expected.job;
        if (job.usesRocksDb()) {
            loadRocksDb(scratch);
        }
        ClassLoader loader =
                awaitJars(job, taskManager)
                        .getOrResolveClassLoader(job.jars, job.classPath)
                        .asClassLoader();
        LOG.info(
                "Loaded {} classes for job {}.",
                LoadedClasses.load(expected.classes, loader),
                job.id);
        return loader;
    }

    private void settle() throws InterruptedException {
        if (!QuietJvm.await(SETTLING_TIME)) {
            LOG.debug("The JVM is still busy after {}.", SETTLING_TIME);
        }
        LOG.info("The JVM is warm for job {}.", job.id);
    }

    private @Nullable Void startCold(Throwable failure) {
        LOG.warn("The warm-up for job {} has failed. Its tasks start as usual.", job.id, failure);
        return null;
    }

    private static void loadRocksDb(File scratch) throws ReflectiveOperationException {
        String backend =
                EnvironmentInformation.getVersion().startsWith("1.")
                        ? "org.apache.flink.contrib.streaming.state.EmbeddedRocksDBStateBackend"
                        : "org.apache.flink.state.rocksdb.EmbeddedRocksDBStateBackend";
        Method load =
                Class.forName(backend).getDeclaredMethod("ensureRocksDBIsLoaded", String.class);
        load.setAccessible(true);
        load.invoke(null, scratch.getAbsolutePath());
    }

    private static ClassLoaderHandle awaitJars(JobOutline job, TaskExecutorAccess taskManager)
            throws InterruptedException, TimeoutException {
        for (Deadline due = Deadline.fromNow(CONNECT_TIME); due.hasTimeLeft(); ) {
            Optional<ClassLoaderHandle> jars = taskManager.jarsOf(job.id).join();
            if (jars.isPresent()) {
                return jars.get();
            }
            Thread.sleep(CONNECT_POLL_MILLIS);
        }
        throw new TimeoutException("The job's master has not accepted this TaskManager.");
    }
}

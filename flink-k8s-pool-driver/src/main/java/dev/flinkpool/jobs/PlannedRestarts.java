package dev.flinkpool.jobs;

import dev.flinkpool.compat.LinkCheck;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.engine.Observer;
import dev.flinkpool.internals.FlinkInternals;
import dev.flinkpool.internals.JobControl;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Successor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.rpc.RpcService;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps moves out of the jobs' restart strategies, if this Flink allows. Otherwise it warns once,
 * and Flink takes each move for a failure. It lives on the main thread.
 */
public final class PlannedRestarts {
    /**
     * How long an adaptive job stands still for the leaver's slots before it takes what it has. A
     * TaskManager with a volume starts only once the leaver is gone.
     */
    private static final Map<Successor.Kind, Duration> SLOT_PATIENCE =
            Map.of(
                    Successor.Kind.STANDBY,
                    Duration.ofSeconds(10),
                    Successor.Kind.SAME_VOLUME,
                    Duration.ofMinutes(2));

    private static final Logger LOG = LoggerFactory.getLogger(PlannedRestarts.class);

    private final boolean wanted;
    private final Observer observer;
    private final Executor mainThread;
    private final Map<String, List<Runnable>> tellAtItsEnd = new HashMap<>();
    private @Nullable FlinkInternals internals;
    private boolean warned;

    /**
     * @param wanted if false, the jobs are only watched, so that moves yield to them
     */
    public PlannedRestarts(Observer observer, Executor mainThread, boolean wanted) {
        this.wanted = wanted;
        this.observer = observer;
        this.mainThread = mainThread;
    }

    public void turnOn(RpcService rpc, PoolSettings settings) {
        try {
            Set<String> faults = LinkCheck.faultsOfInternals();
            if (faults.isEmpty()) {
                internals = new FlinkInternals(rpc);
            } else {
                warn(faults.iterator().next());
            }
        } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
            warn(e.toString());
        }
        if (internals != null && wanted && settings.warmState()) {
            allow(
                    internals::allowWarmMoves,
                    "Standbys will download their state after the cutover");
            if (settings.warmRescale()) {
                allow(internals::allowWarmRescales, "It will rescale its jobs by itself");
            }
        }
    }

    private void allow(ThrowingRunnable<ReflectiveOperationException> feature, String otherwise) {
        try {
            feature.run();
        } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
            String text =
                    String.format(
                            "Flink %s is not as expected inside (%s). %s.",
                            EnvironmentInformation.getVersion(), e, otherwise);
            observer.notice(Notice.of(Reason.NO_WARM_STATE, text));
        }
    }

    /** Empty if this job's moves cannot be planned. It never fails. */
    public CompletableFuture<Optional<JobControl>> controlOf(String masterAddress) {
        if (internals == null) {
            return CompletableFuture.completedFuture(Optional.empty());
        }
        return internals
                .jobAt(masterAddress)
                .handleAsync(
                        (control, failure) -> {
                            if (failure != null) {
                                warn(ExceptionUtils.stripCompletionException(failure).toString());
                            }
                            return Optional.ofNullable(control);
                        },
                        mainThread);
    }

    /** Call before anyone hears that the leaver goes. */
    void vacate(String job, JobControl control, ResourceID leaver, Successor.Kind successor) {
        CompletableFuture<?> unused =
                control.vacate(
                                leaver,
                                SLOT_PATIENCE.getOrDefault(successor, Duration.ZERO),
                                mainThread)
                        .whenCompleteAsync(
                                (began, failure) -> {
                                    if (failure != null) {
                                        observer.fault("plan a job's restart", failure);
                                    } else if (began) {
                                        announce(job, leaver);
                                    }
                                },
                                mainThread);
    }

    /** The job may be waiting for its tasks there to close. */
    void tellAtItsEnd(ResourceID taskManager, JobControl job) {
        tellAtItsEnd
                .computeIfAbsent(taskManager.getMetadata(), podUid -> new ArrayList<>())
                .add(() -> job.processHasEnded(taskManager));
    }

    /**
     * @param hasEnded takes a pod's UID
     */
    void afterPass(Predicate<String> hasEnded) {
        for (String podUid : List.copyOf(tellAtItsEnd.keySet())) {
            if (hasEnded.test(podUid)) {
                Objects.requireNonNull(tellAtItsEnd.remove(podUid)).forEach(Runnable::run);
            }
        }
    }

    private void announce(String job, ResourceID leaver) {
        String text =
                String.format(
                        "Job %s restarts without %s. That uses no attempt and waits no back-off.",
                        job, leaver);
        observer.notice(Notice.of(Reason.PLANNED_RESTART, text));
    }

    private void warn(String what) {
        if (!wanted) {
            LOG.warn(
                    "Flink is not as expected inside ({}), so a move cannot yield to a savepoint or a stop.",
                    what);
        } else if (!warned) {
            warned = true;
            String text =
                    String.format(
                            "Flink %s is not as expected inside (%s). A move will count against its job's"
                                    + " restart strategy, so the eviction policy auto protects jobs with limited attempts."
                                    + " Nor can it yield to a savepoint or a stop.",
                            EnvironmentInformation.getVersion(), what);
            observer.notice(Notice.of(Reason.NO_PLANNED_RESTARTS, text));
        }
    }
}

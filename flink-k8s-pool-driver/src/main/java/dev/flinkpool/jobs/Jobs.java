package dev.flinkpool.jobs;

import dev.flinkpool.engine.Observer;
import dev.flinkpool.internals.JobControl;
import dev.flinkpool.plan.Backoff;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.Recovery;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.jspecify.annotations.Nullable;

/** The jobs whose masters have registered, and those that failed lately. For the main thread. */
public final class Jobs {
    private static final Backoff RECONNECT =
            new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(30));

    /** A handover asks about its jobs in every pass. */
    private static final Duration MEMORY = Duration.ofMinutes(10);

    private final Configuration clusterConfig;
    private final Executor mainThread;
    private final Executor engineThread;
    private final Observer observer;
    private final Clock clock;
    private final Map<String, Master> masters = new HashMap<>();
    private final Map<String, Instant> failedAt = new HashMap<>();

    /** For masters that register later. */
    private final List<Map.Entry<ResourceID, Instant>> deaths = new ArrayList<>();

    /**
     * @param engineThread runs a task on the main thread, and then a pass
     */
    public Jobs(
            Configuration clusterConfig,
            Executor mainThread,
            Executor engineThread,
            Observer observer,
            Clock clock) {
        this.engineThread = engineThread;
        this.clusterConfig = clusterConfig;
        this.mainThread = mainThread;
        this.observer = observer;
        this.clock = clock;
    }

    /** Connects to the job's new master, and keeps trying for as long as anyone asks about it. */
    public void registered(String job, Supplier<CompletableFuture<JobMasterCalls>> connect) {
        Master master = new Master(connect);
        failedAt.remove(job);
        masters.put(job, master);
        master.connectIfDue();
    }

    public void failed(String job) {
        failedAt.values().removeIf(at -> at.plus(MEMORY).isBefore(clock.instant()));
        failedAt.put(job, clock.instant());
    }

    /**
     * After a change of leader, or as a standby, it may have given slots to a job. Flink tells no
     * job of its end, so each restart would go there until its heartbeats time out, and use an
     * attempt.
     */
    void diedUnregistered(ResourceID taskManager) {
        deaths.removeIf(death -> death.getValue().plus(MEMORY).isBefore(clock.instant()));
        deaths.add(Map.entry(taskManager, clock.instant()));
        ids().forEach(job -> control(job).ifPresent(control -> control.disconnect(taskManager)));
    }

    public void removed(String job) {
        masters.remove(job);
    }

    public Set<String> ids() {
        return Set.copyOf(masters.keySet());
    }

    /** Flink's state of each job, by id. */
    public Map<String, String> statuses() {
        return ids().stream()
                .collect(
                        Collectors.toMap(
                                job -> job,
                                job ->
                                        Optional.ofNullable(watchOf(job))
                                                .map(JobWatch::status)
                                                .orElse("UNKNOWN")));
    }

    JobState state(String job) {
        JobWatch watch = watchOf(job);
        return watch == null ? JobState.UNKNOWN : watch.state();
    }

    CompletableFuture<?> checkpoint(String job) {
        JobWatch watch = watchOf(job);
        return watch == null
                ? CompletableFuture.failedFuture(
                        new IllegalStateException("its master is not connected"))
                : watch.checkpoint();
    }

    /** The bytes that one of the job's TaskManagers would have to fetch. */
    long stateShare(String job) {
        JobWatch watch = watchOf(job);
        return watch == null ? 0 : watch.stateShare();
    }

    public Optional<JobControl> control(String job) {
        return Optional.ofNullable(watchOf(job)).flatMap(JobWatch::control);
    }

    Optional<ActivityWatch> activityOf(String job) {
        return Optional.ofNullable(masters.get(job)).map(master -> master.activity);
    }

    public void forgiveFailures(Runnable onFailure) {
        ids().forEach(job -> activityOf(job).ifPresent(watch -> watch.forgiveFailures(onFailure)));
    }

    Recovery recovery(String job, Set<String> gone, Instant since) {
        if (!masters.containsKey(job)) {
            return failedAt.containsKey(job) ? Recovery.FAILED : Recovery.ENDED;
        }
        JobWatch watch = watchOf(job);
        return watch == null ? Recovery.PENDING : watch.recovery(gone, since);
    }

    private @Nullable JobWatch watchOf(String job) {
        Master master = masters.get(job);
        if (master == null) {
            return null;
        }
        master.connectIfDue();
        return master.watch;
    }

    private final class Master {
        private final Supplier<CompletableFuture<JobMasterCalls>> connect;
        private @Nullable JobWatch watch;
        private @Nullable ActivityWatch activity;
        private Instant nextTry = Instant.MIN;
        private int failures;

        Master(Supplier<CompletableFuture<JobMasterCalls>> connect) {
            this.connect = connect;
        }

        void connectIfDue() {
            if (!clock.instant().isBefore(nextTry)) {
                nextTry = Instant.MAX;
                CompletableFuture<?> unused =
                        connect.get()
                                .thenAcceptAsync(this::connected, mainThread)
                                .whenCompleteAsync(this::tried, mainThread);
            }
        }

        private void connected(JobMasterCalls calls) {
            calls.control()
                    .ifPresent(
                            control -> deaths.forEach(death -> control.disconnect(death.getKey())));
            activity =
                    calls.activity()
                            .map(job -> new ActivityWatch(job, engineThread, observer, clock))
                            .orElse(null);
            watch =
                    new JobWatch(
                            calls,
                            clusterConfig,
                            mainThread,
                            clock,
                            failure -> observer.fault("read a job's state", failure));
        }

        private void tried(@Nullable Void done, @Nullable Throwable failure) {
            if (failure != null) {
                observer.fault("connect to a job's master", failure);
                nextTry = clock.instant().plus(RECONNECT.pause(++failures, clock.millis()));
            }
        }
    }
}

package dev.flinkpool.warm;

import dev.flinkpool.internals.WarmControl;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Readiness;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.util.concurrent.FutureUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All standbys that are being prepared. Work goes on for as long as the engine asks about it. */
public final class WarmMoves {
    private static final Logger LOG = LoggerFactory.getLogger(WarmMoves.class);

    /**
     * A job's master that is busy must not keep the JobManager, whose last checkpoint grows old.
     */
    private static final long PLACES_MILLIS = 500;

    private final Workshop shop;
    private final Function<String, Optional<WarmControl>> controls;
    private final Map<String, Standby> standbysByPodUid = new HashMap<>();
    private final Map<String, MovingJob> jobs = new HashMap<>();
    private final List<ResourceID> justCutOver = new ArrayList<>();

    /**
     * @param controls by job id; empty for a job whose standbys cannot be prepared
     */
    public WarmMoves(Workshop shop, Function<String, Optional<WarmControl>> controls) {
        this.shop = shop;
        this.controls = controls;
    }

    /** A TaskManager has called to register, and has to wait. */
    public void booted(ResourceID id, String address) {
        standbysByPodUid.putIfAbsent(id.getMetadata(), new Standby(id, address));
    }

    /** For any thread. A TaskManager gets them only when it registers. */
    public void useTokens(byte[] delegationTokens) {
        shop.tokens = delegationTokens;
    }

    /** Whether a standby could not fetch this much in the time that a leaver is held. */
    public boolean takesTooLong(long stateBytes) {
        return shop.settings.warmState()
                && shop.rate
                                .timeFor(stateBytes, shop.now())
                                .compareTo(shop.settings.handoverTimeout())
                        > 0;
    }

    public Readiness prepare(ResourceID leaver, PodView pod, Map<String, JobState> leaversJobs) {
        Standby standby = standbysByPodUid.get(pod.uid());
        Readiness all = Readiness.ALWAYS;
        for (Map.Entry<String, JobState> job : leaversJobs.entrySet()) {
            Optional<WarmControl> control = controls.apply(job.getKey());
            if (standby != null && control.isPresent() && job.getValue() != JobState.BATCH) {
                all = all.and(jobOf(job.getKey(), control.get()).prepare(leaver, standby));
            }
        }
        return all;
    }

    /** Has these jobs' TaskManagers keep their next checkpoints, for as long as each pass asks. */
    public Readiness keepStateAtHand(Set<String> ids) {
        Readiness all = Readiness.ALWAYS;
        for (String id : ids) {
            all =
                    controls.apply(id)
                            .map(control -> jobOf(id, control).keepStateAtHand())
                            .orElse(all)
                            .and(all);
        }
        return all;
    }

    public boolean isAnyTakingSlots() {
        return standbysByPodUid.values().stream().anyMatch(standby -> standby.takeovers > 0);
    }

    /**
     * One task for each slot of the moving jobs. It never fails, and leaves out a job that is slow
     * to tell.
     */
    public CompletableFuture<Map<AllocationID, String>> places() {
        Map<AllocationID, String> all = new ConcurrentHashMap<>();
        List<CompletableFuture<?>> answers = new ArrayList<>();
        jobs.forEach(
                (id, job) ->
                        answers.add(
                                job.control
                                        .places()
                                        .orTimeout(PLACES_MILLIS, TimeUnit.MILLISECONDS)
                                        .thenAccept(all::putAll)
                                        .exceptionally(
                                                failure -> {
                                                    LOG.warn(
                                                            "The next leader cannot be told where the tasks of job {} ran, so they may download their state.",
                                                            id,
                                                            failure);
                                                    return null;
                                                })));
        return FutureUtils.waitForAll(answers).thenApply(done -> all);
    }

    /** It never fails, and completes on the main thread. */
    public CompletableFuture<?> beforeCheckpoint(String job) {
        MovingJob moving = jobs.get(job);
        return moving == null ? CompletableFuture.completedFuture(true) : moving.beforeCheckpoint();
    }

    /** Call when a checkpoint has completed. It never fails, and completes on the main thread. */
    public CompletableFuture<?> catchUp(String job) {
        MovingJob moving = jobs.get(job);
        return moving == null ? CompletableFuture.completedFuture(true) : moving.catchUp();
    }

    public void cutOver(ResourceID leaver) {
        justCutOver.add(leaver);
    }

    /** The job's tasks may still need what was prepared for them. */
    public void restarting(String job) {
        Optional.ofNullable(jobs.get(job)).ifPresent(MovingJob::restarting);
    }

    /** Its registration must wait for that, since it reports its slots only then. */
    public boolean isTakingSlots(String podUid) {
        Standby standby = standbysByPodUid.get(podUid);
        return standby != null && standby.takeovers > 0;
    }

    /** Whether it may run tasks although it has not registered. */
    public boolean mayHaveTasks(String podUid) {
        Standby standby = standbysByPodUid.get(podUid);
        return standby != null && standby.mayHaveTasks;
    }

    /**
     * Starts the takeovers of this pass's cutovers, and ends what is no longer wanted.
     *
     * @param isGranted whether Flink has been given it. No other may get tasks, since the engine is
     *     free to delete it
     * @param isUnregistered false once it has registered or is gone
     */
    public void afterPass(Predicate<ResourceID> isGranted, Predicate<ResourceID> isUnregistered) {
        List<ResourceID> leavers = List.copyOf(justCutOver);
        justCutOver.clear();
        for (MovingJob job : jobs.values()) {
            leavers.forEach(leaver -> job.cutOver(leaver, isGranted));
        }
        jobs.values().removeIf(MovingJob::tidy);
        standbysByPodUid.values().removeIf(standby -> !isUnregistered.test(standby.id));
    }

    private MovingJob jobOf(String id, WarmControl control) {
        MovingJob known = jobs.get(id);
        if (known == null || !known.control.equals(control)) {
            Optional.ofNullable(known).ifPresent(MovingJob::end);
            known = new MovingJob(shop, control);
            jobs.put(id, known);
        }
        return known;
    }
}

package dev.flinkpool.jobs;

import static java.util.stream.Collectors.toSet;

import dev.flinkpool.engine.JobsPort;
import dev.flinkpool.internals.JobControl;
import dev.flinkpool.internals.PodIds;
import dev.flinkpool.internals.WarmControl;
import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.JobMove;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.MoveStatus;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Readiness;
import dev.flinkpool.plan.Recovery;
import dev.flinkpool.plan.Successor;
import java.time.Duration;
import java.time.Instant;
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
import java.util.stream.Collectors;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.util.concurrent.FutureUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries out the moves that the engine wants, and the rescales that Flink decides on. It lives on
 * the main thread.
 */
public final class JobMoves implements JobsPort {
    private static final Logger LOG = LoggerFactory.getLogger(JobMoves.class);

    /**
     * A job's master that is busy must not keep the JobManager, whose last checkpoint grows old.
     */
    private static final long PLACES_MILLIS = 500;

    private final MoveContext context;
    private final Jobs jobs;
    private final PlannedRestarts restarts;
    private final RestoreReports restores;
    private final Map<String, MovingJob> moving = new HashMap<>();

    /** When Flink last decided to rescale each job. */
    private final Map<String, Instant> rescales = new HashMap<>();

    public JobMoves(MoveContext context, Jobs jobs, PlannedRestarts restarts) {
        this.context = context;
        this.jobs = jobs;
        this.restarts = restarts;
        this.restores = new RestoreReports(context, jobs);
    }

    public Map<String, String> statuses() {
        return jobs.statuses();
    }

    public JobState stateOf(String job) {
        JobState state = jobs.state(job);
        return state == JobState.MOVABLE && context.takesTooLongToFetch(jobs.stateShare(job))
                ? JobState.LARGE_STATE
                : state;
    }

    @Override
    public Map<String, JobState> jobs() {
        return jobs.ids().stream().collect(Collectors.toMap(job -> job, this::stateOf));
    }

    @Override
    public void want(List<JobMove> moves) {
        Map<String, List<JobMove>> byJob =
                moves.stream()
                        .filter(move -> move.cutAt() != null || controlToPrepare(move).isPresent())
                        .collect(Collectors.groupingBy(JobMove::job));
        Set<String> running = jobs.ids();
        rescales.keySet().retainAll(running);
        Map.copyOf(moving)
                .forEach(
                        (job, one) -> {
                            if (one.isRescaling()
                                    && !jobs.control(job)
                                            .flatMap(JobControl::warm)
                                            .equals(Optional.of(one.control))) {
                                // Its master has gone, or has registered again.
                                rescales.remove(job);
                                end(job);
                            } else if (!one.isRescaling() && !byJob.containsKey(job)) {
                                end(job);
                            }
                        });
        running.forEach(job -> jobs.control(job).ifPresent(control -> followRescale(job, control)));
        moves.forEach(
                move -> controlToPrepare(move).ifPresent(control -> begin(move.job(), control)));
        moving.forEach(
                (job, one) -> one.want(byJob.getOrDefault(job, List.of()), leaversOf(job, moves)));
        restores.askAboutTheOthers(moving::containsKey);
    }

    @Override
    public MoveStatus status(JobMove move) {
        Instant cutAt = move.cutAt();
        if (cutAt != null) {
            return MoveStatus.after(
                    jobs.recovery(
                            move.job(),
                            move.successors().keySet().stream().map(PodId::uid).collect(toSet()),
                            cutAt));
        }
        Map<PodId, Readiness> readiness = new HashMap<>();
        MovingJob job = moving.get(move.job());
        if (controlToPrepare(move).isPresent()) {
            move.successors()
                    .forEach(
                            (leaver, successor) -> {
                                if (isToPrepare(move.job(), successor)) {
                                    readiness.put(
                                            leaver,
                                            job == null
                                                    ? Readiness.UNASKED
                                                    : job.readiness(leaver, successor));
                                }
                            });
        }
        return MoveStatus.before(
                jobs.activityOf(move.job())
                        .map(ActivityWatch::activity)
                        .orElse(Activity.UNDISTURBED),
                readiness);
    }

    @Override
    public CompletableFuture<?> checkpoint(String job) {
        return checkpoint(job, () -> {});
    }

    /**
     * @param whenOver runs once it has completed or failed, before anything of it is fetched
     */
    CompletableFuture<?> checkpoint(String job, Runnable whenOver) {
        return ifMoving(job, MovingJob::beforeCheckpoint)
                .thenCompose(told -> jobs.checkpoint(job))
                .whenComplete((done, failure) -> whenOver.run())
                .thenCompose(done -> ifMoving(job, MovingJob::catchUp));
    }

    @Override
    public boolean reserve(String job) {
        return jobs.activityOf(job).map(ActivityWatch::reserve).orElse(true);
    }

    @Override
    public void cutOver(JobMove move) {
        move.successors()
                .forEach(
                        (leaver, successor) -> {
                            jobs.control(move.job())
                                    .ifPresent(
                                            control ->
                                                    restarts.vacate(
                                                            move.job(),
                                                            control,
                                                            PodIds.toFlink(leaver),
                                                            successor.kind()));
                            Optional.ofNullable(moving.get(move.job()))
                                    .ifPresent(job -> job.stopped(leaver));
                        });
    }

    /**
     * A transactional sink shows nothing until a checkpoint, and Flink's next may be an interval
     * away. Without a control, its failure would count against the job.
     */
    @Override
    public void resumed(String job) {
        restores.resumed(job);
        if (jobs.control(job).isPresent() && jobs.state(job).takesCheckpoints()) {
            CompletableFuture<?> unused =
                    jobs.checkpoint(job)
                            .exceptionally(
                                    failure -> {
                                        LOG.info(
                                                "Job {} took no checkpoint after its move: {}",
                                                job,
                                                MoveContext.causeOf(failure));
                                        return null;
                                    });
        }
    }

    /**
     * Flink is about to hear that a TaskManager of these jobs is gone. They may be waiting for
     * their tasks there to close.
     */
    public void lose(ResourceID taskManager, Set<String> itsJobs, boolean diedUnregistered) {
        moving.values().forEach(job -> job.hasLeft(PodIds.of(taskManager)));
        if (diedUnregistered) {
            jobs.diedUnregistered(taskManager);
        }
        itsJobs.forEach(
                job ->
                        jobs.control(job)
                                .ifPresent(control -> restarts.tellAtItsEnd(taskManager, control)));
    }

    public void noteEnds(Predicate<String> podHasEnded) {
        restarts.afterPass(podHasEnded);
    }

    /**
     * One task for each slot of the moving jobs. It never fails, and leaves out a job that is slow
     * to tell.
     */
    public CompletableFuture<Map<AllocationID, String>> places() {
        Map<AllocationID, String> all = new ConcurrentHashMap<>();
        List<CompletableFuture<?>> answers = new ArrayList<>();
        moving.forEach(
                (id, job) ->
                        answers.add(
                                job.places()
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

    Duration timeToTransferStateOf(String job) {
        return context.rate.timeFor(jobs.stateShare(job), context.now());
    }

    Recovery recoveryOf(String job, Instant since) {
        return jobs.recovery(job, Set.of(), since);
    }

    private static Set<PodId> leaversOf(String job, List<JobMove> moves) {
        return moves.stream()
                .filter(move -> move.job().equals(job) && move.cutAt() == null)
                .flatMap(move -> move.successors().keySet().stream())
                .collect(toSet());
    }

    private void followRescale(String job, JobControl control) {
        control.rescaling()
                .flatMap(rescaling -> rescaling.renew(context.settings.handoverTimeout()))
                .filter(since -> !since.equals(rescales.put(job, since)))
                .ifPresent(
                        since ->
                                begin(job, control.warm().orElseThrow())
                                        .rescale(new Rescale(context, this, job, control, since)));
    }

    /** Empty if nothing of the move can be prepared, or it is too late for that. */
    private Optional<WarmControl> controlToPrepare(JobMove move) {
        return move.cutAt() == null
                        && move.successors().values().stream()
                                .anyMatch(successor -> isToPrepare(move.job(), successor))
                ? jobs.control(move.job()).flatMap(JobControl::warm)
                : Optional.empty();
    }

    private boolean isToPrepare(String job, Successor successor) {
        return successor.kind() == Successor.Kind.NEXT_LEADER
                || (context.standbys.find(successor.standby()).isPresent()
                        && jobs.state(job) != JobState.BATCH);
    }

    /** A job that has a new master starts again. */
    private MovingJob begin(String job, WarmControl control) {
        MovingJob known = moving.get(job);
        if (known != null && !known.control.equals(control)) {
            end(job);
        }
        return moving.computeIfAbsent(job, first -> new MovingJob(context, control));
    }

    private void end(String job) {
        Optional.ofNullable(moving.remove(job))
                .ifPresent(one -> restores.moveEnded(job, one.end()));
    }

    private CompletableFuture<?> ifMoving(
            String job, Function<MovingJob, CompletableFuture<?>> step) {
        return moving.containsKey(job)
                ? step.apply(moving.get(job))
                : CompletableFuture.completedFuture(true);
    }
}

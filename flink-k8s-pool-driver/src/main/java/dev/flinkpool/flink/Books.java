package dev.flinkpool.flink;

import dev.flinkpool.flink.PlannedRestarts.Successor;
import dev.flinkpool.plan.Activity;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Readiness;
import dev.flinkpool.plan.Recovery;
import dev.flinkpool.plan.Usage;
import dev.flinkpool.warm.WarmMoves;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.flink.kubernetes.pool.Bequest;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;

/** The ResourceManager, as the engine reads and steers it. */
final class Books implements Supervisor {
    private final PoolDriver driver;
    private final Roster roster;
    private final Jobs jobs;
    private final WarmMoves warm;
    private final PlannedRestarts plannedRestarts;
    private final HeldCalls held;
    private final Term term;
    private List<String> declaredReturning = List.of();

    Books(
            PoolDriver driver,
            Roster roster,
            Jobs jobs,
            WarmMoves warm,
            PlannedRestarts plannedRestarts,
            HeldCalls held,
            Term term) {
        this.driver = driver;
        this.roster = roster;
        this.jobs = jobs;
        this.warm = warm;
        this.plannedRestarts = plannedRestarts;
        this.held = held;
        this.term = term;
    }

    @Override
    public Usage usage(PoolWorker worker) {
        return roster.registered(worker)
                .map(process -> process.usage(jobsOn(worker)))
                .orElseGet(
                        () ->
                                Usage.slotless(
                                        warm.mayHaveTasks(worker.podUid())
                                                ? Usage.Kind.UNSURE
                                                : Usage.Kind.STARTING));
    }

    private Map<String, JobState> jobsOn(PoolWorker worker) {
        Map<String, JobState> states = new HashMap<>();
        roster.jobsOn(worker).forEach(job -> states.computeIfAbsent(job, this::stateOf));
        return states;
    }

    private JobState stateOf(String job) {
        JobState state = jobs.state(job);
        return state == JobState.MOVABLE && warm.takesTooLong(jobs.stateShare(job))
                ? JobState.LARGE_STATE
                : state;
    }

    @Override
    public Readiness prepare(PoolWorker leaver, PodView standby) {
        return warm.prepare(leaver.getResourceID(), standby, jobsOn(leaver));
    }

    @Override
    public Map<String, JobState> jobs() {
        return jobs.ids().stream().collect(Collectors.toMap(job -> job, this::stateOf));
    }

    @Override
    public Activity activity(String jobId) {
        return jobs.activityOf(jobId).map(ActivityWatch::activity).orElse(Activity.UNDISTURBED);
    }

    @Override
    public boolean reserve(String jobId) {
        return jobs.activityOf(jobId).map(ActivityWatch::reserve).orElse(true);
    }

    @Override
    public boolean applicationHasEnded() {
        return term.applicationHasEnded();
    }

    @Override
    public void clusterDeleted() {
        term.clusterDeleted();
    }

    @Override
    public Readiness keepStateAtHand() {
        return warm.keepStateAtHand(jobs.ids());
    }

    @Override
    public Optional<Bequest> lead() {
        return term.begin();
    }

    @Override
    public boolean resign(Bequest bequest) {

        return term.resign(bequest);
    }

    @Override
    public void stepDown() {
        term.end();
    }

    @Override
    public CompletableFuture<?> checkpoint(String jobId) {
        return warm.beforeCheckpoint(jobId)
                .thenCompose(told -> jobs.checkpoint(jobId))
                .thenCompose(done -> warm.catchUp(jobId));
    }

    @Override
    public Recovery recovery(String jobId, Set<String> gone, Instant since) {
        warm.restarting(jobId);
        return jobs.recovery(jobId, gone, since);
    }

    /** Flink asks for a replacement at once if, and only if, its declaration counts the worker. */
    @Override
    public void terminate(PoolWorker worker, Ending how, Runnable tellFlink) {
        WorkerResourceSpec spec = roster.registered(worker).map(WorkerProcess::spec).orElse(null);
        if (how == Ending.HANDED_OVER || how == Ending.CUT_OVER) {
            vacate(worker, how == Ending.HANDED_OVER ? Successor.STANDBY : Successor.NOT_BOOTED);
            warm.cutOver(worker.getResourceID());
        }
        if (how == Ending.DIED && spec == null) {
            jobs.diedUnregistered(worker.getResourceID());
        }
        for (String job : roster.jobsOn(worker)) {
            jobs.control(job)
                    .ifPresent(
                            control ->
                                    plannedRestarts.tellAtItsEnd(worker.getResourceID(), control));
        }
        roster.declareAgain();
        if (how != Ending.IDLE || spec == null) {
            jobsOn(worker).keySet().forEach(held.requirements::hold);
            tellFlink.run();
        } else {
            roster.declareOneFewer(spec, tellFlink);
        }
        released(worker);
    }

    @Override
    public void stop(PoolWorker worker) {
        vacate(worker, Successor.SAME_VOLUME);
        roster.registered(worker).ifPresent(WorkerProcess::stop);
    }

    private void vacate(PoolWorker leaver, Successor successor) {
        ResourceID id = leaver.getResourceID();
        for (String job : jobsOn(leaver).keySet()) {
            jobs.control(job)
                    .ifPresent(control -> plannedRestarts.vacate(job, control, id, successor));
        }
    }

    @Override
    public void released(PoolWorker worker) {
        roster.remove(worker);
    }

    private boolean isUnregistered(ResourceID id) {
        return isGranted(id)
                ? roster.registered(Objects.requireNonNull(driver.workerNamed(id))).isEmpty()
                : driver.engine().holdsRegistration(id.getMetadata());
    }

    private boolean isGranted(ResourceID id) {
        PoolWorker worker = driver.workerNamed(id);
        return worker != null && roster.isLive(worker, id);
    }

    @Override
    public void afterPass() {
        driver.observers()
                .guard(
                        "prepare standbys",
                        () -> warm.afterPass(this::isGranted, this::isUnregistered));
        plannedRestarts.afterPass(driver.engine()::hasEnded);
        term.afterPass();
        held.passOnThoseDue();
        roster.keepJobsOffClosedWorkers();
        List<String> returning = driver.engine().returning();
        if (!returning.equals(declaredReturning)) {
            declaredReturning = returning;
            roster.declareAgain();
        }
    }
}

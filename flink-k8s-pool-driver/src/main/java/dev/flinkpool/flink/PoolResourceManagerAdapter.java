package dev.flinkpool.flink;

import dev.flinkpool.engine.JobsPort;
import dev.flinkpool.internals.PodIds;
import dev.flinkpool.jobs.BootedStandbys;
import dev.flinkpool.jobs.JobMoves;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Usage;
import dev.flinkpool.plan.WorkerEnd;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;

/** The ResourceManager, as the engine reads and steers it. */
final class PoolResourceManagerAdapter implements ResourceManagerAdapter {
    private final PoolDriver driver;
    private final RegisteredWorkers workers;
    private final JobMoves moves;
    private final BootedStandbys standbys;
    private final HeldRegistrations registrations;
    private final HeldRequirements requirements;
    private final LeaderSession session;
    private List<String> declaredReturning = List.of();
    private Instant nextOccupancy = Instant.MIN;

    PoolResourceManagerAdapter(
            PoolDriver driver,
            RegisteredWorkers workers,
            JobMoves moves,
            BootedStandbys standbys,
            HeldRegistrations registrations,
            HeldRequirements requirements,
            LeaderSession session) {
        this.driver = driver;
        this.workers = workers;
        this.moves = moves;
        this.standbys = standbys;
        this.registrations = registrations;
        this.requirements = requirements;
        this.session = session;
    }

    @Override
    public JobsPort jobsPort() {
        return moves;
    }

    @Override
    public Optional<LeaderSession> session() {
        return Optional.of(session);
    }

    @Override
    public Usage usage(PoolWorker worker) {
        return workers.registered(worker)
                .map(
                        process ->
                                process.usage(
                                        workers.jobsOn(worker).stream()
                                                .collect(
                                                        Collectors.toMap(
                                                                job -> job, moves::stateOf))))
                .orElseGet(
                        () ->
                                Usage.slotless(
                                        standbys.mayHaveTasks(worker.podUid())
                                                ? Usage.Kind.UNSURE
                                                : Usage.Kind.STARTING));
    }

    /** Flink asks for a replacement at once if, and only if, its declaration counts the worker. */
    @Override
    public void terminate(PoolWorker worker, WorkerEnd how, Runnable tellFlink) {
        WorkerResourceSpec spec = workers.registered(worker).map(WorkerProcess::spec).orElse(null);
        moves.lose(
                worker.getResourceID(),
                workers.jobsOn(worker),
                how == WorkerEnd.DIED && spec == null);
        workers.declareAgain();
        if (how != WorkerEnd.IDLE || spec == null) {
            workers.jobsOn(worker).forEach(requirements::hold);
            tellFlink.run();
        } else {
            workers.declareOneFewer(spec, tellFlink);
        }
        released(worker);
    }

    @Override
    public void stop(PoolWorker worker) {
        workers.registered(worker).ifPresent(WorkerProcess::stop);
    }

    @Override
    public void released(PoolWorker worker) {
        workers.remove(worker);
    }

    @Override
    public void afterPass() {
        standbys.keepOnly(this::isUnregistered);
        moves.noteEnds(driver.engine()::hasEnded);
        session.afterPass();
        registrations.letThrough();
        requirements.endOverdue();
        workers.keepJobsOffClosedWorkers();
        if (driver.clock().instant().isAfter(nextOccupancy)) {
            nextOccupancy = driver.clock().instant().plusSeconds(1);
            driver.observers()
                    .guard(
                            "count the jobs and slots",
                            () ->
                                    driver.observers()
                                            .occupancy(workers.occupancy(moves.statuses())));
        }
        List<String> returning = driver.engine().returning();
        if (!returning.equals(declaredReturning)) {
            declaredReturning = returning;
            workers.declareAgain();
        }
    }

    private boolean isUnregistered(PodId pod) {
        PoolWorker worker = driver.workerNamed(PodIds.toFlink(pod));
        return (worker != null && workers.isLive(worker, PodIds.toFlink(pod)))
                ? workers.registered(worker).isEmpty()
                : driver.engine().holdsRegistration(pod.uid());
    }
}

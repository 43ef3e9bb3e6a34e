package dev.flinkpool.engine;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.plan.LeaderExit;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Progress;
import dev.flinkpool.plan.Standing;
import dev.flinkpool.plan.Status;
import dev.flinkpool.plan.Usage;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.flink.kubernetes.pool.LeaderTransfer;
import org.jspecify.annotations.Nullable;

/**
 * Makes the cluster match Flink's demand. Inputs only record a fact and ask for a pass; a pass
 * works from state alone, so a lost or repeated event does no harm. One thread must make all calls,
 * and must run a pass at least every {@link #TICK}.
 */
public final class Engine {
    public static final Duration TICK = Duration.ofMillis(500);

    /** A gap between passes in which another leader could have come. Flink's lease is 15 s. */
    private static final Duration STALL = Duration.ofSeconds(10);

    private static final Duration STATUS_INTERVAL = Duration.ofSeconds(1);

    private final Context context;
    private final Leadership leadership;
    private final Placement placement;
    private final Lifecycle lifecycle;
    private final Handovers handovers;
    private final HandoverDriver handoverDriver;
    private final HandoverIntake intake;

    private final Demand demand;
    private final Scaling scaling;
    private final Marking marking;
    private final Map<String, Runnable> steps = new LinkedHashMap<>();
    private Instant lastPass;
    private Instant nextStatus = Instant.MIN;
    private @Nullable Status status;

    /**
     * @param wake asks for a pass soon; it must not run one itself
     */
    public Engine(
            EngineSettings settings,
            ClusterPort cluster,
            FlinkPort flink,
            JobsPort jobs,
            Observer observer,
            Clock clock,
            Runnable wake) {
        context = new Context(settings, cluster, flink, jobs, observer, clock, wake);
        leadership = new Leadership(context);
        placement = new Placement(context, settings.fixedHostPort());
        marking = new Marking(context, placement);
        demand = new Demand(context);
        scaling = new Scaling(context, settings.planners().scale(), settings.defaultSpec());
        handovers = new Handovers(context);
        Checkpoints checkpoints = new Checkpoints(context);
        lifecycle = new Lifecycle(context, placement, handovers);
        handoverDriver = new HandoverDriver(context, handovers, checkpoints, marking);
        Departures departures = new Departures(context);
        intake = new HandoverIntake(context, handovers, checkpoints, marking);

        steps.put("follow the pods", lifecycle::observe);
        // One step, since a handover may go on only by this pass's decisions.
        steps.put(
                "hand over",
                () -> {
                    if (!handovers.arePassedOn()) {
                        departures.update();
                        intake.update();
                        handoverDriver.advance();
                    }
                });
        steps.put("give up stuck claims", context.volumes::giveUpStuckClaims);
        steps.put("answer Flink's requests", demand::match);
        steps.put("prepare standbys", () -> jobs.want(handovers.moves()));
        steps.put("choose pools", placement::place);
        steps.put("scale the workloads", scaling::scale);
        steps.put("admit pods", marking::admit);
        steps.put("delete pods", lifecycle::deleteDoomed);
        steps.put("annotate pods", marking::mark);
        steps.put("weigh the JobManager's move", marking::weighLeader);
        steps.put("report the status", this::publishStatus);
        lastPass = clock.instant();
    }

    /** For the watches to write to. Ask for a pass afterwards. */
    public ClusterView view() {
        return context.view;
    }

    /** Call before {@link #start}, if the last leader has resigned in favour of this one. */
    public void inherit(LeaderTransfer transfer) {
        marking.moved(transfer.jobs);
        lifecycle.keepHolding(transfer.held, transfer.standbys);
        LeaderTransfers.reopen(transfer, handovers);
    }

    /** Call before {@link #start}, if the last leader has gone and left only a record. */
    public void report(LeaderTransfer unfinished) {
        LeaderTransfers.reopen(unfinished, handovers);
    }

    /** This JobManager has been told to stop. {@link FlinkPort#resign} follows by the deadline. */
    public void leaderStops(LeaderExit news) {
        intake.leaderStops(news);
        context.wake.run();
    }

    /** Call once, when the view holds a first list of workloads and pods. Returns adopted pods. */
    public List<PodView> start() {
        leadership.takeOver();
        marking.recall();
        context.volumes.adopt();
        context.wake.run();
        return lifecycle.adopt();
    }

    /** The caller may cancel the future. */
    public CompletableFuture<Grant> request(String spec) {
        CompletableFuture<Grant> request = demand.request(spec);
        CompletableFuture<?> unused = request.whenComplete((grant, failure) -> context.wake.run());
        context.wake.run();
        return request;
    }

    public void release(String podUid) {
        Worker worker = context.roster.withPod(podUid);
        if (worker != null && worker.isGranted()) {
            lifecycle.release(worker);
            context.wake.run();
        }
    }

    /** Call before the release of a worker that Flink would have kept. */
    public void lostContact(String podUid) {
        Worker worker = context.roster.withPod(podUid);
        if (worker != null) {
            worker.workerPod().outOfContact = true;
        }
    }

    /**
     * The spec of each worker that is on its way back with its volume. It offers its old slots to
     * their job by itself, so Flink must be made to ask for it.
     */
    public List<String> returning() {
        return context.roster.select(Worker::isReturning).stream()
                .map(worker -> worker.spec)
                .collect(Collectors.toList());
    }

    /** The process in this pod is trying to register. */
    public void booted(String podUid) {
        Worker worker = context.roster.withPod(podUid);
        if (worker != null && worker.progress() != Progress.BOOTED) {
            worker.workerPod().bootedAt = context.now();
            placement.booted(worker.pool());
            context.wake.run();
        }
    }

    /**
     * Whether this pod's registration must wait: Flink has not been given the worker yet, or it is
     * an adopted one that a deposed leader's late delete could still reach.
     */
    public boolean holdsRegistration(String podUid) {
        Worker worker = context.roster.withPod(podUid);
        return worker != null && !(worker.isGranted() && marking.isSettled(worker));
    }

    /** The kubelet is stopping this pod's container, whether or not the pod was deleted. */
    public void stopping(String podUid) {
        Worker worker = context.roster.withPod(podUid);
        if (worker != null) {
            worker.workerPod().stopAsked(context.now());
            context.wake.run();
        }
    }

    /**
     * Whether this pod's process should be kept from SIGTERM. One that leaves with its volume is,
     * until it ends by itself.
     */
    public boolean holds(String podUid) {
        Worker worker = context.roster.withPod(podUid);
        return context.settings.handoverEnabled()
                && worker != null
                && worker.isGranted()
                && context.usage(worker).kind() != Usage.Kind.STARTING;
    }

    /** Whether this pod is held only to finish its batch work, so new tasks should go elsewhere. */
    public boolean isClosed(String podUid) {
        Worker worker = context.roster.withPod(podUid);
        TaskManagerLeaver leaver = worker == null ? null : handovers.leaverOf(worker);
        return leaver != null && leaver.isClosed();
    }

    /** Whether this pod's process is known to have ended. */
    public boolean hasEnded(String podUid) {
        PodView pod = context.view.pod(podUid);
        return pod == null || pod.phase() == PodView.Phase.DEAD;
    }

    public Map<PodId, Standing> standings() {
        return Standings.of(context);
    }

    /** Call once, when no more passes will come. */
    public void stop() {
        context.observer.guard("end the handovers", handoverDriver::interrupt);
    }

    public void setPools(List<NodePool> pools) {
        context.pools = List.copyOf(pools);
        placement.poolsChanged();
        context.wake.run();
    }

    /** In place of the default of {@code eviction.min-interval}. */
    public void setEvictionInterval(Duration interval) {
        marking.setInterval(interval);
    }

    /** How many workers or pods a pass has to look at. */
    public int size() {
        return Math.max(context.roster.size(), context.view.pods().size());
    }

    public void pass() {
        Instant now = context.now();
        if (now.isAfter(lastPass.plus(STALL))) {
            scaling.distrustAll();
        }
        lastPass = now;
        if (!leadership.mayAct()) {
            return;
        }
        steps.forEach(context.observer::guard);
    }

    private void publishStatus() {
        if (context.now().isBefore(nextStatus)) {
            return;
        }
        nextStatus = context.now().plus(STATUS_INTERVAL);
        context.calls.forgetOldFailures();
        context.observer.protectedWorkers(StatusReport.protectedWorkers(context));
        Status latest = StatusReport.of(context, placement, handovers);
        if (!latest.equals(status)) {
            status = latest;
            context.observer.status(latest);
        }
    }
}

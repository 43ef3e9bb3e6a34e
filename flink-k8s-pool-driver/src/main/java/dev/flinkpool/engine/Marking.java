package dev.flinkpool.engine;

import dev.flinkpool.config.EvictionPolicy;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Progress;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.plan.Usage;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Admits the pods that workers have chosen, and keeps their stamp and eviction annotations true.
 */
final class Marking {
    private static final Usage STARTING = Usage.slotless(Usage.Kind.STARTING);

    /**
     * An application submits its job, and a session recovers its jobs, after the driver has
     * started.
     */
    private static final Duration JOB_PATIENCE = Duration.ofSeconds(30);

    private final Context context;
    private final Placement placement;
    private final Map<String, Instant> lastMoveByJob = new HashMap<>();
    private final Instant startedAt;
    private Duration interval;
    private Optional<Protection> ofLeader = Optional.empty();

    Marking(Context context, Placement placement) {
        this.context = context;
        this.placement = placement;
        this.startedAt = context.now();
        this.interval = context.settings.evictionMinInterval();
    }

    void setInterval(Duration latest) {
        interval = latest;
    }

    /** Learns of an earlier leader's planned moves from the pods. */
    void recall() {
        for (PodView pod : context.view.pods()) {
            pod.moves().forEach((job, at) -> lastMoveByJob.merge(job, at, Marking::later));
        }
    }

    void moved(Collection<String> jobs) {
        Instant now = Instant.ofEpochSecond(context.now().getEpochSecond());
        jobs.forEach(job -> lastMoveByJob.put(job, now));
    }

    /** Whether the pod's stamp is on, or is refused and so not worth waiting for. */
    boolean isSettled(Worker worker) {
        return worker.workerPod().stamp != null || context.calls.wasRefused(markCall(worker.pod()));
    }

    void admit() {
        for (Worker worker : context.roster.select(Marking::awaitsAdmission)) {
            PodView pod = worker.pod();
            WorkerPod workerPod = worker.workerPod();
            Optional<Protection> protection = protectionOf(worker);
            context.calls.start(
                    "admit " + pod.uid(),
                    "admit pod " + pod.name(),
                    () -> {
                        workerPod.avoidedNodes = placement.nodesToAvoid(worker);
                        return context.cluster.admit(
                                pod, context.epoch, protection, workerPod.avoidedNodes);
                    },
                    reply ->
                            reply.value()
                                    .ifPresent(
                                            done -> workerPod.stamped(protection, pod.version())));
        }
    }

    void mark() {
        Instant horizon = context.now().minus(interval);
        lastMoveByJob.values().removeIf(at -> !at.isAfter(horizon));
        for (Worker worker : context.roster.select(w -> w.hasPod() && !w.pod().isParked())) {
            if (!context.calls.isInFlight("admit " + worker.pod().uid())) {
                mark(worker);
            }
        }
    }

    /** The JobManager is as free to go as a worker that runs every job. */
    void weighLeader() {
        EvictionPolicy policy = context.settings.evictionPolicy();
        Map<String, JobState> jobs = policy == EvictionPolicy.AUTO ? context.jobs.jobs() : Map.of();
        Usage jobless =
                context.now().isBefore(startedAt.plus(JOB_PATIENCE))
                        ? STARTING
                        : Usage.slotless(Usage.Kind.IDLE);
        Map<String, Instant> moves = new TreeMap<>(lastMoveByJob);
        moves.keySet().retainAll(jobs.keySet());
        Optional<Protection> latest =
                Protection.of(policy, jobs.isEmpty() ? jobless : Usage.busy(jobs), moves, interval);
        if (!latest.equals(ofLeader)) {
            ofLeader = latest;
            latest.ifPresent(context.observer::leaderProtection);
        }
    }

    private void mark(Worker worker) {
        PodView pod = worker.pod();
        WorkerPod workerPod = worker.workerPod();
        WorkerPod.Stamp stamp = workerPod.stamp;
        Optional<Protection> written = stamp == null ? Optional.empty() : stamp.protection;
        // No autoscaler looks at a pod that is going anyway.
        Optional<Protection> protection = pod.isTerminating() ? written : protectionOf(worker);
        // Any new version may come from a late write of ours, so the port looks again.
        boolean unsure =
                stamp == null
                        || context.calls.hasFailed(markCall(pod))
                        || (worker.isGranted() && pod.version() != stamp.version);
        if (unsure || !protection.equals(written)) {
            context.calls.start(
                    markCall(pod),
                    "annotate pod " + pod.name(),
                    () -> context.cluster.mark(pod, context.epoch, protection),
                    reply ->
                            reply.value()
                                    .ifPresent(
                                            done -> workerPod.stamped(protection, pod.version())));
        }
    }

    private static boolean awaitsAdmission(Worker worker) {
        return worker.progress() == Progress.ADMITTING && worker.workerPod().stamp == null;
    }

    private Optional<Protection> protectionOf(Worker worker) {
        EvictionPolicy policy = context.settings.evictionPolicy();

        Usage usage =
                policy == EvictionPolicy.AUTO && worker.isGranted()
                        ? context.usage(worker)
                        : STARTING;
        Map<String, Instant> moves = new TreeMap<>(lastMoveByJob);
        if (!usage.jobs().isEmpty()) {
            // A worker with no job keeps them all, in case it is the only one to outlive us.
            moves.keySet().retainAll(usage.jobs().keySet());
        }
        // GKE Autopilot takes protection on a pod with no node as an order for a special class.
        return Protection.of(policy, usage, moves, interval)
                .map(wanted -> wanted.on(context.view.nodes().of(worker.pod().node())))
                .filter(wanted -> !wanted.protect() || worker.pod().node() != null);
    }

    private static String markCall(PodView pod) {
        return "mark " + pod.uid();
    }

    private static Instant later(Instant a, Instant b) {
        return a.isAfter(b) ? a : b;
    }
}

package dev.flinkpool.engine;

import dev.flinkpool.config.EvictionPolicy;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.plan.Usage;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Admits the pods that workers have chosen, and keeps their stamp and eviction annotations true.
 */
final class Marking {
    private static final Usage STARTING = Usage.slotless(Usage.Kind.STARTING);

    private final Context context;
    private final Placement placement;
    private final Map<String, Instant> lastMoveByJob = new HashMap<>();

    Marking(Context context, Placement placement) {
        this.context = context;
        this.placement = placement;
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
        return worker.stamped || context.calls.wasRefused(markCall(worker.pod()));
    }

    void admit() {
        for (Worker worker :
                context.roster.select(w -> w.pod != null && w.pod.isParked() && !w.stamped)) {
            PodView pod = worker.pod();
            Optional<Protection> protection = protectionOf(worker);
            context.calls.start(
                    "admit " + pod.uid(),
                    "admit pod " + pod.name(),
                    () -> {
                        Set<String> avoid = placement.nodesToAvoid(worker);
                        worker.avoidedNodes = avoid;
                        return context.cluster.admit(pod, context.epoch, protection, avoid);
                    },
                    reply -> written(worker, pod, protection, reply));
        }
    }

    void mark() {
        Instant horizon = context.now().minus(context.settings.evictionMinInterval());
        lastMoveByJob.values().removeIf(at -> !at.isAfter(horizon));
        for (Worker worker : context.roster.select(w -> w.pod != null && !w.pod.isParked())) {
            PodView pod = worker.pod();
            if (context.calls.isInFlight("admit " + pod.uid())) {
                continue;
            }
            // No autoscaler looks at a pod that is going anyway.
            Optional<Protection> protection =
                    pod.isTerminating() ? worker.protection : protectionOf(worker);
            // Any new version may come from a late write of ours, so the port looks again.
            boolean unsure =
                    !worker.stamped
                            || context.calls.hasFailed(markCall(pod))
                            || (worker.granted && pod.version() != worker.markedVersion);
            if (unsure || !protection.equals(worker.protection)) {
                context.calls.start(
                        markCall(pod),
                        "annotate pod " + pod.name(),
                        () -> context.cluster.mark(pod, context.epoch, protection),
                        reply -> written(worker, pod, protection, reply));
            }
        }
    }

    private void written(
            Worker worker, PodView pod, Optional<Protection> protection, Reply<Boolean> reply) {
        if (reply.value().isPresent() && context.roster.withPod(pod.uid()) == worker) {
            worker.stamped = true;
            worker.protection = protection;
            worker.markedVersion = pod.version();
        }
    }

    private Optional<Protection> protectionOf(Worker worker) {
        EvictionPolicy policy = context.settings.evictionPolicy();
        Usage usage =
                policy == EvictionPolicy.AUTO && worker.granted
                        ? context.flink.usage(worker.pod().name())
                        : STARTING;
        Map<String, Instant> moves = new TreeMap<>(lastMoveByJob);
        if (!usage.jobs().isEmpty()) {
            // A worker with no job keeps them all, in case it is the only one to outlive us.
            moves.keySet().retainAll(usage.jobs().keySet());
        }
        return Protection.of(policy, usage, moves, context.settings.evictionMinInterval());
    }

    private static String markCall(PodView pod) {
        return "mark " + pod.uid();
    }

    private static Instant later(Instant a, Instant b) {
        return a.isAfter(b) ? a : b;
    }
}

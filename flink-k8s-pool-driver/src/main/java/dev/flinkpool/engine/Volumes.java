package dev.flinkpool.engine;

import dev.flinkpool.config.VolumeSettings;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Brings a lost worker back under its own ordinal, and so with its claim. The wait is bounded: a
 * claim that keeps a worker from starting is given up for a fresh one.
 */
final class Volumes {
    private final Context context;
    private final Roster roster;
    private final Optional<Duration> timeout;

    Volumes(Context context) {
        this.context = context;
        this.roster = context.roster;
        this.timeout = context.settings.volume().map(VolumeSettings::timeout);
    }

    /** A claim belongs to its workload, so it cannot follow a worker whose pool has changed. */
    boolean canFollow(Worker worker) {
        return timeout.isPresent() && context.isCurrent(worker.pool, worker.revision);
    }

    /** Call once Flink knows of the loss. A worker that never ran has nothing to come back for. */
    void bringBack(Worker lost) {
        boolean replaced = lost.departure != null && lost.departure.standby != null;
        if (!canFollow(lost) || lost.warmSince == null || replaced) {
            return;
        }
        Worker returning = roster.add(lost.spec);
        returning.place(context.pool(lost.pool).orElseThrow(), lost.workload, context.now());
        returning.ordinal = lost.pod().ordinal();
        returning.spareUntil = context.now().plus(timeout.orElseThrow());
    }

    void giveUpStuckClaims() {
        if (timeout.isEmpty()) {
            return;
        }
        Instant horizon = context.now().minus(timeout.get());
        for (Worker worker : roster.select(worker -> !worker.granted && !worker.isReady())) {
            PodView pod = worker.pod;
            if (worker.isReturning() && worker.placedAt.isBefore(horizon) && pod == null) {
                // The old pod has not gone, as on a dead node. Another ordinal has another claim.
                startAfresh(worker, "its earlier pod still holds the claim");
            } else if (pod != null
                    && !worker.gaveUpClaim
                    && mayBeStuckOnClaim(pod)
                    && (worker.isReturning() ? worker.placedAt : worker.podChosenAt)
                            .isBefore(horizon)) {
                discardClaim(worker, pod);
            }
        }
    }

    private static boolean mayBeStuckOnClaim(PodView pod) {
        Notice trouble = pod.trouble();
        return trouble == null ? pod.node() != null : trouble.reason() == Reason.UNSCHEDULABLE;
    }

    /** The claim goes first, or the controller would give it to the pod's successor. */
    private void discardClaim(Worker worker, PodView pod) {
        context.calls.start(
                "claim of " + pod.uid(),
                "delete the volume claim of pod " + pod.name(),
                () -> context.cluster.discardClaim(pod),
                reply -> {
                    if (reply.value().isPresent()
                            && roster.withPod(pod.uid()) == worker
                            && !worker.isReady()) {
                        // Once only: if a fresh claim does not help either, the fault is elsewhere.
                        worker.gaveUpClaim = true;
                        startAfresh(
                                worker, "pod " + pod.name() + " could not start with its claim");
                    }
                });
    }

    private void startAfresh(Worker worker, String why) {
        String text =
                String.format(
                        "A TaskManager of workload %s gets a fresh volume, and will download its state: after %d s, %s.",
                        worker.workload, timeout.orElseThrow().toSeconds(), why);
        context.observer.notice(Notice.of(Reason.VOLUME_GIVEN_UP, text).about(worker.pod));
        roster.unplace(worker);
    }
}

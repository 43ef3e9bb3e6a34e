package dev.flinkpool.engine;

import dev.flinkpool.config.VolumeSettings;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Progress;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.WorkloadView;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Brings a lost worker back under its own ordinal, and so with its claim. The wait is bounded: a
 * claim that keeps a worker from starting is given up for a fresh one.
 */
final class Volumes {
    private final Context context;
    private final Roster roster;
    private final Optional<Duration> timeout;
    private final Map<String, Integer> adoptedReplicas = new HashMap<>();
    private Instant adoptedUntil = Instant.MIN;

    Volumes(Context context) {
        this.context = context;
        this.roster = context.roster;
        this.timeout = context.settings.volume().map(VolumeSettings::timeout);
    }

    /**
     * Keeps the claims of workers that an earlier leader lost, or was moving. Their ordinals stay
     * until the recovered jobs have had time to ask for them.
     */
    void adopt() {
        if (timeout.isEmpty()) {
            return;
        }
        adoptedUntil = context.now().plus(timeout.get());
        context.view.workloads().forEach(set -> adoptedReplicas.put(set.name(), set.replicas()));
        for (PodView pod : context.view.pods()) {
            Instant due = pod.deletionDue();
            // One that is overdue is on a dead node, and has been waited for already.
            boolean lost =
                    due == null ? pod.phase() == PodView.Phase.DEAD : due.isAfter(context.now());
            WorkloadView set = context.view.workload(pod.workload());
            if (lost && set != null && context.isCurrent(set.pool(), set.revision())) {
                expect(set.spec(), set.pool(), set.revision(), pod);
            }
        }
    }

    /** Flink has more workers than it needs, so it will ask for no adopted ordinal. */
    void demandFell() {
        adoptedReplicas.clear();
    }

    int leastReplicas(WorkloadView set) {
        return context.now().isBefore(adoptedUntil)
                ? Math.min(set.replicas(), adoptedReplicas.getOrDefault(set.name(), 0))
                : 0;
    }

    /** A claim belongs to its workload, so it cannot follow a worker whose pool has changed. */
    boolean canFollow(Worker worker) {
        return timeout.isPresent()
                && context.isCurrent(worker.pool(), worker.revision())
                && !context.contested.contains(worker.assignment().workload);
    }

    /** Call once Flink knows of the loss. A worker that never ran has nothing to come back for. */
    void bringBack(Worker lost) {
        if (canFollow(lost) && lost.progress() == Progress.BOOTED) {
            expect(lost.spec, lost.pool(), lost.revision(), lost.pod());
        }
    }

    private void expect(String spec, String pool, String revision, PodView lost) {
        roster.add(spec, new Role.Returning(context.now().plus(timeout.orElseThrow())))
                .assign(assignmentOf(lost, pool, revision));
    }

    private Assignment assignmentOf(PodView pod, String pool, String revision) {
        return new Assignment(
                pool, revision, pod.workload(), context.now(), OptionalInt.of(pod.ordinal()));
    }

    void giveUpStuckClaims() {
        if (timeout.isEmpty()) {
            return;
        }
        Instant now = context.now();
        for (Worker worker : roster.select(worker -> !worker.isGranted() && worker.isPlaced())) {
            Duration patience = patience(worker);
            if (worker.assignment().ordinal.isPresent()
                    && !worker.hasPod()
                    && now.isAfter(worker.assignment().since.plus(patience))) {
                // The old pod has not gone, as on a dead node. Another ordinal has another claim.
                startAfresh(worker, "its earlier pod still holds the claim");
            } else if (context.planners
                    .start()
                    .isStuckOnItsClaim(worker, worker.isReturning(), patience, now)) {
                discardClaim(worker, worker.pod());
            }
        }
    }

    /**
     * Doubles with each claim given up, since the fault may be elsewhere. It never ends: the next
     * ordinal may have an old claim too.
     */
    private Duration patience(Worker worker) {
        return timeout.orElseThrow().multipliedBy(1L << worker.startHistory.claimsGivenUp);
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
                        claimDiscarded(worker);
                    }
                });
    }

    /**
     * A pod with no node does not hold its claim, so the controller makes a fresh one at once, and
     * that may take the last volume before the pod is deleted. The worker keeps its ordinal to get
     * it. A pod on a node may never go, so then any ordinal will do.
     */
    private void claimDiscarded(Worker worker) {
        PodView pod = worker.pod();
        Assignment same = assignmentOf(pod, worker.pool(), worker.revision());
        startAfresh(worker, "pod " + pod.name() + " could not start with its claim");
        worker.startHistory.claimsGivenUp++;
        if (pod.node() == null) {
            worker.assign(same);
        }
    }

    private void startAfresh(Worker worker, String why) {
        String text =
                String.format(
                        "A TaskManager of workload %s gets a fresh volume, and will download its state: after %d s, %s.",
                        worker.assignment().workload, patience(worker).toSeconds(), why);
        context.observer.notice(Notice.of(Reason.VOLUME_GIVEN_UP, text).about(worker.podIfAny()));
        roster.unplace(worker);
    }
}

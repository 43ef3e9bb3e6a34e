package dev.flinkpool.engine;

import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Outcome;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Progress;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Successor;
import dev.flinkpool.plan.Usage;
import dev.flinkpool.plan.Verdict;
import dev.flinkpool.plan.WorkerEnd;
import dev.flinkpool.plan.WorkloadView;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Follows each worker's pod from adoption to deletion, and reports each death once. */
final class Lifecycle {
    /** For an inherited leaver to register, and to be paired with its standby again. */
    private static final Duration PAIRING_TIME = Duration.ofSeconds(30);

    /** The hook ends Flink's container 2 s after the user's grace period. */
    private static final Duration KILLING_TIME = Duration.ofSeconds(2);

    private final Context context;
    private final Roster roster;
    private final Placement placement;
    private final Handovers handovers;
    private final Set<String> deleted = new HashSet<>();
    private final Map<String, Instant> letGoAt = new HashMap<>();
    private Map<String, Instant> heldSince = Map.of();
    private Map<String, String> standbysByLeaver = Map.of();

    Lifecycle(Context context, Placement placement, Handovers handovers) {
        this.context = context;
        this.roster = context.roster;
        this.placement = placement;
        this.handovers = handovers;
    }

    /** Call before {@link #adopt}, with the pod UIDs of the last leader's unfinished handovers. */
    void keepHolding(Map<String, Instant> since, Map<String, String> standbys) {
        heldSince = since;
        standbysByLeaver = standbys;
    }

    /** Takes over the pods that an earlier leader started, and deletes those of no use. */
    List<PodView> adopt() {
        List<PodView> adopted = new ArrayList<>();
        for (PodView pod : context.view.pods()) {
            if (pod.isParked()) {
                continue;
            }
            boolean standby = standbysByLeaver.containsValue(pod.uid());
            boolean held = heldSince.containsKey(pod.uid()) && pod.phase() == PodView.Phase.RUNNING;
            if ((pod.phase() == PodView.Phase.ADMITTED && !standby)
                    || pod.phase() == PodView.Phase.DEAD
                    || (pod.isTerminating() && !held)) {
                roster.doomed().add(pod.uid());
                continue;
            }
            WorkloadView workload = context.view.workload(pod.workload());
            if (workload == null) {
                // Nothing says what this orphan was started with, and no job runs on it now.
                roster.doomed().add(pod.uid());
                continue;
            }
            Worker worker =
                    roster.add(
                            workload.spec(),
                            standby
                                    ? new Role.Spare(context.now().plus(PAIRING_TIME))
                                    : new Role.Granted());
            worker.assign(
                    new Assignment(
                            workload.pool(), workload.revision(), workload.name(), context.now()));
            roster.bind(worker, pod, context.now());
            if (held) {
                Instant since = Objects.requireNonNull(heldSince.get(pod.uid()));
                // The last leader's clock may be ahead.
                worker.inheritHold(
                        Collections.min(List.of(since, context.now())),
                        standbysByLeaver.get(pod.uid()));
            }
            if (!standby) {
                adopted.add(pod);
            }
        }
        return adopted;
    }

    void observe() {
        Map<String, PodView> removed = context.view.takeRemovedPods();
        for (Worker worker : roster.select(Worker::hasPod)) {
            if (!roster.contains(worker)) {
                continue;
            }
            PodView seen = context.view.pod(worker.pod().uid());
            PodView pod =
                    seen != null ? seen : removed.getOrDefault(worker.pod().uid(), worker.pod());
            worker.see(pod, context.now());
            worker.workerPod()
                    .seeNode(context.view.nodes().of(pod.node()).ending() != null, context.now());
            if (seen == null || pod.phase() == PodView.Phase.DEAD) {
                lose(worker, pod);
            } else if ((pod.isTerminating() || worker.stopAskedAt() != null)
                    && !worker.isGranted()) {
                roster.unbind(worker);
            }
        }
        doomStrays();
    }

    /** Flink has let the worker go. */
    void release(Worker worker) {
        roster.remove(worker);
        if (worker.workerPod().outOfContact) {
            noteEarlyEnd(worker, "Flink lost contact with it");
            bringBack(worker);
            return;
        }
        TaskManagerLeaver leaver = handovers.leaverOf(worker);
        if (leaver != null) {
            if (handovers.of(leaver).phase().isBeforeCutover()) {
                leaver.see(Usage.slotless(Usage.Kind.IDLE));
            }
            String text = worker.pod().name() + " has no work, and Flink has released it";
            handovers.lose(leaver, Verdict.of(Outcome.IDLE, text));
        }
        context.volumes.demandFell();
    }

    void deleteDoomed() {
        roster.doomed().removeIf(uid -> context.view.pod(uid) == null);
        deleted.retainAll(roster.doomed());
        letGoAt.keySet().retainAll(roster.doomed());
        for (String uid : List.copyOf(roster.doomed())) {
            PodView pod = context.view.pod(uid);
            if (pod != null && pod.isTerminating()) {
                removeIfOverdue(pod);
            }
            if (pod == null || deleted.contains(uid) || goesByItself(pod)) {
                continue;
            }
            context.calls.start(
                    "delete " + uid,
                    "delete pod " + pod.name(),
                    () -> context.cluster.delete(pod, context.epoch),
                    reply -> reply.value().ifPresent(done -> deleted.add(uid)));
        }
    }

    /**
     * A sidecar that ignores SIGTERM would use up the hold's time too: a kubelet does not act on a
     * second, shorter delete.
     */
    private void removeIfOverdue(PodView pod) {
        Instant since = letGoAt.computeIfAbsent(pod.uid(), first -> context.now());
        if (pod.hasSidecar()
                && pod.deletionGrace().compareTo(pod.usersGrace()) > 0
                && context.now().isAfter(since.plus(pod.usersGrace()).plus(KILLING_TIME))) {
            context.calls.start(
                    "remove " + pod.uid(),
                    "remove pod " + pod.name(),
                    () -> context.cluster.remove(pod),
                    reply ->
                            reply.value().ifPresent(done -> letGoAt.put(pod.uid(), context.now())));
        }
    }

    private static boolean goesByItself(PodView pod) {
        if (pod.isTerminating()) {
            // Otherwise it has a process that its hook may still be holding.
            return pod.phase() != PodView.Phase.RUNNING && pod.phase() != PodView.Phase.SCHEDULED;
        }
        // A StatefulSet deletes an ended pod by name. If we were first, it could hit the successor.
        return pod.ended() && pod.ordinal() >= 0 && !pod.lineage().isEmpty();
    }

    private void lose(Worker worker, PodView pod) {
        Notice trouble = pod.trouble();
        boolean died = pod.phase() == PodView.Phase.DEAD && trouble != null;
        String how = died && trouble != null ? trouble.text() : "its pod was deleted";
        String text = "TaskManager " + pod.name() + " is gone: " + how + ".";
        if (died && worker.progress() != Progress.BOOTED && !pod.isTerminating()) {
            placement.crashedAtStart(worker.pool());
        }
        if (!worker.isGranted()) {
            if (died) {
                roster.announce(worker, Notice.of(Reason.WORKER_DIED, text));
                worker.startHistory.crashed(context.now());
            }
            roster.unbind(worker);
            return;
        }
        roster.remove(worker);
        noteEarlyEnd(worker, how);
        if (worker.isStopping()) {
            context.cutOver(worker, Successor.of(Successor.Kind.NONE), text);
        } else {
            context.observer.notice(Notice.of(Reason.WORKER_DIED, text).about(pod));
            context.flink.terminated(pod, WorkerEnd.DIED, text);
        }
        bringBack(worker);
    }

    private void noteEarlyEnd(Worker worker, String how) {
        TaskManagerLeaver leaver = handovers.leaverOf(worker);
        if (leaver != null) {
            String detail = "it stopped before its handover was done (" + how + ")";
            handovers.lose(leaver, Verdict.of(Outcome.ENDED_EARLY, detail));
        }
    }

    /** One successor is enough. A standby is kept until the job runs again. */
    private void bringBack(Worker lost) {
        TaskManagerLeaver leaver = handovers.leaverOf(lost);
        if (leaver == null || leaver.standby() == null) {
            context.volumes.bringBack(lost);
        }
    }

    private void doomStrays() {
        for (PodView pod : context.view.pods()) {
            boolean spareReplica = pod.isParked() && !pod.lineage().isEmpty();
            if (spareReplica || roster.withPod(pod.uid()) != null) {
                continue;
            }
            if (roster.doomed().add(pod.uid()) && !pod.isTerminating() && !pod.isParked()) {
                String text = "Deleting pod " + pod.name() + ": this JobManager did not admit it.";
                context.observer.notice(Notice.of(Reason.STRAY_POD, text).about(pod));
            }
        }
    }
}

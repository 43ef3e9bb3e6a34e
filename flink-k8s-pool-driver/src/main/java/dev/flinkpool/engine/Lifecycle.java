package dev.flinkpool.engine;

import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.WorkloadView;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Follows each worker's pod from adoption to deletion, and reports each death once. */
final class Lifecycle {
    private static final Duration REST_AFTER_CRASH = Duration.ofSeconds(3);

    private final Context context;
    private final Roster roster;
    private final Placement placement;
    private final Set<String> deleted = new HashSet<>();

    Lifecycle(Context context, Placement placement) {
        this.context = context;
        this.roster = context.roster;
        this.placement = placement;
    }

    /** Takes over the pods that an earlier leader started, and deletes those of no use. */
    List<PodView> adopt() {
        List<PodView> adopted = new ArrayList<>();
        for (PodView pod : context.view.pods()) {
            if (pod.isParked()) {
                continue;
            }
            if (pod.phase() == PodView.Phase.ADMITTED
                    || pod.phase() == PodView.Phase.DEAD
                    || pod.isTerminating()) {
                roster.doomed().add(pod.uid());
                continue;
            }
            WorkloadView workload = context.view.workload(pod.workload());
            if (workload == null) {
                // Nothing says what this orphan was started with, and no job runs on it now.
                roster.doomed().add(pod.uid());
                continue;
            }
            Worker worker = roster.add(workload.spec());
            worker.granted = true;
            worker.pool = workload.pool();
            worker.revision = workload.revision();
            worker.workload = workload.name();
            roster.bind(worker, pod, context.now());
            adopted.add(pod);
        }
        return adopted;
    }

    void observe() {
        Map<String, PodView> removed = context.view.takeRemovedPods();
        for (Worker worker : roster.select(worker -> worker.pod != null)) {
            if (!roster.contains(worker)) {
                continue;
            }
            PodView seen = context.view.pod(worker.pod().uid());
            PodView pod =
                    seen != null ? seen : removed.getOrDefault(worker.pod().uid(), worker.pod());
            worker.pod = pod;
            if (seen == null || pod.phase() == PodView.Phase.DEAD) {
                lose(worker, pod);
            } else if (pod.isTerminating() && !worker.granted) {
                roster.unbind(worker);
            }
        }
        doomStrays();
    }

    /** Flink has let the worker go. */
    void release(Worker worker) {
        noteEarlyEnd(worker, "Flink lost contact with it or released it");
        roster.remove(worker, context.now());
        if (worker.lostContact) {
            context.volumes.bringBack(worker);
        } else {
            context.volumes.demandFell();
        }
    }

    void deleteDoomed() {
        roster.doomed().removeIf(uid -> context.view.pod(uid) == null);
        deleted.retainAll(roster.doomed());
        for (String uid : List.copyOf(roster.doomed())) {
            PodView pod = context.view.pod(uid);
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
        if (died && worker.warmSince == null && !pod.isTerminating()) {
            placement.crashedAtStart(worker.pool);
        }
        if (worker.granted) {
            noteEarlyEnd(worker, how);
            roster.remove(worker, context.now());
            if (!worker.stopping) {
                context.observer.notice(Notice.of(Reason.WORKER_DIED, text).about(pod));
            }
            context.flink.terminated(pod, text, true);
            context.volumes.bringBack(worker);
            return;
        }
        if (died) {
            roster.announce(worker, Notice.of(Reason.WORKER_DIED, text));
            worker.restUntil = context.now().plus(REST_AFTER_CRASH);
        }
        roster.unbind(worker);
    }

    private void noteEarlyEnd(Worker worker, String how) {
        Worker.Departure departure = worker.departure;
        if (departure == null || departure.deadline == null || worker.stopping) {
            return;
        }
        String text =
                String.format(
                        "%s stopped before its handover was done (%s), so its jobs fail over as"
                                + " usual. If its node is well, check that TaskManager pods can"
                                + " reach the JobManager's REST service.",
                        worker.pod().name(), how);
        context.observer.notice(
                Notice.of(Reason.HOLD_ENDED_EARLY, text)
                        .about(worker.pod)
                        .after(Duration.between(departure.since, context.now())));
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

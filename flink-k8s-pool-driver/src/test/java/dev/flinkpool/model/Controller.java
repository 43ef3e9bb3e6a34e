package dev.flinkpool.model;

import dev.flinkpool.config.WorkloadKind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;

/**
 * What the controllers share: caches that lag apart, one sync at a time for each workload, calls
 * that take time, a status that is written after them, and a back-off after an error.
 */
abstract class Controller {
    private static final long LONGEST_BACK_OFF = 1_000_000;

    /** The longest that a controller's view is late, when its watch stalls too. */
    private static final long CATCHING_UP = 15_000;

    /** One API call of a sync. It returns an error, or null. */
    interface Call extends Supplier<String> {}

    final ApiServer api;
    final Informer<Workload> workloads = new Informer<>(this::workloadChanged, this::enqueueAll);
    final Informer<Pod> pods = new Informer<>(this::podChanged, this::enqueueAll);
    final List<Watch<?>> watches = new ArrayList<>();
    private final Set<String> queued = new HashSet<>();
    private final Set<String> syncing = new HashSet<>();
    private final Map<String, Integer> errors = new HashMap<>();
    private boolean stopped;

    Controller(ApiServer api, WorkloadKind kind) {
        this.api = api;
        watches.add(watchWorkloads(kind, workloads));
    }

    /** Decides from the caches alone. */
    abstract List<Call> sync(Workload workload);

    /** How many pods the status counts. */
    int activePods(Workload workload) {
        int active = 0;
        for (Pod pod : pods.byName.values()) {
            active += pod.owner.equals(workload.uid) && pod.isActive() ? 1 : 0;
        }
        return active;
    }

    String refusal(Workload workload, String error) {
        return ApiServer.OVER_QUOTA.equals(error) ? error : null;
    }

    boolean isReady() {
        return workloads.synced && pods.synced;
    }

    void podChanged(Pod before, Pod after) {
        Pod pod = after == null ? before : after;
        for (Workload workload : workloads.byName.values()) {
            if (workload.workload.equals(pod.workload)) {
                enqueue(workload.name);
            }
        }
    }

    final Watch<Workload> watchWorkloads(WorkloadKind kind, Informer<Workload> informer) {
        return new Watch<>(
                api,
                api.workloads,
                workload -> workload.kind == kind,
                () -> api.conditions.controllerWorkloadLag,
                informer);
    }

    final void watchPods() {
        watches.add(
                new Watch<>(
                        api, api.pods, pod -> true, () -> api.conditions.controllerPodLag, pods));
    }

    /** The cached pods that it controls, with the orphans that it adopts now. */
    final List<Pod> claimPods(Workload workload) {
        List<Pod> claimed = new ArrayList<>();
        for (Pod pod : pods.byName.values()) {
            if (pod.owner.equals(workload.uid)
                    || (isOrphan(pod, workload) && adopt(pod, workload))) {
                claimed.add(pod);
            }
        }
        return claimed;
    }

    /** The real controllers delete by name, with no precondition. */
    final boolean delete(Pod pod, Workload owner, Actor blame) {
        api.time.log(() -> "controller deletes " + pod + " for " + owner);
        // Orphans change its count at a moment that the driver can neither see nor choose.
        Long adoptedAt = api.adoptedAt.get(owner.uid);
        boolean adopted = adoptedAt != null && api.time.now() <= adoptedAt + CATCHING_UP;
        return api.deletePod(pod.name, api.podGrace, adopted ? Actor.OUTSIDER : blame);
    }

    final void enqueue(String name) {
        if (queued.add(name) && !syncing.contains(name)) {
            api.time.after(0, () -> process(name));
        }
    }

    final void enqueueAll() {
        workloads.byName.keySet().forEach(this::enqueue);
    }

    final void stop() {
        stopped = true;
        watches.forEach(Watch::close);
    }

    void workloadChanged(Workload before, Workload after) {
        if (after != null) {
            enqueue(after.name);
        }
    }

    private static boolean isOrphan(Pod pod, Workload workload) {
        return pod.owner.isEmpty() && pod.workload.equals(workload.workload) && pod.isActive();
    }

    private boolean adopt(Pod pod, Workload workload) {
        Workload owner = api.workloads.latest(workload);
        Pod latest = api.pods.latest(pod);
        if (owner == null || owner.deleting || latest == null) {
            return false;
        }
        if (latest.owner.isEmpty()) {
            latest = api.pods.update(pod, next -> next.owner = workload.uid);
            api.adoptedAt.put(workload.uid, api.time.now());
        }
        return latest.owner.equals(workload.uid);
    }

    private void process(String name) {
        queued.remove(name);
        Workload workload = workloads.byName.get(name);
        if (!stopped && isReady() && workload != null) {
            syncing.add(name);
            List<Call> calls = workload.deleting ? List.of() : sync(workload);
            proceed(workload, calls.iterator(), activePods(workload));
        }
    }

    private void proceed(Workload workload, Iterator<Call> calls, int active) {
        if (!calls.hasNext()) {
            finish(workload, active, null);
            return;
        }
        later(
                () -> {
                    String error = calls.next().get();
                    if (error == null) {
                        proceed(workload, calls, active);
                    } else {
                        finish(workload, active, error);
                    }
                });
    }

    /** The generation counts as observed even if the sync did nothing, or failed half way. */
    private void finish(Workload seen, int active, String error) {
        String refusal = refusal(seen, error);
        if (hasStatus(seen, seen.generation, active, refusal)) {
            release(seen.name, error);
            return;
        }
        later(
                () -> {
                    Workload latest = api.workloads.latest(seen);
                    if (latest != null && !hasStatus(latest, seen.generation, active, refusal)) {
                        api.workloads.update(
                                latest,
                                next -> {
                                    next.observedGeneration = seen.generation;
                                    next.activePods = active;
                                    next.refusal = refusal;
                                });
                    }
                    release(seen.name, error);
                });
    }

    private static boolean hasStatus(Workload workload, long observed, int active, String refusal) {
        return workload.observedGeneration == observed
                && workload.activePods == active
                && Objects.equals(workload.refusal, refusal);
    }

    private void release(String name, String error) {
        syncing.remove(name);
        if (error == null) {
            errors.remove(name);
        } else {
            int count = errors.merge(name, 1, Integer::sum);
            long backOff = Math.min(LONGEST_BACK_OFF, 5L << Math.min(count - 1, 20));
            api.time.after(backOff, () -> retry(name, count));
        }
        if (queued.remove(name)) {
            enqueue(name);
        }
    }

    private void retry(String name, int count) {
        if (errors.getOrDefault(name, 0) == count) {
            enqueue(name);
        }
    }

    private void later(Runnable step) {
        api.time.after(
                api.conditions.controllerCall,
                () -> {
                    if (!stopped) {
                        step.run();
                    }
                });
    }
}

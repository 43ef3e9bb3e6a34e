package dev.flinkpool.model;

import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/** Keeps pods and workloads, enforces the quota, and deletes gracefully. */
public final class ApiServer {
    /** What becomes of a deleted workload's dependents. */
    public enum Cascade {
        BACKGROUND,
        FOREGROUND,
        ORPHAN
    }

    record Deletion(Cascade cascade, Actor by) {}

    static final String OVER_QUOTA = "exceeded quota";
    static final String NAME_TAKEN = "already exists";

    public final Timeline time;
    public final Conditions conditions = new Conditions();
    public final Disks disks = new Disks();
    public final Store<Pod> pods;
    public final Store<Workload> workloads;

    /** The pods' own termination grace period. */
    public final long podGrace;

    /** Hears of each request to delete a pod, before it takes effect. */
    public BiConsumer<Pod, Actor> beforePodDeletion = (pod, by) -> {};

    /** By the UID of the workload. */
    final Map<String, Deletion> deletions = new HashMap<>();

    /** When a workload last adopted a pod that an outsider had orphaned, by its UID. */
    public final Map<String, Long> adoptedAt = new HashMap<>();

    private long version;

    ApiServer(Timeline time, long podGrace) {
        this.time = time;
        this.podGrace = podGrace;
        pods = new Store<>(time, () -> ++version);
        workloads = new Store<>(time, () -> ++version);
    }

    /** A new leader has written its lease. */
    public void leaseTaken() {
        version++;
    }

    long version() {
        return version;
    }

    /**
     * Returns why not, or null.
     *
     * @param ordinal -1 for a generated name
     */
    public String createPod(Workload owner, int ordinal) {
        Pod pod = new Pod();
        pod.name = owner.workload + "-" + (ordinal < 0 ? "r" + version : String.valueOf(ordinal));
        if (pods.all().size() >= conditions.quota) {
            return OVER_QUOTA;
        }
        if (pods.get(pod.name) != null) {
            return NAME_TAKEN;
        }
        pod.ordinal = ordinal;
        pod.owner = owner.uid;
        pod.workload = owner.workload;
        pod.pool = owner.pool;
        pod.lineage = owner.lineage;
        pod.deletionCost = owner.parkedCost;
        pod.luck = time.between(0, 1 << 20);
        pods.add(pod);
        return null;
    }

    /** A second deletion can only shorten the grace period. False if there is no such pod. */
    public boolean deletePod(String name, long grace, Actor by) {
        Pod pod = pods.get(name);
        if (pod == null) {
            return false;
        }
        beforePodDeletion.accept(pod, by);
        if (pod.node == null || pod.failed || grace == 0) {
            pods.remove(pod);
        } else if (!pod.isTerminating() || grace < pod.deletionGrace) {
            long since = pod.isTerminating() ? pod.deletionDue - pod.deletionGrace : time.now();
            pods.update(
                    pod,
                    next -> {
                        next.deletionDue = since + grace;
                        next.deletionGrace = grace;
                    });
        }
        return true;
    }

    public Workload scale(Workload workload, int replicas, Actor by) {
        return workloads.update(workload, next -> next.setReplicas(replicas, by));
    }

    public void deleteWorkload(Workload workload, Cascade cascade, Actor by) {
        if (deletions.putIfAbsent(workload.uid, new Deletion(cascade, by)) != null) {
            return;
        }
        if (cascade == Cascade.BACKGROUND) {
            workloads.remove(workload);
        } else {
            workloads.update(
                    workload,
                    next -> {
                        next.deleting = true;
                        next.generation++;
                    });
        }
    }
}

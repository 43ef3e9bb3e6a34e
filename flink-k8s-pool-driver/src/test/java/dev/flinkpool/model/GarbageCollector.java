package dev.flinkpool.model;

import dev.flinkpool.model.ApiServer.Cascade;
import dev.flinkpool.model.ApiServer.Deletion;

/** Deletes or orphans the dependents of deleted workloads, some time later. */
final class GarbageCollector {
    private final ApiServer api;
    private boolean due;

    GarbageCollector(ApiServer api) {
        this.api = api;
        api.pods.listeners.add((pod, removed) -> notice(pod));
        api.workloads.listeners.add((workload, removed) -> notice(workload));
    }

    private void notice(ApiObject object) {
        if (!due
                && (api.deletions.containsKey(object.owner)
                        || api.deletions.containsKey(object.uid))) {
            due = true;
            api.time.after(api.conditions.collectorLag, this::sweep);
        }
    }

    private void sweep() {
        due = false;
        for (Workload set : api.workloads.where(this::lostItsOwner)) {
            Deletion deletion = api.deletions.get(set.owner);
            api.deleteWorkload(set, deletion.cascade(), deletion.by());
        }
        for (Pod pod : api.pods.where(this::lostItsOwner)) {
            Deletion deletion = api.deletions.get(pod.owner);
            if (deletion.cascade() == Cascade.ORPHAN && exists(pod.owner)) {
                api.pods.update(pod, next -> next.owner = "");
            } else if (!pod.isTerminating()) {
                api.deletePod(pod.name, api.podGrace, deletion.by());
            }
        }
        for (Workload workload : api.workloads.where(candidate -> candidate.deleting)) {
            if (api.pods.where(pod -> pod.owner.equals(workload.uid)).isEmpty()
                    && api.workloads.where(set -> set.owner.equals(workload.uid)).isEmpty()) {
                api.workloads.remove(workload);
            }
        }
    }

    private boolean lostItsOwner(ApiObject object) {
        return api.deletions.containsKey(object.owner);
    }

    private boolean exists(String uid) {
        return !api.workloads.where(workload -> workload.uid.equals(uid)).isEmpty();
    }
}

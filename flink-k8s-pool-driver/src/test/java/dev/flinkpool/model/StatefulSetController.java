package dev.flinkpool.model;

import dev.flinkpool.config.WorkloadKind;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;

/**
 * A Parallel, OnDelete StatefulSet. It keeps no expectations: it fills the ordinals below replicas
 * that its cache lacks, and then, unless that failed, deletes those above, whatever runs there.
 */
final class StatefulSetController extends Controller {
    StatefulSetController(ApiServer api) {
        super(api, WorkloadKind.STATEFULSET);
        watchPods();
    }

    @Override
    List<Call> sync(Workload set) {
        TreeMap<Integer, Pod> byOrdinal = new TreeMap<>();
        claimPods(set).forEach(pod -> byOrdinal.put(pod.ordinal, pod));
        List<Call> calls = new ArrayList<>();
        for (int i = 0; i < set.replicas; i++) {
            int ordinal = i;
            Pod pod = byOrdinal.get(ordinal);
            if (pod == null) {
                calls.add(() -> api.createPod(set, ordinal));
            } else if (pod.failed) {
                // Whatever has this name by now, no write of the driver has asked for this.
                calls.add(deletion(pod, set, Actor.OUTSIDER));
            }
        }
        for (Pod condemned : byOrdinal.tailMap(set.replicas, true).descendingMap().values()) {
            api.disks.delete(condemned.name);
            if (!condemned.isTerminating()) {
                calls.add(deletion(condemned, set, set.loweredBy));
            }
        }
        return calls;
    }

    private Call deletion(Pod pod, Workload set, Actor blame) {
        return () -> delete(pod, set, blame) ? null : "not found";
    }
}

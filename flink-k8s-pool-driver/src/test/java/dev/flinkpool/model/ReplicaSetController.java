package dev.flinkpool.model;

import dev.flinkpool.config.WorkloadKind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Counts the active pods in its cache, but only once it has seen its own last writes there. */
final class ReplicaSetController extends Controller {
    private static final long EXPECTATION_LIFETIME = 300_000;

    /** By the ReplicaSet's name. */
    private final Map<String, Expectation> expectations = new HashMap<>();

    ReplicaSetController(ApiServer api) {
        super(api, WorkloadKind.REPLICASET);
        watchPods();
    }

    @Override
    List<Call> sync(Workload set) {
        List<Pod> active = claimPods(set);
        active.removeIf(pod -> !pod.isActive());
        Expectation last = expectations.get(set.name);
        if ((last != null && !last.isMet(api.time.now())) || active.size() == set.replicas) {
            return List.of();
        }
        Expectation expected = new Expectation(api.time.now() + EXPECTATION_LIFETIME);
        expectations.put(set.name, expected);
        api.time.after(EXPECTATION_LIFETIME, () -> enqueue(set.name));
        return active.size() < set.replicas
                ? create(set, set.replicas - active.size(), expected)
                : deleteSurplus(set, active, expected);
    }

    @Override
    void workloadChanged(Workload before, Workload after) {
        if (after == null) {
            expectations.remove(before.name);
        }
        super.workloadChanged(before, after);
    }

    @Override
    void podChanged(Pod before, Pod after) {
        Pod pod = after == null ? before : after;
        for (Workload set : workloads.byName.values()) {
            Expectation expected = set.uid.equals(pod.owner) ? expectations.get(set.name) : null;
            if (expected != null && (after == null || after.isTerminating())) {
                expected.deletions.remove(pod.name);
            } else if (expected != null && before == null) {
                expected.creations--;
            }
        }
        super.podChanged(before, after);
    }

    private List<Call> create(Workload set, int count, Expectation expected) {
        expected.creations = count;
        List<Call> calls = new ArrayList<>();
        for (int made = 0; made < count; made++) {
            int skipped = count - made;
            calls.add(
                    () -> {
                        String error = api.createPod(set, -1);
                        expected.creations -= error == null ? 0 : skipped;
                        return error;
                    });
        }
        return calls;
    }

    private List<Call> deleteSurplus(Workload set, List<Pod> active, Expectation expected) {
        Map<String, Integer> perNode = new HashMap<>();
        active.forEach(pod -> perNode.merge(pod.node, 1, Integer::sum));
        active.sort(
                Comparator.<Pod, Boolean>comparing(pod -> pod.node != null)
                        .thenComparing(pod -> pod.running)
                        .thenComparing(pod -> pod.ready)
                        .thenComparingInt(pod -> pod.deletionCost)
                        .thenComparingInt(pod -> -perNode.get(pod.node))
                        .thenComparingInt(pod -> pod.luck));
        List<Call> calls = new ArrayList<>();
        for (Pod victim : active.subList(0, active.size() - set.replicas)) {
            expected.deletions.add(victim.name);
            calls.add(
                    () -> {
                        if (!delete(victim, set, set.loweredBy)) {
                            expected.deletions.remove(victim.name);
                        }
                        return null;
                    });
        }
        return calls;
    }

    private static final class Expectation {
        final long expiry;
        final Set<String> deletions = new HashSet<>();
        int creations;

        Expectation(long expiry) {
            this.expiry = expiry;
        }

        boolean isMet(long now) {
            return (creations <= 0 && deletions.isEmpty()) || now >= expiry;
        }
    }
}

package dev.flinkpool.engine;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodView;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** All workers, and the pods to delete. A pod that belongs to a worker is never among those. */
final class Roster {
    private final Set<Worker> workers = new LinkedHashSet<>();
    private final Map<String, Worker> byPodUid = new HashMap<>();
    private final Set<String> doomed = new LinkedHashSet<>();
    private final Observer observer;

    Roster(Observer observer) {
        this.observer = observer;
    }

    Worker add(String spec, Role role) {
        Worker worker = new Worker(spec, role);
        workers.add(worker);
        return worker;
    }

    /** A copy, since telling Flink about one worker may remove others. */
    List<Worker> select(Predicate<Worker> test) {
        return workers.stream().filter(test).collect(toList());
    }

    int size() {
        return workers.size();
    }

    boolean contains(Worker worker) {
        return workers.contains(worker);
    }

    @Nullable Worker withPod(String uid) {
        return byPodUid.get(uid);
    }

    /** How many workers each pool has, without those that are on their way out. */
    Map<String, Integer> countByPool() {
        Map<String, Integer> counts = new HashMap<>();
        for (Worker worker : workers) {
            if (worker.isPlaced() && worker.exit() == null) {
                counts.merge(worker.pool(), 1, Integer::sum);
            }
        }
        return counts;
    }

    void bind(Worker worker, PodView pod, Instant now) {
        worker.setWorkerPod(new WorkerPod(pod, now));
        worker.startHistory.blockage = null;
        byPodUid.put(pod.uid(), worker);
    }

    /** Deletes the pod of a worker that Flink does not know. The worker will get another. */
    void unbind(Worker worker) {
        letGo(worker);
        worker.setWorkerPod(null);
    }

    /** Takes a worker that Flink does not know out of its pool, and so from its volume. */
    void unplace(Worker worker) {
        unbind(worker);
        worker.assign(null);
        worker.reports.clear();
        if (worker.isReturning()) {
            worker.become(new Role.Spare(((Role.Returning) worker.role()).until));
        }
    }

    /** Deletes its pod. */
    void remove(Worker worker) {
        workers.remove(worker);
        letGo(worker);
    }

    /** The UIDs of pods to delete. They stay here until the watch shows them gone. */
    Set<String> doomed() {
        return doomed;
    }

    /** Says it, unless this reason has been given for this worker before. */
    void announce(Worker worker, Notice notice) {
        announce(worker, notice, "");
    }

    /** Says it, unless this reason was last given for this worker on the same topic. */
    void announce(Worker worker, Notice notice, String topic) {
        if (worker.reports.add(notice, topic)) {
            observer.notice(notice.about(worker.podIfAny()));
        }
    }

    private void letGo(Worker worker) {
        if (worker.hasPod()) {
            byPodUid.remove(worker.pod().uid());
            doomed.add(worker.pod().uid());
        }
    }
}

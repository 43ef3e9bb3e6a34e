package dev.flinkpool.engine;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.PodView;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** All workers, and the pods to delete. A pod that belongs to a worker is never among those. */
final class Roster {
    /** Long enough for Flink to ask for the replacement of a lost worker. */
    private static final Duration SPARE_TIME = Duration.ofSeconds(10);

    private final Set<Worker> workers = new LinkedHashSet<>();
    private final Map<String, Worker> byPodUid = new HashMap<>();
    private final Set<String> doomed = new LinkedHashSet<>();
    private final Observer observer;

    Roster(Observer observer) {
        this.observer = observer;
    }

    Worker add(String spec) {
        Worker worker = new Worker(spec);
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
            if (worker.isPlaced() && worker.departure == null) {
                counts.merge(worker.pool, 1, Integer::sum);
            }
        }
        return counts;
    }

    void bind(Worker worker, PodView pod, Instant now) {
        worker.pod = pod;
        worker.podChosenAt = now;
        byPodUid.put(pod.uid(), worker);
    }

    /** Deletes the pod of a worker that Flink does not know. The worker will get another. */
    void unbind(Worker worker) {
        letGo(worker);
        worker.pod = null;
        worker.warmSince = null;
        worker.stamped = false;
        worker.protection = Optional.empty();
    }

    /** Takes a worker that Flink does not know out of its pool. */
    void unplace(Worker worker) {
        unbind(worker);
        worker.pool = "";
        worker.revision = "";
        worker.workload = "";
        worker.ordinal = -1;
        worker.problem = null;
        worker.announced.clear();
    }

    /** Deletes its pod. Its standby, if it has one, becomes free to serve Flink's next request. */
    void remove(Worker worker, Instant now) {
        workers.remove(worker);
        letGo(worker);
        Worker standby = worker.departure == null ? null : worker.departure.standby;
        if (standby != null) {
            standby.replaces = null;
            standby.spareUntil = now.plus(SPARE_TIME);
        }
    }

    /** The UIDs of pods to delete. They stay here until the watch shows them gone. */
    Set<String> doomed() {
        return doomed;
    }

    /** Says it, unless this reason has been given for this worker before. */
    void announce(Worker worker, Notice notice) {
        if (notice.reason().isWarning()) {
            worker.problem = notice;
        }
        if (worker.announced.add(notice.reason())) {
            observer.notice(notice.about(worker.pod));
        }
    }

    private void letGo(Worker worker) {
        if (worker.pod != null) {
            byPodUid.remove(worker.pod.uid());
            doomed.add(worker.pod.uid());
        }
    }
}

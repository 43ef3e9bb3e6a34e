package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.controlplane.FlinkCluster.uid;

import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.informers.SharedIndexInformer;

/**
 * The judge of a release scenario. It follows pods by UID on a watch of its own that is never late,
 * and counts as lost any deletion of a pod that Flink holds.
 */
final class BusyPods implements AutoCloseable {
    private static final Comparator<String> BY_ORDINAL =
            Comparator.comparing(String::length).thenComparing(Comparator.naturalOrder());

    private final FlinkCluster cluster;
    private final Map<String, Pod> held = new TreeMap<>(BY_ORDINAL);
    private final Set<String> releasedUids = new HashSet<>();
    private final Set<String> deletedUids = new HashSet<>();
    private final List<String> losses = new ArrayList<>();
    private final SharedIndexInformer<Pod> watch;

    BusyPods(FlinkCluster cluster) {
        this.cluster = cluster;
        Changes<Pod> deletions =
                new Changes<>(
                        (before, pod) -> {
                            if (pod.isMarkedForDeletion()) {
                                onDeletion(pod);
                            }
                        },
                        this::onDeletion);
        watch = cluster.client().pods().inform(deletions);
    }

    /** Flink was given this worker. */
    synchronized void granted(String name) {
        Pod pod = cluster.client().pods().withName(name).get();
        if (pod == null || !FlinkCluster.isAdmitted(pod) || deletedUids.contains(uid(pod))) {
            lose(name + " was gone as soon as it was granted");
        } else {
            held.put(name, pod);
        }
    }

    /**
     * A new driver has adopted these workers. Returns those that Flink has no use for: a driver may
     * end before its delete has landed.
     */
    synchronized List<String> adopted(List<String> names) {
        List<String> unwanted = new ArrayList<>();
        for (String name : names) {
            Pod pod = cluster.client().pods().withName(name).get();
            if (pod == null || releasedUids.contains(uid(pod))) {
                unwanted.add(name);
            } else if (!held.containsKey(name)) {
                granted(name);
            }
        }
        for (String name : names()) {
            if (!names.contains(name)) {
                held.remove(name);
                lose(name + " was not adopted");
            }
        }
        return unwanted;
    }

    /** Flink is about to release this worker. */
    synchronized void releasing(String name) {
        Optional.ofNullable(held.remove(name)).ifPresent(pod -> releasedUids.add(uid(pod)));
    }

    synchronized void lose(String how) {
        losses.add(LocalTime.now() + " " + cluster.namespace() + ": " + how);
    }

    /** The held workers; for a StatefulSet, by rising ordinal. */
    synchronized List<String> names() {
        return List.copyOf(held.keySet());
    }

    synchronized List<Pod> pods() {
        return List.copyOf(held.values());
    }

    synchronized List<String> losses() {
        return List.copyOf(losses);
    }

    private synchronized void onDeletion(Pod pod) {
        deletedUids.add(uid(pod));
        if (held.values().removeIf(busy -> uid(busy).equals(uid(pod)))) {
            lose(pod.getMetadata().getName() + " was deleted while busy");
        }
    }

    @Override
    public void close() {
        watch.close();
    }
}

package dev.flinkpool.engine;

import dev.flinkpool.plan.NodeNews;
import dev.flinkpool.plan.PodView;
import dev.flinkpool.plan.WorkloadView;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What the watches have shown so far. It may be late, but it never goes back in time. */
public final class ClusterView {
    private final Map<String, PodView> podsByUid = new LinkedHashMap<>();
    private final Map<String, WorkloadView> workloadsByName = new TreeMap<>();
    private final Map<String, PodView> justRemoved = new LinkedHashMap<>();
    private long podVersion;
    private long workloadVersion;
    private NodeNews nodes = NodeNews.NONE;
    private Set<String> undrainable = Set.of();
    private @Nullable String ownNode;

    /** An event of an unbroken watch: a pod that is new here was born with this event. */
    public void podChanged(PodView pod) {
        put(pod, pod.version() - 1);
        podVersion = Math.max(podVersion, pod.version());
    }

    public void podRemoved(PodView lastState) {
        podsByUid.remove(lastState.uid());
        justRemoved.put(lastState.uid(), lastState);
        podVersion = Math.max(podVersion, lastState.version());
    }

    /** A full list: a pod that is new here was born at some time since the last news. */
    public void podsListed(List<PodView> pods, long version) {
        if (version < podVersion) {
            return;
        }
        Set<String> listed = new HashSet<>();
        for (PodView pod : pods) {
            listed.add(pod.uid());
            put(pod, podVersion);
        }
        podsByUid.keySet().retainAll(listed);
        podVersion = version;
    }

    public void workloadChanged(WorkloadView workload) {
        keepNewer(workload);
        workloadVersion = Math.max(workloadVersion, workload.version());
    }

    public void workloadRemoved(WorkloadView lastState) {
        WorkloadView known = workloadsByName.get(lastState.name());
        if (known != null && known.uid().equals(lastState.uid())) {
            workloadsByName.remove(lastState.name());
        }
        workloadVersion = Math.max(workloadVersion, lastState.version());
    }

    public void workloadsListed(List<WorkloadView> workloads, long version) {
        if (version < workloadVersion) {
            return;
        }
        workloadsByName.values().removeIf(known -> known.version() <= version);
        workloads.forEach(this::keepNewer);
        workloadVersion = version;
    }

    public void nodesChanged(NodeNews latest) {
        nodes = latest;
    }

    /** The workloads under a disruption budget that counts their replicas, and allows nothing. */
    public void budgetsChanged(Set<String> workloads) {
        undrainable = workloads;
    }

    /** Where this JobManager runs. */
    public void ownNodeIs(String node) {
        ownNode = node;
    }

    @Nullable String ownNode() {
        return ownNode;
    }

    boolean isUndrainable(String workload) {
        return undrainable.contains(workload);
    }

    /** The answer to a write of ours. It counts only while it is ahead of the watch. */
    void workloadWritten(WorkloadView workload) {
        if (workload.version() > workloadVersion) {
            keepNewer(workload);
        }
    }

    @Nullable PodView pod(String uid) {
        return podsByUid.get(uid);
    }

    /** The last state of each pod that the watch has removed since the previous call, by UID. */
    Map<String, PodView> takeRemovedPods() {
        Map<String, PodView> removed = Map.copyOf(justRemoved);
        justRemoved.clear();
        return removed;
    }

    Collection<PodView> pods() {
        return podsByUid.values();
    }

    long podVersion() {
        return podVersion;
    }

    @Nullable WorkloadView workload(String name) {
        return workloadsByName.get(name);
    }

    Collection<WorkloadView> workloads() {
        return workloadsByName.values();
    }

    NodeNews nodes() {
        return nodes;
    }

    private void put(PodView pod, long bornAfterIfNew) {
        PodView known = podsByUid.get(pod.uid());
        long bornAfter = known == null ? bornAfterIfNew : known.bornAfter();
        podsByUid.put(pod.uid(), pod.toBuilder().bornAfter(bornAfter).build());
    }

    private void keepNewer(WorkloadView workload) {
        workloadsByName.merge(
                workload.name(), workload, (a, b) -> a.version() > b.version() ? a : b);
    }
}

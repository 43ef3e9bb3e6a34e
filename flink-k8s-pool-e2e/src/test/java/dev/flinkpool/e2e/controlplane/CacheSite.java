package dev.flinkpool.e2e.controlplane;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;

/** A cluster's own nodes in zones and regions, labelled as Fluid labels them for one dataset. */
final class CacheSite {
    static final String ZONE = "topology.kubernetes.io/zone";
    static final String REGION = "topology.kubernetes.io/region";
    static final String DATASET = "logs";

    private final FlinkCluster cluster;

    CacheSite(FlinkCluster cluster) {
        this.cluster = cluster;
        cluster.useOwnNodes();
    }

    CacheSite listDataset() {
        cluster.set("kubernetes.pool.cache.datasets", DATASET);
        return this;
    }

    CacheSite requireDataset() {
        cluster.set("kubernetes.taskmanager.labels", "fluid.io/dataset.logs.sched:required");
        return listDataset();
    }

    CacheSite grant(String... rbacFiles) throws IOException {
        for (String file : rbacFiles) {
            cluster.grant(file);
        }
        return this;
    }

    /** The region is the zone's first letter. */
    String addNode(String name, String zone, int cpus) {
        return cluster.addNode(name, cpus, Map.of(ZONE, zone, REGION, zone.substring(0, 1)));
    }

    String addCacheNode(String name, String zone, int cpus) {
        String node = addNode(name, zone, cpus);
        cache(node, true);
        return node;
    }

    void cache(String node, boolean holdsCache) {
        cluster.client()
                .nodes()
                .withName(node)
                .edit(
                        edited -> {
                            Map<String, String> labels =
                                    new HashMap<>(edited.getMetadata().getLabels());
                            labels.compute(cacheKey(), (key, old) -> holdsCache ? "true" : null);
                            edited.getMetadata().setLabels(labels);
                            return edited;
                        });
    }

    String cacheKey() {
        return "fluid.io/s-" + cluster.namespace() + "-" + DATASET;
    }

    /** Lets another cluster's TaskManagers run on these nodes, and on no others. */
    FlinkCluster host(FlinkCluster guest) {
        return guest.set(
                        "kubernetes.taskmanager.tolerations",
                        "key:cluster,value:" + cluster.namespace())
                .set("kubernetes.taskmanager.node-selector", "cluster:" + cluster.namespace());
    }

    /** Asks for workers of one CPU, and returns their nodes. */
    List<String> place(JobManager flink, int count) {
        return flink.acquire(count).stream().map(cluster::nodeOf).toList();
    }

    static String nodeOf(Pod pod) {
        return pod.getSpec().getNodeName();
    }
}

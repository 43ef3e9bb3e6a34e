package dev.flinkpool.pod;

import dev.flinkpool.config.AffinityMode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;

/**
 * The driver's packing alone, for stock Flink's pods. It is in the driver's package to reach it.
 */
public final class Packing {
    private Packing() {}

    public static void addTo(Pod pod, String clusterId) {
        new NeighbourAffinity(AffinityMode.PACK, clusterId, false)
                .decorate(new PodTemplateSpec(pod.getMetadata(), pod.getSpec()));
    }
}

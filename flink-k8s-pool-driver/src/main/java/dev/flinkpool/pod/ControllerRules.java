package dev.flinkpool.pod;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;

/**
 * Refuses what a bare pod may have and a gated, controlled one may not. Dropping it would hide it.
 */
final class ControllerRules implements PodDecorator {
    @Override
    public void decorate(PodTemplateSpec template) {
        PodSpec pod = template.getSpec();
        List<String> faults = new ArrayList<>();
        if (pod.getNodeName() != null && !pod.getNodeName().isEmpty()) {
            faults.add(
                    "spec.nodeName is '"
                            + pod.getNodeName()
                            + "', which a pod with a scheduling gate cannot have."
                            + " Use a nodeSelector on kubernetes.io/hostname.");
        }
        if (pod.getActiveDeadlineSeconds() != null) {
            faults.add(
                    "spec.activeDeadlineSeconds is "
                            + pod.getActiveDeadlineSeconds()
                            + ", which controllers refuse. Remove it.");
        }
        if (!ModelJson.orEmpty(pod.getEphemeralContainers()).isEmpty()) {
            faults.add("spec.ephemeralContainers is set, which controllers refuse. Remove it.");
        }
        if (!faults.isEmpty()) {
            throw new IllegalConfigurationException(
                    "In the TaskManager's pod template or a pool's patches: "
                            + String.join(" ", faults));
        }
    }
}

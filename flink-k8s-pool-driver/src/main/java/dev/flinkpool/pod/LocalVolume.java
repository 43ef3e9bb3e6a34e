package dev.flinkpool.pod;

import dev.flinkpool.config.VolumeSettings;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.configuration.ClusterOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSecurityContext;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.VolumeMount;

/** Gives each pod of a StatefulSet a claim, and has Flink keep its local state there. */
public final class LocalVolume implements PodDecorator {
    private static final String NAME = "flink-k8s-pool";
    private static final String MOUNT_PATH = "/" + NAME;

    /** The group of the user that Flink's official images run as. */
    private static final long FLINK_GROUP = 9999;

    LocalVolume() {}

    /** The name that the StatefulSet's controller gives the claim of this pod. */
    public static String claimName(String podName) {
        return NAME + "-" + podName;
    }

    /** Turns local recovery on, in the volume. What the user has set, by any of its keys, stays. */
    public static void setDefaults(Configuration flinkConfig) {
        if (!flinkConfig.contains(StateRecoveryOptions.LOCAL_RECOVERY)) {
            flinkConfig.set(StateRecoveryOptions.LOCAL_RECOVERY, true);
        }
        if (!flinkConfig.contains(ClusterOptions.TASK_MANAGER_PROCESS_WORKING_DIR_BASE)) {
            flinkConfig.set(ClusterOptions.TASK_MANAGER_PROCESS_WORKING_DIR_BASE, MOUNT_PATH);
        }
    }

    /** As JSON, since the model of a claim differs between Flink's versions. */
    static void addClaimTemplate(
            ObjectNode statefulSetSpec, VolumeSettings volume, Map<String, String> labels) {
        // The controller then deletes its own claims, even while no JobManager runs.
        statefulSetSpec
                .putObject("persistentVolumeClaimRetentionPolicy")
                .put("whenDeleted", "Delete")
                .put("whenScaled", "Delete");
        ObjectNode claim = statefulSetSpec.putArray("volumeClaimTemplates").addObject();
        claim.putObject("metadata").put("name", NAME).set("labels", ModelJson.tree(labels));
        ObjectNode spec = claim.putObject("spec");
        spec.putArray("accessModes").add("ReadWriteOnce");
        spec.putObject("resources").putObject("requests").put("storage", volume.size());
        volume.storageClass().ifPresent(name -> spec.put("storageClassName", name));
    }

    @Override
    public void decorate(PodTemplateSpec template) {
        PodSpec pod = template.getSpec();
        Container main = PodDecorator.mainContainer(pod).orElseThrow();
        VolumeMount mount = new VolumeMount();
        mount.setName(NAME);
        mount.setMountPath(MOUNT_PATH);
        main.setVolumeMounts(ModelJson.plus(main.getVolumeMounts(), mount));

        PodSecurityContext security =
                Objects.requireNonNullElseGet(pod.getSecurityContext(), PodSecurityContext::new);
        if (security.getFsGroup() == null) {
            security.setFsGroup(FLINK_GROUP);
        }
        if (security.getFsGroupChangePolicy() == null) {
            // Otherwise the kubelet visits every file of the state at each mount.
            security.setFsGroupChangePolicy("OnRootMismatch");
        }
        pod.setSecurityContext(security);
    }
}

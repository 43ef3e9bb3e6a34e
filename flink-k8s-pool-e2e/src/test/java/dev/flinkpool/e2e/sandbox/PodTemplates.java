package dev.flinkpool.e2e.sandbox;

import dev.flinkpool.e2e.Disk;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.KubernetesSerialization;

/**
 * Writes a cluster's pod templates. Every pod has the shared folder at {@code /data}. TaskManagers
 * would rather not share the JobManager's node, so that a drain hits only what a test aims at.
 */
final class PodTemplates {
    static final String BARE =
            """
            apiVersion: v1
            kind: Pod
            metadata: {name: template}
            spec:
              containers: [{name: flink-main-container}]
            """;

    private final KubernetesSerialization yaml = new KubernetesSerialization();
    private final Sandbox sandbox;
    private final FlinkCluster cluster;
    private final List<Path> plugins;

    PodTemplates(Sandbox sandbox, FlinkCluster cluster, List<Path> plugins) {
        this.plugins = plugins;
        this.sandbox = sandbox;
        this.cluster = cluster;
    }

    Path jobManager(String base, UnaryOperator<PodBuilder> edit) {
        return write("jobmanager", edit.apply(pod(base, "In")));
    }

    Path taskManager(UnaryOperator<PodBuilder> edit) {
        return write("taskmanager", edit.apply(pod(BARE, "NotIn")));
    }

    private PodBuilder pod(String base, String jobManagerNodeOperator) {
        return new PodBuilder(yaml.unmarshal(base, Pod.class))
                .editSpec()
                .addNewVolume()
                .withName("data")
                .withNewHostPath(sandbox.data().toString(), "Directory")
                .endVolume()
                .editFirstContainer()
                .addNewVolumeMount()
                .withName("data")
                .withMountPath("/data")
                .endVolumeMount()
                .endContainer()
                .withNewAffinity()
                .withNewNodeAffinity()
                .addNewPreferredDuringSchedulingIgnoredDuringExecution()
                .withWeight(100)
                .withNewPreference()
                .addNewMatchExpression()
                .withKey("kubernetes.io/hostname")
                .withOperator(jobManagerNodeOperator)
                .withValues(Nodes.JOB_MANAGER_NODE)
                .endMatchExpression()
                .endPreference()
                .endPreferredDuringSchedulingIgnoredDuringExecution()
                .endNodeAffinity()
                .endAffinity()
                .endSpec();
    }

    private Path write(String component, PodBuilder pod) {
        for (int i = 0; i < plugins.size(); i++) {
            String name = "plugin-" + i;
            pod.editSpec()
                    .addNewVolume()
                    .withName(name)
                    .withNewHostPath(plugins.get(i).toString(), "File")
                    .endVolume()
                    .editFirstContainer()
                    .addNewVolumeMount()
                    .withName(name)
                    .withMountPath("/opt/flink/plugins/" + name + "/plugin.jar")
                    .endVolumeMount()
                    .endContainer()
                    .endSpec();
        }
        return Disk.write(cluster.folder().resolve(component + ".yaml"), yaml.asYaml(pod.build()));
    }
}

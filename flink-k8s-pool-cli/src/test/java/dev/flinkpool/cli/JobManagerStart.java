package dev.flinkpool.cli;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.flink.SpecKeys;
import dev.flinkpool.pod.WorkloadFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import org.apache.flink.client.deployment.ClusterSpecification;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptionsInternal;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.kubernetes.entrypoint.KubernetesWorkerResourceSpecFactory;
import org.apache.flink.kubernetes.kubeclient.Fabric8FlinkKubeClient;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClient;
import org.apache.flink.kubernetes.kubeclient.FlinkPod;
import org.apache.flink.kubernetes.kubeclient.decorators.FlinkConfMountDecorator;
import org.apache.flink.kubernetes.kubeclient.decorators.PodTemplateMountDecorator;
import org.apache.flink.kubernetes.kubeclient.parameters.KubernetesJobManagerParameters;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.Config;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.NamespacedKubernetesClient;
import org.apache.flink.kubernetes.utils.Constants;
import org.apache.flink.kubernetes.utils.KubernetesUtils;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessUtils;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;
import org.apache.flink.util.FileUtils;

/**
 * What a JobManager builds, found with none of the command's code: Flink's client loads a folder
 * and makes its ConfigMaps, and the JobManager loads those.
 *
 * @param lostKeys whether a key of the client's did not arrive as it was
 */
record JobManagerStart(
        JsonNode workloads, List<String> warnings, boolean lostKeys, Configuration loaded) {
    private static final String PREVIEWS_UID = "00000000-0000-0000-0000-000000000000";

    /**
     * @throws RuntimeException if the client or the JobManager stops
     */
    static JobManagerStart from(Path folder, Map<String, String> flags) throws IOException {
        Path mount = Files.createTempDirectory("job-manager");
        try {
            Configuration client = GlobalConfiguration.loadConfiguration(folder.toString());
            flags.forEach(client::setString);
            Map<String, String> sent = client.toMap();
            client.set(DeploymentOptionsInternal.CONF_DIR, folder.toString());
            mountConfigMaps(client, mount);
            Configuration loaded = GlobalConfiguration.loadConfiguration(mount.toString());
            return new JobManagerStart(
                    workloads(loaded, template(mount, loaded)),
                    PoolSettings.warningsOf(loaded),
                    !loaded.toMap().equals(sent),
                    loaded);
        } finally {
            // Flink 1.20 remembers the syntax of the file that it loaded last.
            FileUtils.cleanDirectory(mount.toFile());
            Files.writeString(mount.resolve("config.yaml"), "");
            GlobalConfiguration.loadConfiguration(mount.toString());
            FileUtils.deleteDirectory(mount.toFile());
        }
    }

    private static void mountConfigMaps(Configuration client, Path mount) throws IOException {
        KubernetesJobManagerParameters parameters =
                new KubernetesJobManagerParameters(
                        client,
                        new ClusterSpecification.ClusterSpecificationBuilder()
                                .createClusterSpecification());
        List<HasMetadata> maps = new ArrayList<>();
        maps.addAll(new FlinkConfMountDecorator(parameters).buildAccompanyingKubernetesResources());
        maps.addAll(
                new PodTemplateMountDecorator(parameters).buildAccompanyingKubernetesResources());
        for (HasMetadata map : maps) {
            for (Map.Entry<String, String> file : ((ConfigMap) map).getData().entrySet()) {
                Files.writeString(mount.resolve(file.getKey()), file.getValue());
            }
        }
    }

    private static FlinkPod template(Path mount, Configuration flinkConfig) {
        Path file = mount.resolve(Constants.TASK_MANAGER_POD_TEMPLATE_FILE_NAME);
        if (!Files.exists(file)) {
            return new FlinkPod.Builder().build();
        }
        // Loading a file sends no request.
        Config unconnected = Config.empty();
        unconnected.setMasterUrl("http://127.0.0.1:0/");
        try (FlinkKubeClient client =
                new Fabric8FlinkKubeClient(
                        flinkConfig,
                        new KubernetesClientBuilder()
                                .withConfig(unconnected)
                                .build()
                                .adapt(NamespacedKubernetesClient.class),
                        Executors.newSingleThreadScheduledExecutor())) {
            return KubernetesUtils.loadPodFromTemplateFile(
                    client, file.toFile(), Constants.MAIN_CONTAINER_NAME);
        }
    }

    private static JsonNode workloads(Configuration loaded, FlinkPod template) throws IOException {
        PoolSettings settings = PoolSettings.parse(loaded);
        WorkerResourceSpec size =
                KubernetesWorkerResourceSpecFactory.INSTANCE.createDefaultWorkerResourceSpec(
                        loaded);
        WorkloadFactory factory =
                new WorkloadFactory(loaded, loaded, template, settings, PREVIEWS_UID);
        var spec = TaskExecutorProcessUtils.processSpecFromWorkerResourceSpec(loaded, size);
        List<HasMetadata> built =
                settings.pools().stream()
                        .map(pool -> factory.build(pool, spec, SpecKeys.of(size)))
                        .toList();
        ObjectMapper json = new ObjectMapper();
        return json.readTree(json.writeValueAsString(built));
    }
}

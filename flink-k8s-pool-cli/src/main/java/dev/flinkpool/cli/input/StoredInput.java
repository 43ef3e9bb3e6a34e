package dev.flinkpool.cli.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.utils.Constants;

/** The configuration and the pod templates that Flink's client has stored for a cluster. */
public final class StoredInput {
    private StoredInput() {}

    /** Empty if no such cluster runs. */
    public static Optional<Input> read(
            KubernetesClient client, String id, Map<String, String> overrides) {
        Deployment jobManager = client.apps().deployments().withName(id).get();
        ConfigMap flinkConfig =
                client.configMaps().withName(Constants.CONFIG_MAP_PREFIX + id).get();
        if (jobManager == null || flinkConfig == null) {
            return Optional.empty();
        }
        Pod jobManagers = new Pod();
        jobManagers.setMetadata(jobManager.getSpec().getTemplate().getMetadata());
        jobManagers.setSpec(jobManager.getSpec().getTemplate().getSpec());
        String file = Constants.TASK_MANAGER_POD_TEMPLATE_FILE_NAME;
        Optional<Pod> taskManagers =
                Optional.ofNullable(
                                client.configMaps()
                                        .withName(Constants.POD_TEMPLATE_CONFIG_MAP_PREFIX + id)
                                        .get())
                        .map(map -> map.getData().get(file))
                        .map(text -> FlinkLoader.pod(new YamlFile(file, text.getBytes(UTF_8))));
        return fileIn(flinkConfig)
                .map(
                        stored ->
                                new Input(stored, overrides)
                                        .withTemplates(
                                                jobManagers, taskManagers, overrides.keySet()));
    }

    /** Empty if Flink's ConfigMap has no configuration file. */
    public static Optional<Configuration> configurationIn(ConfigMap flinkConfig) {
        return fileIn(flinkConfig).map(file -> new Input(file, Map.of()).configuration());
    }

    private static Optional<YamlFile> fileIn(ConfigMap flinkConfig) {
        Map<String, String> files = flinkConfig.getData();
        return Stream.of(FlinkKeys.LEGACY_FILE, FlinkKeys.FILE)
                .filter(files::containsKey)
                .findFirst()
                .map(name -> new YamlFile(name, files.getOrDefault(name, "").getBytes(UTF_8)));
    }
}

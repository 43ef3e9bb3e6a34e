package dev.flinkpool.cli.check;

import dev.flinkpool.cli.input.Blueprint;
import dev.flinkpool.cli.input.Input;
import dev.flinkpool.cli.report.CommandException;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.kube.KubeApi;
import java.net.HttpURLConnection;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;

/** Runs the checks that decide what an eviction costs. */
final class EvictionCost {
    private final List<Finding> findings = new ArrayList<>();

    private EvictionCost() {}

    static List<Finding> check(
            KubernetesClient client,
            Blueprint blueprint,
            PoolSettings settings,
            RunningCluster running) {
        Input input = blueprint.input();
        Configuration config = blueprint.flinkConfig();
        EvictionCost cost = new EvictionCost();
        Optional<FlinkImage> image = FlinkImage.of(input);

        Function<String, Optional<ConfigMap>> configMaps =
                name -> Optional.ofNullable(client.configMaps().withName(name).get());
        cost.attempt(
                JarMount.TOPIC,
                () -> List.of(new JarMount(input, configMaps).check(image, running)));
        cost.findings.addAll(Versions.check(blueprint.flinkVersion(), image, running));
        cost.attempt(Checkpointing.TOPIC, () -> Checkpointing.check(config));
        cost.attempt(Rescaling.TOPIC, () -> Rescaling.check(config));
        cost.findings.addAll(HandoverKeys.check(settings));
        cost.findings.add(JobManagerGrace.highAvailability(config, settings));
        cost.findings.addAll(JobManagerGrace.check(input, settings));
        cost.attempt(AutoscalerWindow.TOPIC, () -> AutoscalerWindow.check(config, settings));
        return cost.findings;
    }

    /** The job may well run without a file, a right or a value that this command cannot read. */
    private void attempt(String topic, Supplier<List<Finding>> check) {
        try {
            findings.addAll(check.get());
        } catch (CommandException | IllegalArgumentException e) {
            findings.add(Finding.untested(topic, String.valueOf(e.getMessage())));
        } catch (KubernetesClientException e) {
            if (e.getCode() != HttpURLConnection.HTTP_FORBIDDEN) {
                throw e;
            }
            findings.add(Finding.untested(topic, KubeApi.describe(e)));
        }
    }
}

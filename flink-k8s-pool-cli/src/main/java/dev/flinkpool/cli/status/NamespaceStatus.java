package dev.flinkpool.cli.status;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.flinkpool.cli.eviction.Survey;
import dev.flinkpool.cli.report.CommandException;
import dev.flinkpool.cli.report.Exit;
import dev.flinkpool.cli.report.Report;
import dev.flinkpool.kube.Pages;
import dev.flinkpool.kube.StatusMap;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.utils.Constants;

/** The status of one native Flink cluster, or of all in a namespace. */
public final class NamespaceStatus implements Report {
    static final Map<String, String> JOB_MANAGERS =
            Map.of(
                    Constants.LABEL_TYPE_KEY, Constants.LABEL_TYPE_NATIVE_TYPE,
                    Constants.LABEL_COMPONENT_KEY, Constants.LABEL_COMPONENT_JOB_MANAGER);

    private final List<ClusterStatus> clusters;

    public NamespaceStatus(List<ClusterStatus> clusters) {
        this.clusters = clusters;
    }

    public static NamespaceStatus read(KubernetesClient client, Optional<String> clusterId) {
        List<ClusterStatus> clusters = new ArrayList<>();
        for (Deployment jobManager :
                Pages.all(client.apps().deployments().withLabels(JOB_MANAGERS))) {
            String id = jobManager.getMetadata().getName();
            if (clusterId.orElse(id).equals(id)) {
                clusters.add(
                        new ClusterStatus(
                                jobManager,
                                client.configMaps().withName(StatusMap.nameOf(id)).get(),
                                client.configMaps()
                                        .withName(Constants.CONFIG_MAP_PREFIX + id)
                                        .get(),
                                Pages.all(
                                        client.pods()
                                                .withLabels(Survey.NATIVE_FLINK)
                                                .withLabel(Constants.LABEL_APP_KEY, id))));
            }
        }
        if (clusters.isEmpty()) {
            throw CommandException.invalid(
                    String.format(
                            "There is no Flink cluster%s in namespace '%s'. Pass --namespace if it is in another.",
                            clusterId.map(id -> " '" + id + "'").orElse(""),
                            client.getNamespace()));
        }
        return new NamespaceStatus(clusters);
    }

    Map<String, String> news() {
        Map<String, String> news = new LinkedHashMap<>();
        clusters.forEach(
                cluster ->
                        cluster.news()
                                .forEach(
                                        (key, line) ->
                                                news.put(
                                                        cluster.id + key,
                                                        cluster.id + ": " + line)));
        return news;
    }

    @Override
    public Exit exit() {
        return clusters.stream().allMatch(cluster -> cluster.exit() == Exit.OK)
                ? Exit.OK
                : Exit.PROBLEM;
    }

    @Override
    public String text() {
        return clusters.stream().map(ClusterStatus::text).collect(joining("\n"));
    }

    @Override
    public Map<String, Object> json() {
        return Map.of("clusters", clusters.stream().map(ClusterStatus::json).collect(toList()));
    }
}

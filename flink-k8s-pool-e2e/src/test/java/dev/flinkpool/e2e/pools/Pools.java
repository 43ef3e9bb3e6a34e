package dev.flinkpool.e2e.pools;

import static dev.flinkpool.e2e.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.e2e.controlplane.FlinkCluster;
import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.Resource;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.Serialization;

/** One cluster's pools, as its user edits and reads them. */
record Pools(KubernetesClient client, String namespace, String clusterId) {
    static final String POOL_LABEL = "flink-k8s-pool/pool";

    static Pools of(FlinkCluster cluster) {
        return new Pools(cluster.client(), cluster.namespace(), FlinkCluster.ID);
    }

    /** Gives the cluster its ConfigMap of settings. */
    static Pools configure(FlinkCluster cluster, String document) {
        cluster.set("kubernetes.pool.config-map", "pools").create(Manifests.settings(document));
        return of(cluster);
    }

    Resource<ConfigMap> settings() {
        return client.configMaps().inNamespace(namespace).withName("pools");
    }

    Resource<ConfigMap> statusMap() {
        return client.configMaps().inNamespace(namespace).withName(clusterId + "-pool-status");
    }

    /** Replaces the settings, and returns the driver's verdict on them. */
    String edit(String document) {
        ConfigMap edited =
                settings()
                        .edit(
                                map ->
                                        new ConfigMapBuilder(map)
                                                .withData(Map.of("pools.yaml", document))
                                                .build());
        awaitStatus("settingsVersion", edited.getMetadata().getResourceVersion());
        return status().get("settings");
    }

    Map<String, String> status() {
        ConfigMap map = statusMap().get();
        return map == null ? Map.of() : map.getData();
    }

    void awaitStatus(String entry, String value) {
        eventually().untilAsserted(() -> assertThat(status()).containsEntry(entry, value));
    }

    /** Waits until the pool's line in the status holds all of these texts. */
    void awaitPool(String name, String... texts) {
        eventually()
                .untilAsserted(
                        () ->
                                assertThat(status().getOrDefault("pools", "").lines())
                                        .anySatisfy(
                                                line ->
                                                        assertThat(line)
                                                                .contains(
                                                                        "\"name\":\"" + name + "\"")
                                                                .contains(texts)));
    }

    List<String> names() {
        return Serialization.unmarshal(status().getOrDefault("pools", "[]"), JsonNode.class)
                .findValuesAsText("name");
    }

    static String poolOf(HasMetadata object) {
        return object.getMetadata().getLabels().get(POOL_LABEL);
    }
}

package dev.flinkpool.kube;

import dev.flinkpool.cache.ObjectReader;
import java.net.HttpURLConnection;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;

/** Reads plain JSON: fabric8 has no model of Fluid, and its model of a claim varies with Flink. */
public final class ApiObjectReader implements ObjectReader {
    private final KubernetesClient client;

    public ApiObjectReader(KubernetesClient client) {
        this.client = client;
    }

    @Override
    public Optional<JsonNode> get(String path) throws ForbiddenException {
        try {
            return Optional.ofNullable(client.raw(path))
                    .map(
                            json ->
                                    client.getKubernetesSerialization()
                                            .unmarshal(json, JsonNode.class));
        } catch (KubernetesClientException e) {
            if (e.getCode() == HttpURLConnection.HTTP_FORBIDDEN) {
                throw new ForbiddenException();
            }
            throw e;
        }
    }
}

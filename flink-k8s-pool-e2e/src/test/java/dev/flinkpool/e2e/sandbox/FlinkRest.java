package dev.flinkpool.e2e.sandbox;

import java.util.List;
import java.util.NoSuchElementException;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;

/** A cluster's REST API, reached through the API server's proxy. */
public final class FlinkRest {
    private final KubernetesClient client;
    private final String base;

    /**
     * @param target such as {@code services/orders-rest}
     */
    FlinkRest(KubernetesClient client, String namespace, String target) {
        this.client = client;
        this.base = "/api/v1/namespaces/%s/%s:8081/proxy/".formatted(namespace, target);
    }

    public JsonNode get(String path) {
        return send("GET", path, null);
    }

    public JsonNode send(String method, String path, Object body) {
        String answer = client.raw(base + path, method, body);
        if (answer == null) {
            throw new NoSuchElementException(base + path);
        }
        return client.getKubernetesSerialization().unmarshal(answer, JsonNode.class);
    }

    /** The pod names of the registered TaskManagers, sorted. */
    public List<String> taskManagers() {
        return get("taskmanagers").findValuesAsText("id").stream().sorted().toList();
    }
}

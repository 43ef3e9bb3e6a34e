package dev.flinkpool.cli.input;

import java.util.function.Function;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.SecurityOptions;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.MissingNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;

/**
 * Gets a path of Flink's REST API through the API server's proxy. One that does not exist gives a
 * missing node.
 */
public final class JobManagerRest implements Function<String, JsonNode> {
    private final KubernetesClient client;
    private final String root;

    public JobManagerRest(
            KubernetesClient client, String namespace, String id, Configuration flinkConfig) {
        this.client = client;
        this.root =
                String.format(
                        "/api/v1/namespaces/%s/services/%s:%s-rest:rest/proxy/",
                        namespace,
                        flinkConfig.get(SecurityOptions.SSL_REST_ENABLED) ? "https" : "http",
                        id);
    }

    /** As JSON, since Flink's fabric8 has no model of it, or one that newer servers outgrow. */
    public static JsonNode get(KubernetesClient client, String path) {
        String answer = client.raw(path);
        return answer == null
                ? MissingNode.getInstance()
                : client.getKubernetesSerialization().unmarshal(answer, JsonNode.class);
    }

    @Override
    public JsonNode apply(String path) {
        return get(client, root + path);
    }
}

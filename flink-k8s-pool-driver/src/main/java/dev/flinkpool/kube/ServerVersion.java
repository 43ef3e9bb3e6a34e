package dev.flinkpool.kube;

import java.util.Optional;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;

/** The oldest Kubernetes that the driver runs on. */
public final class ServerVersion {
    /** Scheduling gates are stable from here. A server that dropped them would run parked pods. */
    private static final int OLDEST_MINOR = 30;

    private ServerVersion() {}

    /** Why the driver cannot run on this server, if it cannot. It blocks. */
    public static Optional<String> problem(KubernetesClient client) {
        // Flink 1.20's getKubernetesVersion fails on the fields that newer servers add.
        String answer = client.raw("/version");
        if (answer == null) {
            return Optional.empty();
        }
        JsonNode version = client.getKubernetesSerialization().unmarshal(answer, JsonNode.class);
        // Managed services answer with such values as "30+".
        String minor = version.path("minor").asText().replaceFirst("\\D.*", "");
        if (!"1".equals(version.path("major").asText())
                || minor.isEmpty()
                || Integer.parseInt(minor) >= OLDEST_MINOR) {
            return Optional.empty();
        }
        return Optional.of(
                String.format(
                        "flink-k8s-pool needs Kubernetes 1.%d or later, and this cluster runs %s. Upgrade it, or remove kubernetes.pool.workload.",
                        OLDEST_MINOR, version.path("gitVersion").asText()));
    }
}

package dev.flinkpool.kube;

import java.util.Objects;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;

/** What the driver needs to know of the cluster's Kubernetes version. */
public final class ServerVersion {
    /** Scheduling gates are stable from here. A server that dropped them would run parked pods. */
    private static final int OLDEST_MINOR = 30;

    private static final int FIRST_WITH_SIDECAR_PORTS = 33;

    private final String name;
    private final int minor;

    /** It blocks. A version that cannot be read is taken for a new one. */
    public ServerVersion(KubernetesClient client) {
        // Flink 1.20's getKubernetesVersion fails on the fields that newer servers add.
        String answer = Objects.requireNonNullElse(client.raw("/version"), "{}");
        JsonNode version = client.getKubernetesSerialization().unmarshal(answer, JsonNode.class);
        // Managed services answer with such values as "30+".
        String digits = version.path("minor").asText().replaceFirst("\\D.*", "");
        name = version.path("gitVersion").asText();
        minor =
                "1".equals(version.path("major").asText()) && !digits.isEmpty()
                        ? Integer.parseInt(digits)
                        : Integer.MAX_VALUE;
    }

    /** Why the driver cannot run on this server, if it cannot. */
    public Optional<String> problem() {
        return minor >= OLDEST_MINOR
                ? Optional.empty()
                : Optional.of(
                        String.format(
                                "flink-k8s-pool needs Kubernetes 1.%d or later, and this cluster runs %s. Upgrade it, or remove kubernetes.pool.workload.",
                                OLDEST_MINOR, name));
    }

    /** Whether a Service finds a native sidecar's port by its name. */
    public boolean resolvesSidecarPorts() {
        return minor >= FIRST_WITH_SIDECAR_PORTS;
    }
}

package dev.flinkpool.cli.check;

import dev.flinkpool.cli.input.JobManagerRest;
import dev.flinkpool.kube.KubeApi;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.MissingNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;

/** What the cluster's JobManager says of itself, if one runs the image that is being checked. */
final class RunningCluster {
    private final Optional<FlinkImage> image;
    private final boolean mountsJar;
    private final Function<String, JsonNode> rest;
    private final JsonNode config;
    private final JsonNode environment;
    private final String silence;

    private RunningCluster(
            Optional<FlinkImage> image,
            boolean mountsJar,
            Function<String, JsonNode> rest,
            String silence) {
        this.image = image;
        this.mountsJar = mountsJar;
        this.rest = rest;
        this.config = rest.apply("config");
        this.environment = rest.apply("jobmanager/environment");
        this.silence = silence;
    }

    static RunningCluster none(String why) {
        return new RunningCluster(Optional.empty(), false, path -> MissingNode.getInstance(), why);
    }

    /** {@code rest} gets a path of Flink's REST API. */
    static RunningCluster answering(
            FlinkImage image, boolean mountsJar, Function<String, JsonNode> rest) {
        try {
            return new RunningCluster(Optional.of(image), mountsJar, rest, "");
        } catch (KubernetesClientException e) {
            // A JobManager may be down or closed off, and few may use the API server's proxy.
            return new RunningCluster(
                    Optional.of(image), mountsJar, path -> MissingNode.getInstance(), excuse(e));
        }
    }

    static RunningCluster read(
            KubernetesClient client, Configuration flinkConfig, Optional<FlinkImage> wanted) {
        String id = flinkConfig.get(KubernetesConfigOptions.CLUSTER_ID);
        Deployment deployment;
        try {
            deployment = client.apps().deployments().withName(id).get();
        } catch (KubernetesClientException e) {
            return none(excuse(e));
        }
        if (deployment == null) {
            return none("");
        }
        Mounts pod = new Mounts(deployment.getSpec().getTemplate().getSpec());
        JobManagerRest rest = new JobManagerRest(client, client.getNamespace(), id, flinkConfig);
        return pod.mainContainer()
                .map(Container::getImage)
                .filter(name -> wanted.isEmpty() || wanted.get().name.equals(name))
                .map(name -> new FlinkImage("The running JobManager's image", name))
                .map(image -> answering(image, !pod.ofJar().isEmpty(), rest))
                .orElseGet(() -> none(" Cluster '" + id + "' runs another image."));
    }

    private static String excuse(KubernetesClientException failure) {
        return " The cluster could not be asked: " + KubeApi.describe(failure);
    }

    /** A missing node if it does not answer. */
    JsonNode get(String path) {
        return rest.apply(path);
    }

    Optional<FlinkImage> image() {
        return image;
    }

    /** If it does, its class path tells nothing of what the image holds. */
    boolean mountsJar() {
        return mountsJar;
    }

    /** Such as {@code 1.20}. */
    Optional<String> flinkVersion() {
        return Versions.find("^(\\d{1,3}\\.\\d{1,3})", config.path("flink-version").asText());
    }

    /** Such as {@code 17}, from "OpenJDK 64-Bit Server VM - Vendor - 17/17.0.9+9". */
    Optional<String> javaVersion() {
        return Versions.find(" - (?:1\\.)?(\\d{1,3})/", environment.at("/jvm/version").asText());
    }

    /** Empty if the JobManager has not told its class path. */
    Optional<Boolean> hasJar() {
        return Optional.of(environment.path("classpath"))
                .filter(JsonNode::isArray)
                .map(path -> Mounts.JAR.matcher(path.toString()).find());
    }

    /** Why it told nothing, as a sentence to append, or empty text. */
    String silence() {
        return silence;
    }
}

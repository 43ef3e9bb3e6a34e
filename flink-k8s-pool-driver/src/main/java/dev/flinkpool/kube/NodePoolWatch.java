package dev.flinkpool.kube;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.config.NodePoolObject;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.pod.ModelJson;
import java.net.HttpURLConnection;
import java.util.List;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;

/** Follows OpenYurt's NodePool objects, from the first time that they are needed. */
final class NodePoolWatch {
    private static final String GROUP = "apps.openyurt.io";
    private static final String VERSION = "v1beta1";
    private static final String PLURAL = "nodepools";

    static final Rule RIGHT =
            Rule.inCluster(
                    GROUP, PLURAL, List.of("list", "watch"), "select node pools by their labels");

    private final KubeApi api;
    private volatile List<NodePoolObject> objects = List.of();
    private boolean following;

    NodePoolWatch(KubeApi api) {
        this.api = api;
    }

    /**
     * Blocks until the objects are listed, unless they are being followed already.
     *
     * @throws IllegalConfigurationException if the right or the CRD is missing
     */
    void follow() {
        if (following) {
            return;
        }
        new Rights(api).require(List.of(RIGHT));
        ResourceDefinitionContext type =
                new ResourceDefinitionContext.Builder()
                        .withGroup(GROUP)
                        .withVersion(VERSION)
                        .withKind("NodePool")
                        .withPlural(PLURAL)
                        .withNamespaced(false)
                        .build();
        try {
            api.follow(
                    PLURAL,
                    ListWatch.Polling.SLOWING,
                    api.client().genericKubernetesResources(type),
                    new ListWatch.Whole<>(
                            all ->
                                    objects =
                                            all.stream()
                                                    .map(ModelJson::tree)
                                                    .map(NodePoolObject::of)
                                                    .collect(toList())));
        } catch (KubernetesClientException e) {
            if (e.getCode() != HttpURLConnection.HTTP_NOT_FOUND) {
                throw e;
            }
            throw new IllegalConfigurationException(
                    "%1$snode-pool-selector and a tweak's pool-selector need the CRD %2$s.%3$s in version %4$s, which this"
                            + " cluster lacks. Install OpenYurt, or name the pools in %1$snode-pools and the tweak's pools.",
                    PoolSettings.KEY_PREFIX, PLURAL, GROUP, VERSION);
        }
        following = true;
    }

    /** By name. Empty until {@link #follow} has succeeded. */
    List<NodePoolObject> objects() {
        return objects;
    }
}

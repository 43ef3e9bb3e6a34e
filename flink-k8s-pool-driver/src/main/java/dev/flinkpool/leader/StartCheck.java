package dev.flinkpool.leader;

import dev.flinkpool.kube.JobManagerPods;
import dev.flinkpool.kube.KubeApi;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClientFactory;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;
import org.apache.flink.runtime.jobmanager.HighAvailabilityMode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Flink's start script loses SIGTERM. A successor whose cluster has ended meanwhile would lead, run
 * {@code main}, and leave HA data from which the next deployment would start.
 */
public final class StartCheck {
    private static final Logger LOG = LoggerFactory.getLogger(StartCheck.class);

    private StartCheck() {}

    /**
     * Call before this process enters the election. Flink's client retries a call that may pass.
     *
     * @throws IllegalStateException if its pod or its Deployment is being deleted
     */
    public static void requireWanted(Configuration flinkConfig) {
        if (!HighAvailabilityMode.isHighAvailabilityModeActivated(flinkConfig)) {
            return;
        }
        JobManagerPods pods;
        try (KubernetesClient client =
                FlinkKubeClientFactory.getInstance().createFabric8ioKubernetesClient(flinkConfig)) {
            pods =
                    JobManagerPods.read(
                            client, flinkConfig.get(KubernetesConfigOptions.CLUSTER_ID), null);
        } catch (KubernetesClientException | LinkageError e) {
            LOG.warn(
                    "Cannot tell whether this JobManager is being deleted: {}",
                    KubeApi.describe(e));
            return;
        }
        if (pods.clusterIsEnding() || pods.ownIsDeleted()) {
            throw new IllegalStateException(
                    "This JobManager does not start, since its pod or its Deployment is being deleted.");
        }
    }
}

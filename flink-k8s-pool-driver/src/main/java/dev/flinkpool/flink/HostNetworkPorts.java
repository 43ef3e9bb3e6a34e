package dev.flinkpool.flink;

import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.flink.configuration.BlobServerOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClient;
import org.apache.flink.kubernetes.kubeclient.decorators.ExternalServiceDecorator;
import org.apache.flink.kubernetes.kubeclient.decorators.InternalServiceDecorator;
import org.apache.flink.kubernetes.utils.Constants;
import org.apache.flink.kubernetes.utils.KubernetesUtils;
import org.apache.flink.runtime.jobmanager.HighAvailabilityMode;
import org.apache.flink.runtime.util.ResourceManagerUtils;
import org.jspecify.annotations.Nullable;

/** On the host's network a JobManager binds free ports, so its services must be told which. */
final class HostNetworkPorts {
    private HostNetworkPorts() {}

    static void publish(
            Configuration flinkConfig, FlinkKubeClient client, @Nullable String webInterfaceUrl)
            throws ExecutionException, InterruptedException {
        if (!KubernetesUtils.isHostNetwork(flinkConfig)) {
            return;
        }
        int restPort = ResourceManagerUtils.parseRestBindPortFromWebInterfaceUrl(webInterfaceUrl);
        if (restPort <= 0) {
            throw new IllegalStateException(
                    "The REST address " + webInterfaceUrl + " has no port.");
        }
        String clusterId = flinkConfig.get(KubernetesConfigOptions.CLUSTER_ID);
        String external = ExternalServiceDecorator.getExternalServiceName(clusterId);
        client.updateServiceTargetPort(external, Constants.REST_PORT_NAME, restPort).get();
        if (HighAvailabilityMode.isHighAvailabilityModeActivated(flinkConfig)) {
            return;
        }
        String internal = InternalServiceDecorator.getInternalServiceName(clusterId);
        Map<String, Integer> ports =
                Map.of(
                        Constants.BLOB_SERVER_PORT_NAME,
                                Integer.valueOf(flinkConfig.get(BlobServerOptions.PORT)),
                        Constants.JOB_MANAGER_RPC_PORT_NAME,
                                flinkConfig.get(JobManagerOptions.PORT));
        for (Map.Entry<String, Integer> port : ports.entrySet()) {
            client.updateServiceTargetPort(internal, port.getKey(), port.getValue()).get();
        }
    }
}

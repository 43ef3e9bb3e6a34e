package dev.flinkpool.e2e.controlplane;

import java.io.IOException;
import org.apache.flink.kubernetes.KubernetesResourceManagerDriver;
import org.apache.flink.kubernetes.configuration.KubernetesResourceManagerDriverConfiguration;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClientFactory;

/** Flink's own driver, for comparisons. */
public final class StockDriver {
    private static final String MAY_CREATE_PODS =
            """
            apiVersion: rbac.authorization.k8s.io/v1
            kind: Role
            metadata: {name: stock}
            rules: [{apiGroups: [""], resources: [pods], verbs: ["*"]}]
            ---
            apiVersion: rbac.authorization.k8s.io/v1
            kind: RoleBinding
            metadata: {name: stock}
            roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: stock}
            subjects: [{kind: ServiceAccount, name: flink}]
            """;

    private StockDriver() {}

    /** A JobManager with the rights that this driver needs. It has not started yet. */
    public static JobManager newJobManager(FlinkCluster cluster) throws IOException {
        cluster.create(MAY_CREATE_PODS);
        return cluster.newJobManager(
                config ->
                        new KubernetesResourceManagerDriver(
                                config,
                                FlinkKubeClientFactory.getInstance()
                                        .fromConfiguration(config, "resourcemanager"),
                                new KubernetesResourceManagerDriverConfiguration(
                                        FlinkCluster.ID, null)));
    }
}

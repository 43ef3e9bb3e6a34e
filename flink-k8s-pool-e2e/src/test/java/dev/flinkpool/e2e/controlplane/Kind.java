package dev.flinkpool.e2e.controlplane;

import java.util.Locale;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.StatefulSet;

/** The values of kubernetes.pool.workload. */
public enum Kind {
    REPLICASET(ReplicaSet.class),
    STATEFULSET(StatefulSet.class),
    DEPLOYMENT(Deployment.class);

    private final Class<? extends HasMetadata> type;

    Kind(Class<? extends HasMetadata> type) {
        this.type = type;
    }

    Class<? extends HasMetadata> type() {
        return type;
    }

    static int replicas(HasMetadata workload) {
        if (workload instanceof ReplicaSet replicaSet) {
            return replicaSet.getSpec().getReplicas();
        }
        if (workload instanceof StatefulSet statefulSet) {
            return statefulSet.getSpec().getReplicas();
        }
        return ((Deployment) workload).getSpec().getReplicas();
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}

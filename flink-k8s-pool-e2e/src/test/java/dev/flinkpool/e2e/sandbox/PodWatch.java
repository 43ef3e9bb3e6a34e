package dev.flinkpool.e2e.sandbox;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.informers.SharedIndexInformer;

/** Notes the UID of every admitted TaskManager pod, however short its life. */
final class PodWatch implements ResourceEventHandler<Pod>, AutoCloseable {
    private final Set<String> admitted = ConcurrentHashMap.newKeySet();
    private final SharedIndexInformer<Pod> informer;

    PodWatch(FlinkCluster cluster) {
        informer =
                Sandbox.shared()
                        .client()
                        .pods()
                        .inNamespace(cluster.name())
                        .withLabel("component", "taskmanager")
                        .inform(this);
    }

    Set<String> everAdmitted() {
        return Set.copyOf(admitted);
    }

    @Override
    public void onAdd(Pod pod) {
        if (pod.getSpec().getSchedulingGates().isEmpty()) {
            admitted.add(pod.getMetadata().getUid());
        }
    }

    @Override
    public void onUpdate(Pod before, Pod pod) {
        onAdd(pod);
    }

    @Override
    public void onDelete(Pod pod, boolean stateUnknown) {
        onAdd(pod);
    }

    @Override
    public void close() {
        informer.close();
    }
}

package dev.flinkpool.pod;

import dev.flinkpool.config.LabelRule;
import dev.flinkpool.config.NodePool;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.kubeclient.resources.KubernetesToleration;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Toleration;

/** Confines the pod to its pool's nodes, and lets it tolerate their taints. */
final class PoolPlacement implements PodDecorator {
    private final NodePool pool;

    PoolPlacement(NodePool pool) {
        this.pool = pool;
    }

    @Override
    public void decorate(PodTemplateSpec template) {
        PodSpec pod = template.getSpec();
        for (LabelRule rule : pool.nodeSelector()) {
            NodeRules.require(pod, NodeRules.rule(rule));
        }
        List<Map<String, String>> tolerations = new ArrayList<>(pool.tolerations());
        // Read as a toleration, a taint matches just itself.
        tolerations.addAll(pool.taints());
        for (Map<String, String> fields : tolerations) {
            Toleration toleration = KubernetesToleration.fromMap(fields).getInternalResource();
            if (!ModelJson.orEmpty(pod.getTolerations()).contains(toleration)) {
                pod.setTolerations(ModelJson.plus(pod.getTolerations(), toleration));
            }
        }
    }
}

package dev.flinkpool.pod;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.StatefulSet;
import org.apache.flink.kubernetes.utils.Constants;

/** Copies the user's labels from a workload's pod to the workload and its claims, for reports. */
final class UsersLabels {
    /** On a workload, Kueue's labels would have it take the workload over. */
    private static final String KUEUE = "kueue.x-k8s.io/";

    /** The operator and Flink find a JobManager's Deployment by these. */
    private static final Set<String> FLINKS =
            Set.of(Constants.LABEL_COMPONENT_KEY, Constants.LABEL_TYPE_KEY);

    private UsersLabels() {}

    static void copyUp(HasMetadata workload) {
        if (workload instanceof ReplicaSet) {
            add(of(((ReplicaSet) workload).getSpec().getTemplate()), workload);
        } else if (workload instanceof StatefulSet) {
            StatefulSet set = (StatefulSet) workload;
            Map<String, String> labels = of(set.getSpec().getTemplate());
            add(labels, set);
            ModelJson.orEmpty(set.getSpec().getVolumeClaimTemplates())
                    .forEach(claim -> add(labels, claim));
        } else {
            add(of(((Deployment) workload).getSpec().getTemplate()), workload);
        }
    }

    private static Map<String, String> of(PodTemplateSpec pod) {
        Map<String, String> labels = new HashMap<>(pod.getMetadata().getLabels());
        labels.keySet()
                .removeIf(
                        key ->
                                FLINKS.contains(key)
                                        || key.startsWith(Marks.PREFIX)
                                        || key.startsWith(KUEUE));
        return labels;
    }

    /** A label that a pool's patch has put on the object itself stays. */
    private static void add(Map<String, String> labels, HasMetadata object) {
        labels.forEach(object.getMetadata().getLabels()::putIfAbsent);
    }
}

package dev.flinkpool.pod;

import dev.flinkpool.plan.Protection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Volume;

/**
 * The annotations that tell Cluster Autoscaler, Karpenter and the descheduler whether a pod may go.
 * An annotation is the driver's only while it has the value that the pod records for it; any other
 * is never touched.
 */
public final class EvictionMarks {
    public static final String SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict";
    public static final String SAFE_VOLUMES =
            "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
    public static final String DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt";
    static final String PREFER_NO_EVICTION = "descheduler.alpha.kubernetes.io/prefer-no-eviction";

    private EvictionMarks() {}

    /**
     * The annotations to set, or to remove where the value is empty. No entry if the pod is right.
     */
    public static Map<String, Optional<String>> changes(Pod pod, Protection protection) {
        String reason = protection.reason();
        Map<String, String> wanted = new TreeMap<>();
        if (protection.protect()) {
            wanted.put(SAFE_TO_EVICT, "false");
            wanted.put(DO_NOT_DISRUPT, "true");
            wanted.put(PREFER_NO_EVICTION, "true");
        } else {
            // safe-to-evict: "true" would also make the autoscaler skip disruption budgets.
            localVolumes(pod).ifPresent(names -> wanted.put(SAFE_VOLUMES, names));
        }
        Set<String> managed =
                new TreeSet<>(
                        List.of(SAFE_TO_EVICT, SAFE_VOLUMES, DO_NOT_DISRUPT, PREFER_NO_EVICTION));
        managed.removeIf(key -> isUsers(pod, key));
        wanted.keySet().retainAll(managed);
        if (!wanted.isEmpty()) {
            wanted.put(Marks.EVICTION_MARKS_ANNOTATION, ModelJson.tree(wanted).toString());
        }
        wanted.put(
                Marks.EVICTION_REASON_ANNOTATION,
                overriddenByUser(pod)
                        ? reason + " (the pod's own autoscaler annotation takes precedence)"
                        : reason);
        if (protection.protect()) {
            wanted.put(Marks.EVICTION_CAUSE_ANNOTATION, protection.code());
        }
        managed.addAll(
                List.of(
                        Marks.EVICTION_CAUSE_ANNOTATION,
                        Marks.EVICTION_MARKS_ANNOTATION,
                        Marks.EVICTION_REASON_ANNOTATION));

        Map<String, Optional<String>> changes = new TreeMap<>();
        for (String key : managed) {
            if (!Objects.equals(wanted.get(key), annotations(pod).get(key))) {
                changes.put(key, Optional.ofNullable(wanted.get(key)));
            }
        }
        return changes;
    }

    /** Whether the user has told either autoscaler what to do with this pod. */
    public static boolean overriddenByUser(Pod pod) {
        return isUsers(pod, SAFE_TO_EVICT) || isUsers(pod, DO_NOT_DISRUPT);
    }

    public static boolean isUsers(Pod pod, String key) {
        String value = annotations(pod).get(key);
        if (value == null) {
            return false;
        }
        try {
            JsonNode ours =
                    ModelJson.parse(
                            annotations(pod).getOrDefault(Marks.EVICTION_MARKS_ANNOTATION, "{}"));
            return !value.equals(ours.path(key).textValue());
        } catch (IllegalArgumentException damagedRecord) {
            return true;
        }
    }

    /** The names of the volumes that Cluster Autoscaler takes for local storage, by commas. */
    public static Optional<String> localVolumes(Pod pod) {
        return ModelJson.orEmpty(pod.getSpec().getVolumes()).stream()
                .filter(
                        volume ->
                                volume.getHostPath() != null
                                        || (volume.getEmptyDir() != null
                                                && !"Memory"
                                                        .equals(volume.getEmptyDir().getMedium())))
                .map(Volume::getName)
                .reduce((names, name) -> names + "," + name);
    }

    private static Map<String, String> annotations(Pod pod) {
        return ModelJson.orEmpty(pod.getMetadata().getAnnotations());
    }
}

package dev.flinkpool.pod;

import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;

/** Makes a parked pod the one that a ReplicaSet deletes first: every admitted pod costs more. */
final class ParkedCost implements PodDecorator {
    static final String KEY = "controller.kubernetes.io/pod-deletion-cost";
    static final int PARKED = -1000;

    @Override
    public void decorate(PodTemplateSpec template) {
        Map<String, String> annotations =
                new TreeMap<>(ModelJson.orEmpty(template.getMetadata().getAnnotations()));
        String own = annotations.put(KEY, String.valueOf(PARKED));
        if (own != null && isAboveParked(own)) {
            annotations.put(Marks.SAVED_COST_ANNOTATION, own);
        }
        template.getMetadata().setAnnotations(annotations);
    }

    /** False too for text that the API server would refuse as a cost. */
    static boolean isAboveParked(String cost) {
        return cost.matches("0|-?[1-9][0-9]{0,9}")
                && Long.parseLong(cost) > PARKED
                && Long.parseLong(cost) <= Integer.MAX_VALUE;
    }
}

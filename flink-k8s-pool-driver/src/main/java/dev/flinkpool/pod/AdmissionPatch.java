package dev.flinkpool.pod;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.TextNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSchedulingGate;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Toleration;

/**
 * The one JSON Patch that turns a parked pod into a TaskManager. It fails as a whole unless it
 * meets the same pod, still parked, and it leaves alone what others have written meanwhile.
 */
public final class AdmissionPatch {
    private final JsonPatch operations;

    private AdmissionPatch(String uid) {
        operations = JsonPatch.forUid(uid);
    }

    /**
     * Builds the patch.
     *
     * @param parked the pod as it was seen
     * @param admitted a copy with the annotations, labels, tolerations and affinity that it should
     *     get
     * @throws IllegalArgumentException if {@code parked} lacks the driver's gate
     */
    public static String of(Pod parked, Pod admitted) {
        AdmissionPatch patch = new AdmissionPatch(parked.getMetadata().getUid());
        JsonNode before = ModelJson.tree(parked);
        JsonNode after = ModelJson.tree(admitted);

        patch.removeGate(parked);
        restoreCost(after.at("/metadata/annotations"));
        for (String path : List.of("/metadata/annotations", "/metadata/labels", "/spec/affinity")) {
            patch.changeFields(path, before.at(path), after.at(path));
        }
        patch.appendTolerations(parked, admitted);
        return patch.operations.toString();
    }

    private void removeGate(Pod parked) {
        int index =
                ModelJson.orEmpty(parked.getSpec().getSchedulingGates()).stream()
                        .map(PodSchedulingGate::getName)
                        .collect(Collectors.toList())
                        .indexOf(Marks.GATE);
        if (index < 0) {
            throw new IllegalArgumentException(
                    "Pod " + parked.getMetadata().getName() + " is not parked.");
        }
        String gate = "/spec/schedulingGates/" + index;
        operations.test(gate + "/name", TextNode.valueOf(Marks.GATE)).remove(gate);
    }

    private static void restoreCost(JsonNode annotations) {
        if (!annotations.isObject()) {
            return;
        }
        ObjectNode editable = (ObjectNode) annotations;
        JsonNode saved = editable.remove(Marks.SAVED_COST_ANNOTATION);
        // A cost above ours was set on the pod itself, and is newer than the saved one.
        if (!ParkedCost.isAboveParked(editable.path(ParkedCost.KEY).asText())) {
            editable.remove(ParkedCost.KEY);
            if (saved != null && ParkedCost.isAboveParked(saved.asText())) {
                editable.set(ParkedCost.KEY, saved);
            }
        }
    }

    private void changeFields(String path, JsonNode before, JsonNode after) {
        if (before.isMissingNode()) {
            if (!after.isEmpty()) {
                operations.set(path, after);
            }
            return;
        }
        Set<String> names = new TreeSet<>();
        before.fieldNames().forEachRemaining(names::add);
        after.fieldNames().forEachRemaining(names::add);
        for (String name : names) {
            String field = path + "/" + ModelJson.segment(name);
            if (!after.has(name)) {
                operations.remove(field);
            } else if (!after.get(name).equals(before.get(name))) {
                operations.set(field, after.get(name));
            }
        }
    }

    /** The API server lets tolerations only grow. */
    private void appendTolerations(Pod parked, Pod admitted) {
        List<Toleration> present = ModelJson.orEmpty(parked.getSpec().getTolerations());
        List<Toleration> added =
                new ArrayList<>(ModelJson.orEmpty(admitted.getSpec().getTolerations()));
        added.removeAll(present);
        if (present.isEmpty() && !added.isEmpty()) {
            operations.set("/spec/tolerations", ModelJson.tree(added));
        } else {
            added.forEach(
                    toleration ->
                            operations.set("/spec/tolerations/-", ModelJson.tree(toleration)));
        }
    }
}

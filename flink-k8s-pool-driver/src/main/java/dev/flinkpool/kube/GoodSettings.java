package dev.flinkpool.kube;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.config.NodePoolObject;
import dev.flinkpool.pod.ModelJson;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;

/** Inputs that gave valid pools, in a form that the next leader can start from. */
final class GoodSettings {

    final Map<String, String> data;
    final List<NodePoolObject> objects;

    GoodSettings(Map<String, String> data, List<NodePoolObject> objects) {
        this.data = new TreeMap<>(data);
        this.objects = objects;
    }

    /** Empty if someone has damaged the text. */
    static Optional<GoodSettings> parse(String json) {
        JsonNode tree;
        try {
            tree = ModelJson.parse(json);
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
        JsonNode entries = tree.path("data");
        Map<String, String> data = new TreeMap<>();
        entries.fieldNames().forEachRemaining(key -> data.put(key, entries.get(key).asText()));
        List<NodePoolObject> objects = new ArrayList<>();
        tree.path("nodePools").forEach(object -> objects.add(NodePoolObject.of(object)));
        return entries.isObject() ? Optional.of(new GoodSettings(data, objects)) : Optional.empty();
    }

    String toJson() {
        return ModelJson.tree(
                        Map.of(
                                "data",
                                data,
                                "nodePools",
                                objects.stream().map(NodePoolObject::toJson).collect(toList())))
                .toString();
    }
}

package dev.flinkpool.config;

import com.google.auto.value.AutoValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;

/** What the driver reads from one OpenYurt NodePool object. */
@AutoValue
public abstract class NodePoolObject {
    NodePoolObject() {}

    public abstract String name();

    public abstract Map<String, String> labels();

    /** Each has a key and an effect, and may have a value. */
    public abstract List<Map<String, String>> taints();

    /** Reads the object's JSON. */
    public static NodePoolObject of(JsonNode object) {
        List<Map<String, String>> taints = new ArrayList<>();
        for (JsonNode taint : object.at("/spec/taints")) {
            Map<String, String> fields = texts(taint);
            fields.keySet().retainAll(Set.of("key", "value", "effect"));
            taints.add(fields);
        }
        return new AutoValue_NodePoolObject(
                object.at("/metadata/name").asText(),
                texts(object.at("/metadata/labels")),
                List.copyOf(taints));
    }

    /** What {@link #of} reads back. */
    public Map<String, Object> toJson() {
        return new TreeMap<>(
                Map.of(
                        "metadata",
                        new TreeMap<>(Map.of("name", name(), "labels", labels())),
                        "spec",
                        Map.of("taints", taints())));
    }

    private static Map<String, String> texts(JsonNode map) {
        Map<String, String> texts = new TreeMap<>();
        map.fieldNames().forEachRemaining(key -> texts.put(key, map.get(key).asText("")));
        return texts;
    }
}

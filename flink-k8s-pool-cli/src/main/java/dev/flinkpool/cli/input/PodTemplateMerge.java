package dev.flinkpool.cli.input;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.ObjectNode;

/** How the operator lays a component's pod template over the common one. */
final class PodTemplateMerge {
    static final String BY_NAME = "kubernetes.operator.pod-template.merge-arrays-by-name";

    private final String component;
    private final boolean byName;
    private final Consumer<String> warnings;

    PodTemplateMerge(String component, boolean byName, Consumer<String> warnings) {
        this.component = component;
        this.byName = byName;
        this.warnings = warnings;
    }

    JsonNode apply(JsonNode common, JsonNode own) {
        return merge("", common, own);
    }

    private JsonNode merge(String field, JsonNode below, JsonNode above) {
        if (below.isArray() && above.isArray()) {
            return mergeLists(field, below, above);
        }
        if (!below.isObject()) {
            return above;
        }
        ObjectNode merged = below.deepCopy();
        above.fieldNames()
                .forEachRemaining(
                        name -> merged.set(name, merge(name, below.path(name), above.get(name))));
        return merged;
    }

    private JsonNode mergeLists(String field, JsonNode below, JsonNode above) {
        boolean named =
                byName
                        && Stream.of(below, above)
                                .flatMap(list -> StreamSupport.stream(list.spliterator(), false))
                                .allMatch(item -> item.has("name"));
        Map<String, JsonNode> items = slots(below, named);
        slots(above, named)
                .forEach(
                        (slot, item) ->
                                items.merge(slot, item, (old, own) -> mergeItems(field, old, own)));
        return JsonNodeFactory.instance.arrayNode().addAll(items.values());
    }

    private JsonNode mergeItems(String field, JsonNode below, JsonNode above) {
        if (!below.isObject()) {
            // The operator merges only fields, so of two plain items the common one stays.
            if (!below.equals(above)) {
                warnings.accept(
                        String.format(
                                "The operator drops %s from the %s of %s.podTemplate, since podTemplate has an item in that place. Give the list in one of them.",
                                above, field, component));
            }
            return below;
        }
        if (below.has("name")
                && above.has("name")
                && !below.get("name").equals(above.get("name"))) {
            warnings.accept(
                    String.format(
                            "The operator merges %s by position, so %s of podTemplate and %s of %s.podTemplate become one. Set %s to true.",
                            field, below.get("name"), above.get("name"), component, BY_NAME));
        }
        return merge(field, below, above);
    }

    private static Map<String, JsonNode> slots(JsonNode list, boolean named) {
        Map<String, JsonNode> slots = new LinkedHashMap<>();
        for (int i = 0; i < list.size(); i++) {
            slots.put(named ? list.get(i).get("name").asText() : String.valueOf(i), list.get(i));
        }
        return slots;
    }
}

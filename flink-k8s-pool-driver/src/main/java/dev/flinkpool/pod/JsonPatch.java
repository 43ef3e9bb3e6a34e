package dev.flinkpool.pod;

import java.util.Map;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.NullNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.TextNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;

/** Builds a JSON Patch. One for the API server applies only to the object with a given UID. */
public final class JsonPatch {
    private final ArrayNode operations = JsonNodeFactory.instance.arrayNode();

    JsonPatch() {}

    public static JsonPatch forUid(String uid) {
        return new JsonPatch().test("/metadata/uid", TextNode.valueOf(uid));
    }

    public JsonPatch test(String path, JsonNode value) {
        return step("test", path, value);
    }

    public JsonPatch set(String path, JsonNode value) {
        return step("add", path, value);
    }

    JsonPatch remove(String path) {
        operation("remove", path);
        return this;
    }

    JsonPatch step(String op, String path, JsonNode value) {
        operation(op, path).set("value", value);
        return this;
    }

    /** An empty value expects the annotation to be absent. */
    public JsonPatch testAnnotation(String key, String value) {
        return test(annotation(key), value.isEmpty() ? NullNode.instance : TextNode.valueOf(value));
    }

    /** The object must have annotations already. */
    public JsonPatch setAnnotation(String key, String value) {
        return set(annotation(key), TextNode.valueOf(value));
    }

    /** Sets each annotation of the object as it was seen, or removes it if the value is empty. */
    public JsonPatch changeAnnotations(HasMetadata seen, Map<String, Optional<String>> changes) {
        if (ModelJson.orEmpty(seen.getMetadata().getAnnotations()).isEmpty()) {
            // Null matches an absent field, so annotations added meanwhile are not wiped.
            test("/metadata/annotations", NullNode.instance);
            set("/metadata/annotations", JsonNodeFactory.instance.objectNode());
        }
        changes.forEach(
                (key, value) ->
                        value.ifPresentOrElse(
                                text -> setAnnotation(key, text), () -> remove(annotation(key))));
        return this;
    }

    /** A patched copy. */
    JsonNode appliedTo(JsonNode document) {
        return org.apache.flink.kubernetes.shaded.io.fabric8.zjsonpatch.JsonPatch.apply(
                operations, document.deepCopy());
    }

    @Override
    public String toString() {
        return operations.toString();
    }

    private ObjectNode operation(String op, String path) {
        return operations.addObject().put("op", op).put("path", path);
    }

    private static String annotation(String key) {
        return "/metadata/annotations/" + ModelJson.segment(key);
    }
}

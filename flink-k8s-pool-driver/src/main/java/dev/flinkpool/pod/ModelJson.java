package dev.flinkpool.pod;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.core.JsonProcessingException;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.SerializationFeature;
import org.jspecify.annotations.Nullable;

/** Converts between fabric8's model and JSON. Fields that this fabric8 does not know survive. */
public final class ModelJson {
    private static final ObjectMapper MAPPER =
            new ObjectMapper().enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS);

    private ModelJson() {}

    /** Maps come out sorted, so equal objects give equal text. */
    public static JsonNode tree(Object model) {
        return MAPPER.valueToTree(model);
    }

    public static JsonNode parse(String json) {
        try {
            return MAPPER.readTree(json);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(e.getOriginalMessage(), e);
        }
    }

    /** Throws {@link IllegalArgumentException} if a value does not fit its field. */
    public static <T> T model(JsonNode tree, Class<T> type) {
        return MAPPER.convertValue(tree, type);
    }

    /** Escapes one name for a JSON Pointer. */
    public static String segment(String name) {
        return name.replace("~", "~0").replace("/", "~1");
    }

    /** fabric8 leaves a missing list null in some versions and empty in others. */
    static <T> List<T> plus(@Nullable List<T> list, T item) {
        List<T> longer = new ArrayList<>(orEmpty(list));
        longer.add(item);
        return longer;
    }

    public static <T> List<T> orEmpty(@Nullable List<T> list) {
        return list == null ? List.of() : list;
    }

    public static Map<String, String> orEmpty(@Nullable Map<String, String> map) {
        return map == null ? Map.of() : map;
    }
}

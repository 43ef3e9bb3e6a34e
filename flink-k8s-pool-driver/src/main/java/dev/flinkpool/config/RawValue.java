package dev.flinkpool.config;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.core.JsonParser;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.core.JsonProcessingException;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.core.type.TypeReference;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.DeserializationFeature;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.dataformat.yaml.YAMLMapper;

/**
 * An option's value as it reaches the JobManager. Flink turns a nested YAML map into longer keys
 * and a YAML list into text; {@code -D} flags and the operator pass text in YAML or in Flink's
 * older {@code a:1,b:2;c:3} syntax. Every form reads the same here.
 */
final class RawValue {
    private static final ObjectMapper YAML =
            new YAMLMapper()
                    .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
                    .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                    .enable(DeserializationFeature.ACCEPT_SINGLE_VALUE_AS_ARRAY);
    private static final Pattern YAML_START =
            Pattern.compile(
                    "[\\[{].*|-\\s.*|[^\\s,;:]+:\\s[^\\n]*\\n.*|[^\\s,;:]+:\\n.*", Pattern.DOTALL);
    private static final Pattern PAIR = Pattern.compile("([^:=]+)[:=](.*)", Pattern.DOTALL);

    private final String text;
    private final Map<String, String> entries;

    /** {@code entries} are the keys below the option's own, without it. */
    RawValue(String text, Map<String, String> entries) {
        this.text = text.trim();
        this.entries = entries;
    }

    String text() {
        return text;
    }

    Map<String, String> entries() {
        return entries;
    }

    boolean isYaml() {
        return YAML_START.matcher(text).matches();
    }

    List<String> asList() {
        if (!isYaml()) {
            return split(text, "[,;]").stream().map(RawValue::unquote).collect(Collectors.toList());
        }
        return withoutGaps(
                yaml(text, new TypeReference<List<String>>() {}, "a list of plain values"));
    }

    Map<String, String> asMap() {
        Map<String, String> map = new TreeMap<>();
        if (isYaml()) {
            map.putAll(
                    yaml(
                            text,
                            new TypeReference<Map<String, String>>() {},
                            "a map of plain values"));
        } else {
            map.putAll(pairs(split(text, "[,;]")));
        }
        map.putAll(entries);
        withoutGaps(map.values());
        return map;
    }

    List<Map<String, String>> asListOfMaps() {
        List<Map<String, String>> maps = new ArrayList<>();
        if (isYaml()) {
            maps.addAll(
                    yaml(
                            text,
                            new TypeReference<List<Map<String, String>>>() {},
                            "a list of maps"));
        } else {
            split(text, ";").forEach(item -> maps.add(pairs(split(item, ","))));
        }
        if (!entries.isEmpty()) {
            maps.add(entries);
        }
        withoutGaps(maps).forEach(map -> withoutGaps(map.values()));
        return maps;
    }

    static JsonNode tree(String yaml) {
        return yaml(yaml, new TypeReference<JsonNode>() {}, "YAML or JSON");
    }

    /** Flattens YAML as Flink flattens its configuration file. */
    static void flatten(String key, JsonNode node, Map<String, String> into) {
        if (node.isObject() && (key.isEmpty() || !node.isEmpty())) {
            String prefix = key.isEmpty() ? "" : key + ".";
            node.fieldNames()
                    .forEachRemaining(name -> flatten(prefix + name, node.get(name), into));
        } else if (!node.isNull()) {
            into.put(key, node.isValueNode() ? node.asText() : node.toString());
        }
    }

    private static <T> T yaml(String yaml, TypeReference<T> type, String expected) {
        try {
            return YAML.readValue(yaml, type);
        } catch (JsonProcessingException e) {
            throw new BadValueException(
                    String.format(
                            "Write %s, and quote text that has brackets or braces. The parser says: %s",
                            expected,
                            String.valueOf(e.getOriginalMessage()).replaceAll("\\s+", " ")));
        }
    }

    private static <C extends Collection<?>> C withoutGaps(C values) {
        if (values.stream().anyMatch(Objects::isNull)) {
            throw new BadValueException("Give every entry a value.");
        }
        return values;
    }

    private static Map<String, String> pairs(List<String> items) {
        Map<String, String> map = new TreeMap<>();
        for (String item : items) {
            Matcher pair = PAIR.matcher(item);
            if (!pair.matches()) {
                throw new BadValueException("Write '" + item + "' as name:value.");
            }
            if (map.put(unquote(pair.group(1)), unquote(pair.group(2))) != null) {
                throw new BadValueException("Give '" + pair.group(1) + "' only once.");
            }
        }
        return map;
    }

    private static List<String> split(String text, String separator) {
        return Arrays.stream(text.split(separator, -1))
                .map(String::trim)
                .filter(item -> !item.isEmpty())
                .collect(Collectors.toList());
    }

    private static String unquote(String text) {
        return text.trim().replaceFirst("^(['\"])(.*)\\1$", "$2");
    }

    @Override
    public String toString() {
        return entries.isEmpty() ? text : text + entries;
    }
}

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
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.core.type.TypeReference;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.DeserializationFeature;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.ObjectMapper;

/**
 * An option's value as it reaches the JobManager. Flink turns a nested YAML map into longer keys
 * and a YAML list into text; {@code -D} flags and the operator pass text in YAML or in Flink's
 * older {@code a:1,b:2;c:3} syntax. Every form reads the same here.
 */
final class RawValue {
    private static final ObjectMapper TYPES =
            new ObjectMapper().enable(DeserializationFeature.ACCEPT_SINGLE_VALUE_AS_ARRAY);
    private static final Pattern YAML_START =
            Pattern.compile(
                    "[\\[{#].*|(-|---)\\s.*|[^\\s,;:]+:( [^\\n]*)?\\r?\\n.*", Pattern.DOTALL);
    private static final Pattern PAIR = Pattern.compile("([^:=]+)[:=](.*)", Pattern.DOTALL);

    private final String text;
    private final Map<String, String> entries;

    /** {@code entries} are the keys below the option's own, without it. */
    RawValue(String text, Map<String, String> entries) {
        this.text = text.trim();
        this.entries = new TreeMap<>(entries);
        this.entries.replaceAll((key, value) -> value.trim());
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

    private static <T> T yaml(String yaml, TypeReference<T> type, String expected) {
        JsonNode tree = YamlText.tree(yaml);
        if (tree.isContainerNode()) {
            try {
                return TYPES.convertValue(tree, type);
            } catch (IllegalArgumentException wrongShape) {
                throw new BadValueException("Write " + expected + ".");
            }
        }
        throw new BadValueException("Write " + expected + ".");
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

package dev.flinkpool.cli;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.config.PoolSettings;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.YamlParserUtils;

/**
 * Reads a file's keys as Flink would. Where Flink would guess, or would read something other than
 * what the writer meant, it names the cause instead.
 */
final class FlinkKeys {
    static final String FILE = "config.yaml";
    static final String LEGACY_FILE = "flink-conf.yaml";

    private static final String BYTE_ORDER_MARK = "\uFEFF";
    private static final Pattern INVISIBLE_OR_CURLY =
            Pattern.compile("[\\s\\p{Z}\\p{Cf}\\u2018\\u2019\\u201C\\u201D]");

    private FlinkKeys() {}

    static Map<String, String> flatten(YamlFile file, Map<?, ?> document) {
        Map<String, String> keys = new TreeMap<>();
        flatten(file, "", document, keys);
        return keys;
    }

    private static void flatten(
            YamlFile file, String prefix, Map<?, ?> map, Map<String, String> keys) {
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            String key = prefix + entry.getKey();
            Object value = entry.getValue();
            requirePlain(file, key);
            if (value == null) {
                throw file.fault(
                        key + " has no value, which Flink refuses. Give it one, or remove it.");
            } else if (value instanceof Map) {
                flatten(file, key + ".", (Map<?, ?>) value, keys);
            } else {
                String text =
                        value instanceof List
                                ? YamlParserUtils.toYAMLString(value)
                                : value.toString();
                String other = keys.put(key, text);
                if (other != null && !other.equals(text)) {
                    throw file.fault(
                            key
                                    + " has two values, one nested and one flat, and Flink may take"
                                    + " either. Remove one.");
                }
            }
        }
    }

    /** Flink 1.20 reads a flink-conf.yaml line by line, and not as YAML. */
    static Map<String, String> ofLegacy(YamlFile file) {
        if (file.text().indexOf(0) >= 0) {
            throw file.fault("It is not in UTF-8. Save it as UTF-8.");
        }
        Map<String, String> keys = new TreeMap<>();
        int number = 0;
        for (String line : file.text().lines().collect(toList())) {
            number++;
            String content = line.split("#", 2)[0].trim();
            if (content.isEmpty() || content.equals(BYTE_ORDER_MARK) || content.equals("---")) {
                continue;
            }
            String[] pair = content.split(": ", 2);
            Optional<String> misreading = misreading(pair);
            if (misreading.isPresent()) {
                throw file.fault(
                        String.format(
                                "Line %d %s, since Flink reads a %s as plain 'key: value' lines."
                                        + " Change the line, or name the file %s.",
                                number, misreading.get(), LEGACY_FILE, FILE));
            }
            requirePlain(file, pair[0].trim());
            keys.put(pair[0].trim(), pair[1].trim());
        }
        return keys;
    }

    private static Optional<String> misreading(String[] pair) {
        if (pair.length == 1) {
            return Optional.of("is nested or has no value, and would be ignored");
        }
        if (pair[0].startsWith(BYTE_ORDER_MARK)) {
            return Optional.of("starts with a byte-order mark, which would be part of the key");
        }
        boolean quoted = pair[1].trim().matches("'[^']*'|\"[^\"]*\"");
        if (pair[0].matches("['\"].*") || (quoted && pair[0].startsWith(PoolSettings.KEY_PREFIX))) {
            return Optional.of("has quotes, which would be kept");
        }
        return Optional.empty();
    }

    /** Such a key is never the one that was meant, and Flink would ignore it in silence. */
    private static void requirePlain(YamlFile file, String key) {
        Matcher odd = INVISIBLE_OR_CURLY.matcher(key);
        if (odd.find() && (key.contains("kubernetes") || odd.start() == 0)) {
            throw file.fault(
                    String.format(
                            "The key '%s' has the character U+%04X in it. Remove it, or indent with plain spaces.",
                            key, odd.group().codePointAt(0)));
        }
    }
}

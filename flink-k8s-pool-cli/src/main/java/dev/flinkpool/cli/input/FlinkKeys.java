package dev.flinkpool.cli.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpool.config.PoolSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;

/**
 * Compares what a loader made of a file's keys with what is written there. It decides no value, and
 * only names what the loader would change, drop or refuse without saying where.
 */
public final class FlinkKeys {
    public static final String FILE = "config.yaml";
    public static final String LEGACY_FILE = "flink-conf.yaml";

    private static final Pattern INVISIBLE_OR_QUOTE =
            Pattern.compile("[\\p{Z}\\p{C}\\p{Pi}\\p{Pf}'\"]");

    /** Flink's keys whose values go into a pod as text. */
    private static final Pattern POD_TEXT =
            Pattern.compile(
                    "^containerized\\.|^kubernetes\\.(cluster-id|namespace|\\w+\\.(labels|annotations|node-selector|tolerations))");

    private final YamlFile file;
    private final String reader;
    private final Consumer<String> warnings;
    private final Map<String, String> values = new HashMap<>();

    /** {@code reader} names the program that loads the file. */
    FlinkKeys(YamlFile file, String reader, Consumer<String> warnings) {
        this.file = file;
        this.reader = reader;
        this.warnings = warnings;
    }

    void compare(JsonNode written, Map<?, ?> loaded) {
        compare("", written, loaded);
    }

    private void compare(String prefix, JsonNode written, Map<?, ?> loaded) {
        for (Map.Entry<?, ?> entry : loaded.entrySet()) {
            String key = prefix + entry.getKey();
            Object value = entry.getValue();
            if (!(entry.getKey() instanceof String)) {
                throw file.fault(
                        "The key "
                                + key
                                + " is not text to Flink, which refuses it. Put it in quotes.");
            }
            requirePlain(file, key);
            JsonNode spelled = written.path((String) entry.getKey());
            if (value == null) {
                throw file.fault(key + " has no value. Give it one, or remove it.");
            } else if (value instanceof Map) {
                if (((Map<?, ?>) value).isEmpty() && PoolSettings.takesText(key)) {
                    warnings.accept(
                            key
                                    + " is an empty map, so it counts as not set. To set it, write '{}' in quotes.");
                }
                compare(key + ".", spelled, (Map<?, ?>) value);
            } else {
                String other = values.put(key, value.toString());
                if (other != null && !other.equals(value.toString())) {
                    throw file.fault(key + " has two values, one nested and one flat. Remove one.");
                }
                if (PoolSettings.takesText(key) || POD_TEXT.matcher(key).find()) {
                    compareSpelling(key, spelled, value);
                }
            }
        }
    }

    private void compareSpelling(String key, JsonNode written, Object loaded) {
        if (written.isArray() && loaded instanceof List) {
            List<?> items = (List<?>) loaded;
            for (int i = 0; i < items.size(); i++) {
                compareSpelling(key, written.path(i), items.get(i));
            }
        } else if (written.isObject() && loaded instanceof Map) {
            ((Map<?, ?>) loaded)
                    .forEach(
                            (name, item) ->
                                    compareSpelling(key, written.path(String.valueOf(name)), item));
        } else if ((loaded instanceof Number || loaded instanceof Boolean)
                && written.isTextual()
                && !written.asText().equals(loaded.toString())) {
            warnings.accept(
                    String.format(
                            "%1$s has %2$s, which %3$s reads as %4$s. To keep it, write '%2$s' in quotes.",
                            key, written.asText(), reader, loaded));
        }
    }

    /** Flink skips such a line of a flink-conf.yaml, and says so only in its log. */
    static void requireKeyOnEachLine(YamlFile file) {
        String[] lines = new String(file.content, UTF_8).split("\r\n|[\r\n]", -1);
        for (int i = 0; i < lines.length; i++) {
            String content = lines[i].split("#", 2)[0].trim();
            if (!content.contains(": ") && content.chars().anyMatch(Character::isLetterOrDigit)) {
                throw file.fault(
                        String.format(
                                "Line %d would be ignored, since Flink reads a %s as plain 'key: value' lines in"
                                        + " UTF-8, with no nesting. Change the line, or name the file %s.",
                                i + 1, LEGACY_FILE, FILE));
            }
        }
    }

    /** Such a key is never the one that was meant, and Flink would ignore it in silence. */
    static void requirePlain(YamlFile file, String key) {
        Matcher odd = INVISIBLE_OR_QUOTE.matcher(key);
        if (odd.find() && (key.contains("kubernetes") || odd.start() == 0)) {
            int character = odd.group().codePointAt(0);
            throw file.fault(
                    String.format(
                            "The key '%s' has the character U+%04X (%s) in it. Remove it, or indent with plain spaces.",
                            key, character, Character.getName(character)));
        }
    }
}

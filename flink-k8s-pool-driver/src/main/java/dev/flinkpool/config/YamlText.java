package dev.flinkpool.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.api.LoadSettings;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.nodes.MappingNode;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.nodes.Node;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.nodes.SequenceNode;

/**
 * Reads YAML or JSON so that every value keeps its spelling: {@code 1.10}, {@code 007} and {@code
 * no} are labels and tags here. Jackson's YAML reader would change them, and misreads aliases.
 */
final class YamlText {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final Set<String> NULLS = Set.of("", "~", "null", "Null", "NULL");
    private static final String MERGE_KEY = "<<";

    /** Aliases can make a short text endless. */
    private static final int MOST_VALUES = 100_000;

    static final int DEEPEST = 50;

    private int values;

    private YamlText() {}

    /** A text with no value in it gives a null node. */
    static JsonNode tree(String text) {
        String yaml = text.replace("\uFEFF", "");
        if (yaml.stripLeading().startsWith("{") || yaml.stripLeading().startsWith("[")) {
            // JSON may be indented with tabs, and has none inside its strings.
            yaml = yaml.replace('\t', ' ');
        }
        Optional<String> tooDeep = Nesting.fault(yaml.getBytes(UTF_8), DEEPEST);
        if (tooDeep.isPresent()) {
            throw new BadValueException(tooDeep.get());
        }
        try {
            return new Compose(LoadSettings.builder().setLabel("the text").build())
                    .composeString(yaml)
                    .map(root -> new YamlText().convert(root))
                    .orElse(NODES.nullNode());
        } catch (YamlEngineException e) {
            throw new BadValueException(
                    "Write YAML or JSON, and quote text that has brackets or braces. The parser says: "
                            + String.valueOf(e.getMessage()).replaceAll("\\s+", " ").trim());
        }
    }

    /** Flattens a map as Flink flattens its configuration file. */
    static void flatten(String key, JsonNode node, Map<String, String> into) {
        if (node.isObject() && (key.isEmpty() || !node.isEmpty())) {
            String prefix = key.isEmpty() ? "" : key + ".";
            node.fieldNames()
                    .forEachRemaining(name -> flatten(prefix + name, node.get(name), into));
        } else if (node.isNull()) {
            throw new BadValueException("Give '" + key + "' a value.");
        } else if (into.put(key, node.isValueNode() ? node.asText() : node.toString()) != null) {
            throw new BadValueException("Give '" + key + "' only once.");
        }
    }

    private JsonNode convert(Node node) {
        if (++values > MOST_VALUES) {
            throw new BadValueException(
                    "Use fewer aliases or values: the limit is " + MOST_VALUES + " values.");
        }
        if (node instanceof MappingNode) {
            return map((MappingNode) node);
        }
        if (node instanceof SequenceNode) {
            ArrayNode list = NODES.arrayNode();
            ((SequenceNode) node).getValue().forEach(item -> list.add(convert(item)));
            return list;
        }
        return scalar((ScalarNode) node);
    }

    private ObjectNode map(MappingNode node) {
        ObjectNode map = NODES.objectNode();
        for (NodeTuple entry : node.getValue()) {
            if (!(entry.getKeyNode() instanceof ScalarNode)) {
                throw new BadValueException("Quote text that has braces: '{{nodepool-name}}'.");
            }
            String key = ((ScalarNode) entry.getKeyNode()).getValue();
            if (map.replace(key, convert(entry.getValueNode())) != null) {
                throw new BadValueException("Give '" + key + "' only once.");
            }
        }
        if (map.path(MERGE_KEY).isObject()) {
            JsonNode inherited = map.remove(MERGE_KEY);
            inherited
                    .fieldNames()
                    .forEachRemaining(key -> map.putIfAbsent(key, inherited.get(key)));
        }
        return map;
    }

    private static JsonNode scalar(ScalarNode node) {
        String text = node.getValue();
        if (!node.isPlain()) {
            return NODES.textNode(text);
        }
        if (NULLS.contains(text)) {
            return NODES.nullNode();
        }
        if (text.equals("true") || text.equals("false")) {
            return NODES.booleanNode(text.equals("true"));
        }
        return text.matches("0|-?[1-9][0-9]{0,17}")
                ? NODES.numberNode(Long.parseLong(text))
                : NODES.textNode(text);
    }
}

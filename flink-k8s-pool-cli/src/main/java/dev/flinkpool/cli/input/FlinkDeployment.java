package dev.flinkpool.cli.input;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.flinkpool.config.PoolSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.StreamSupport;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.annotation.JsonSetter;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.annotation.Nulls;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;

/** What the Flink Kubernetes Operator makes of a FlinkDeployment, as far as the driver goes. */
final class FlinkDeployment {
    private static final String KIND = "FlinkDeployment";
    private static final String BLUE_GREEN = "FlinkBlueGreenDeployment";
    private static final ConfigOption<Boolean> MERGE_BY_NAME =
            ConfigOptions.key(PodTemplateMerge.BY_NAME).booleanType().defaultValue(false);

    /** Kubernetes takes a key with no value, such as an empty "volumes:", as absent. */
    private static final ObjectMapper MAPPER =
            new ObjectMapper()
                    .setDefaultSetterInfo(JsonSetter.Value.construct(Nulls.SKIP, Nulls.SKIP));

    private final YamlFile file;
    private final JsonNode metadata;
    private final boolean isBlueGreen;
    private final JsonNode spec;
    private final JsonNode spelledSpec;

    private FlinkDeployment(YamlFile file, JsonNode object, JsonNode spelled) {
        this.file = file;
        this.metadata = object.path("metadata");
        this.isBlueGreen = object.path("kind").asText().equals(BLUE_GREEN);
        String path = isBlueGreen ? "/spec/template/spec" : "/spec";
        this.spec = object.at(path);
        this.spelledSpec = spelled.at(path);
    }

    /** {@code name} picks one of several. */
    static FlinkDeployment among(YamlFile file, List<JsonNode> spelled, Optional<String> name) {
        List<JsonNode> objects = objectsIn(file.asApplied());
        List<JsonNode> spelledObjects = objectsIn(spelled);
        Map<String, FlinkDeployment> found = new TreeMap<>();
        for (int i = 0; i < objects.size(); i++) {
            JsonNode object = objects.get(i);
            String objectName = object.at("/metadata/name").asText("");
            if (List.of(KIND, BLUE_GREEN).contains(object.path("kind").asText())
                    && found.put(
                                    objectName,
                                    new FlinkDeployment(file, object, spelledObjects.get(i)))
                            != null) {
                throw file.fault(
                        "It has two FlinkDeployments named '" + objectName + "'. Pass one.");
            }
        }
        if (found.isEmpty()) {
            List<String> kinds =
                    objects.stream().map(object -> object.path("kind").asText()).collect(toList());
            throw file.fault(
                    "It has objects of kind " + kinds + ", but none of kind FlinkDeployment.");
        }
        if (found.containsKey("")) {
            throw file.fault("A FlinkDeployment has no metadata.name, which is its cluster id.");
        }
        if (found.size() == 1) {
            return found.values().iterator().next();
        }
        return name.map(found::get)
                .or(() -> name.map(id -> found.get(id.replaceFirst("-(blue|green)$", ""))))
                .orElseThrow(
                        () ->
                                file.fault(
                                        "It has the FlinkDeployments "
                                                + found.keySet()
                                                + ". Give one's name as the cluster id."));
    }

    private static List<JsonNode> objectsIn(List<JsonNode> documents) {
        List<JsonNode> objects = new ArrayList<>();
        for (JsonNode document : documents) {
            if (document.has("items")) {
                document.get("items").forEach(objects::add);
            } else if (!document.isNull()) {
                objects.add(document);
            }
        }
        return objects;
    }

    Configuration configuration(Consumer<String> warnings) {
        if (spec.path("mode").asText().equalsIgnoreCase("standalone")) {
            throw file.fault(
                    "spec.mode is standalone, where Flink starts no TaskManagers of its own. Use native.");
        }
        Configuration keys = new Configuration();
        if (spec.hasNonNull("flinkConfiguration")) {
            JsonNode options = spec.get("flinkConfiguration");
            if (!options.isObject()) {
                throw file.fault(
                        "spec.flinkConfiguration is not a map. Write it as 'key: value' lines.");
            }
            new FlinkKeys(file, "kubectl", warnings)
                    .compare(
                            spelledSpec.path("flinkConfiguration"),
                            MAPPER.convertValue(options, Map.class));
            flatten("", options, keys, warnings);
        }
        // The first of the two FlinkDeployments that the operator makes of it.
        String suffix = isBlueGreen ? "-blue" : "";
        keys.set(KubernetesConfigOptions.CLUSTER_ID, metadata.path("name").asText() + suffix);
        text(metadata, "namespace").ifPresent(v -> keys.set(KubernetesConfigOptions.NAMESPACE, v));
        Map.of(
                        "image", KubernetesConfigOptions.CONTAINER_IMAGE,
                        "imagePullPolicy", KubernetesConfigOptions.CONTAINER_IMAGE_PULL_POLICY,
                        "serviceAccount", KubernetesConfigOptions.KUBERNETES_SERVICE_ACCOUNT)
                .forEach(
                        (field, option) ->
                                text(spec, field).ifPresent(v -> keys.setString(option.key(), v)));
        if (spec.at("/job/upgradeMode").asText().equals("last-state")
                && !keys.contains(CheckpointingOptions.CHECKPOINTING_INTERVAL)) {
            keys.setString(CheckpointingOptions.CHECKPOINTING_INTERVAL.key(), "5 min");
        }
        resourcesOf("taskManager").configureTaskManager(keys);
        return keys;
    }

    /** Unlike Flink, the operator joins a list's items with semicolons. */
    private void flatten(String key, JsonNode node, Configuration into, Consumer<String> warnings) {
        if (node.isObject()) {
            String prefix = key.isEmpty() ? "" : key + ".";
            node.fieldNames()
                    .forEachRemaining(
                            name -> flatten(prefix + name, node.get(name), into, warnings));
        } else if (!node.isArray()) {
            into.setString(key, node.asText());
        } else if (!node.isEmpty()) {
            List<JsonNode> items =
                    StreamSupport.stream(node.spliterator(), false).collect(toList());
            if (items.stream().anyMatch(JsonNode::isContainerNode)) {
                throw file.fault(
                        key
                                + " is a list of maps or lists, which the operator turns into empty text."
                                + " Write it as one string: '[{name: value}]', in quotes.");
            }
            into.setString(key, items.stream().map(JsonNode::asText).collect(joining(";")));
        } else if (PoolSettings.takesText(key)) {
            warnings.accept(
                    key
                            + " is an empty list, so it counts as not set. To set it, write '[]' in quotes.");
        }
    }

    Optional<String> flinkVersion() {
        return text(spec, "flinkVersion");
    }

    /** The operator gives Flink 1 a flink-conf.yaml. */
    boolean getsLegacyFile() {
        return flinkVersion().filter(version -> version.startsWith("v1_")).isPresent();
    }

    /**
     * The common pod template, with the component's own on top.
     *
     * @param component {@code taskManager} or {@code jobManager}
     */
    Optional<Pod> templateOf(String component, Configuration keys, Consumer<String> warnings) {
        PodTemplateMerge merge = new PodTemplateMerge(component, keys.get(MERGE_BY_NAME), warnings);
        Optional<JsonNode> common = template(spec);
        Optional<JsonNode> own = template(spec.path(component));
        Optional<JsonNode> merged =
                common.isPresent() && own.isPresent()
                        ? Optional.of(merge.apply(common.get(), own.get()))
                        : common.or(() -> own);
        return resourcesOf(component).addTo(merged.map(this::toPod));
    }

    /** The operator merges what fabric8's model keeps, which is no null and no empty list. */
    private Optional<JsonNode> template(JsonNode owner) {
        return owner.hasNonNull("podTemplate")
                ? Optional.of(MAPPER.valueToTree(toPod(owner.get("podTemplate"))))
                : Optional.empty();
    }

    private Pod toPod(JsonNode tree) {
        try {
            return MAPPER.convertValue(tree, Pod.class);
        } catch (IllegalArgumentException e) {
            String why = String.valueOf(e.getMessage()).replaceAll("\\s+", " ");
            throw file.fault("A podTemplate is not a valid Pod: " + why);
        }
    }

    private OperatorResources resourcesOf(String component) {
        return new OperatorResources(file, component, spec.path(component));
    }

    private static Optional<String> text(JsonNode owner, String field) {
        return Optional.of(owner.path(field).asText("")).filter(text -> !text.isBlank());
    }
}

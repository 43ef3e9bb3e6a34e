package dev.flinkpool.config;

import com.google.auto.value.AutoValue;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.MissingNode;

/** What is done for a pod with, or without, a dataset. A tier is named by a node label's key. */
@AutoValue
public abstract class CacheProfile {
    /** The tier of the nodes that hold the cache. */
    public static final String NODE_TIER = "fluid.io/node";

    /** The tier of the nodes that have the dataset mounted already. */
    public static final String FUSE_TIER = "fluid.io/fuse";

    private static final String AFFINITY_PLUGIN = "NodeAffinityWithCache";
    private static final ValueType<Integer> WEIGHT = ValueType.count(1, 100);

    CacheProfile() {}

    /** Tier to weight, heaviest first. */
    public abstract Map<String, Integer> preferred();

    /** The tiers for a dataset that the pod's label requires. */
    public abstract List<String> required();

    public abstract boolean propagatesMounts();

    /** Whether a pod with no dataset prefers nodes with no cache. */
    public abstract boolean sparesCacheNodes();

    public final boolean hasTier(String key) {
        return preferred().containsKey(key) || required().contains(key);
    }

    static CacheProfile of(
            Map<String, Integer> preferred,
            List<String> required,
            boolean propagatesMounts,
            boolean sparesCacheNodes) {
        return new AutoValue_CacheProfile(preferred, required, propagatesMounts, sparesCacheNodes);
    }

    /** Reads the text under {@code pluginsProfile} in the ConfigMap of Fluid's webhook. */
    static CacheProfile parse(String pluginsProfile) {
        JsonNode profile = YamlText.tree(pluginsProfile);
        JsonNode plugins = profile.at("/plugins/serverful");
        if (!plugins.isObject()) {
            throw new BadValueException("List the plugins under plugins.serverful.");
        }
        List<String> withDataset = names(plugins, "withDataset");
        JsonNode args =
                withDataset.contains(AFFINITY_PLUGIN)
                        ? affinityArgs(profile)
                        : MissingNode.getInstance();
        Map<String, String> weights = new TreeMap<>();
        for (JsonNode tier : list(args, "preferred")) {
            weights.put(tier.path("name").asText(), tier.path("weight").asText());
        }
        List<String> required = names(args, "required");
        required.forEach(KubernetesNames::labelKey);
        return of(
                weights(weights),
                required,
                withDataset.contains("MountPropagationInjector"),
                names(plugins, "withoutDataset").contains("PreferNodesWithoutCache"));
    }

    static Map<String, Integer> weights(Map<String, String> written) {
        List<Map.Entry<String, Integer>> tiers = new ArrayList<>();
        written.forEach(
                (tier, weight) ->
                        tiers.add(Map.entry(KubernetesNames.labelKey(tier), weight(tier, weight))));
        tiers.sort(Map.Entry.comparingByValue(Comparator.reverseOrder()));
        Map<String, Integer> heaviestFirst = new LinkedHashMap<>();
        tiers.forEach(tier -> heaviestFirst.put(tier.getKey(), tier.getValue()));
        return Collections.unmodifiableMap(heaviestFirst);
    }

    private static int weight(String tier, String text) {
        try {
            return WEIGHT.parse(new RawValue(text, Map.of()));
        } catch (BadValueException e) {
            throw new BadValueException(
                    String.format(
                            "Tier '%s' has the weight '%s'. %s To drop a tier, leave it out.",
                            tier, text, e.getMessage()));
        }
    }

    /** As in Fluid, the last entry for a plugin counts. */
    private static JsonNode affinityArgs(JsonNode profile) {
        JsonNode text = MissingNode.getInstance();
        for (JsonNode entry : list(profile, "pluginConfig")) {
            if (entry.path("name").asText().equals(AFFINITY_PLUGIN)) {
                text = entry.path("args");
            }
        }
        JsonNode args = text.isTextual() ? YamlText.tree(text.asText()) : MissingNode.getInstance();
        if (!args.has("preferred") && !args.has("required")) {
            throw new BadValueException(
                    "Give pluginConfig an entry named "
                            + AFFINITY_PLUGIN
                            + " whose args is a block of text (args: |) with 'preferred' or"
                            + " 'required'.");
        }
        return args;
    }

    private static List<String> names(JsonNode parent, String field) {
        List<String> names = new ArrayList<>();
        for (JsonNode item : list(parent, field)) {
            if (!item.isTextual()) {
                throw new BadValueException("Write '" + field + "' as a list of names.");
            }
            names.add(item.asText());
        }
        return List.copyOf(names);
    }

    private static JsonNode list(JsonNode parent, String field) {
        JsonNode list = parent.path(field);
        if (!list.isArray() && !list.isMissingNode() && !list.isNull()) {
            throw new BadValueException("Write '" + field + "' as a list.");
        }
        return list;
    }
}

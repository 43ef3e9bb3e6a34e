package dev.flinkpool.config;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.configuration.IllegalConfigurationException;

/** The {@code cache.} options. */
public final class CacheSettings {
    public static final String DATASETS_KEY = Options.CACHE_DATASETS.key();
    public static final String NODE_SELECTOR_KEY = Options.CACHE_NODE_SELECTOR.key();
    public static final String PROFILE_KEY = Options.CACHE_PROFILE.key();

    private final List<String> datasets;
    private final List<LabelRule> nodeSelector;
    private final Optional<String> profileName;
    private final Optional<Map<String, Integer>> preferred;
    private final Optional<List<String>> required;

    CacheSettings(OptionReader reader) {
        datasets = reader.get(Options.CACHE_DATASETS).orElse(List.of());
        nodeSelector = reader.get(Options.CACHE_NODE_SELECTOR).orElse(List.of());
        profileName = reader.get(Options.CACHE_PROFILE);
        preferred = reader.written("", Options.CACHE_PREFERRED);
        required = reader.written("", Options.CACHE_REQUIRED);
    }

    /** Fluid datasets that count whether or not the pod mounts them. */
    public List<String> datasets() {
        return datasets;
    }

    /** Selects the nodes of a cache that is not Fluid's. Empty if there is none. */
    public List<LabelRule> nodeSelector() {
        return nodeSelector;
    }

    /** The ConfigMap of Fluid's webhook, as {@code namespace/name}. */
    public Optional<String> profileName() {
        return profileName;
    }

    /** The profile of a cluster that names no ConfigMap. */
    public CacheProfile profile() {
        return withOwnTiers(
                CacheProfile.of(
                        Options.CACHE_PREFERRED.defaultValue().orElseThrow(),
                        Options.CACHE_REQUIRED.defaultValue().orElseThrow(),
                        true,
                        false));
    }

    /**
     * Fluid's profile, with any tiers that Flink's configuration sets in place of its own.
     *
     * @throws IllegalConfigurationException if the text is malformed
     */
    public CacheProfile profile(String pluginsProfile) {
        try {
            return withOwnTiers(CacheProfile.parse(pluginsProfile));
        } catch (BadValueException e) {
            throw profileFault("Its pluginsProfile is malformed. " + e.getMessage());
        }
    }

    /** An error that names the key and its value, and then says {@code fix}. */
    public IllegalConfigurationException profileFault(String fix) {
        return new IllegalConfigurationException(
                PROFILE_KEY + " is '" + profileName.orElse("") + "'. " + fix);
    }

    private CacheProfile withOwnTiers(CacheProfile base) {
        return CacheProfile.of(
                preferred.orElse(base.preferred()),
                required.orElse(base.required()),
                base.propagatesMounts(),
                base.sparesCacheNodes());
    }

    static List<LabelRule> someNodes(RawValue raw) {
        List<LabelRule> rules = SelectorSyntax.parse(raw);
        if (rules.isEmpty()) {
            throw new BadValueException(
                    "That is every node. Select the cache's nodes, such as 'cache=alluxio'.");
        }
        return rules;
    }

    static String namespacedName(String text) {
        String[] parts = text.split("/", -1);
        if (parts.length != 2) {
            throw new BadValueException(
                    "Write namespace/name, such as 'fluid-system/webhook-plugins'.");
        }
        return KubernetesNames.objectName(parts[0]) + "/" + KubernetesNames.objectName(parts[1]);
    }
}

package dev.flinkpool.kube;

import dev.flinkpool.config.PoolSettings;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;

/** Follows the ConfigMap of live settings. */
final class SettingsWatch {
    static final Rule RIGHT =
            Rule.inNamespace(
                    "", "configmaps", List.of("list", "watch"), "follow the pools' ConfigMap");

    private final String name;
    private volatile Optional<ConfigMap> latest = Optional.empty();

    private SettingsWatch(String name) {
        this.name = name;
    }

    /** Blocks until it has been read. */
    static SettingsWatch start(KubeApi api, String name) {
        SettingsWatch watch = new SettingsWatch(name);
        api.follow(
                "configmaps",
                ListWatch.Polling.QUICK,
                api.client().configMaps().withField("metadata.name", name),
                new ListWatch.Whole<>(maps -> watch.latest = maps.stream().findFirst()));
        return watch;
    }

    Optional<ConfigMap> latest() {
        return latest;
    }

    /**
     * Neither a missing ConfigMap nor an unreadable one counts as empty: that would remove pools.
     *
     * @throws IllegalConfigurationException if it is either
     */
    Map<String, String> dataOf(Optional<ConfigMap> seen) {
        if (seen.isEmpty()) {
            throw new IllegalConfigurationException(
                    "%sconfig-map is '%s', but the cluster's namespace has no such ConfigMap. Create it; it may be empty.",
                    PoolSettings.KEY_PREFIX, name);
        }
        Map<String, String> binary = seen.get().getBinaryData();
        if (binary != null && !binary.isEmpty()) {
            throw new IllegalConfigurationException(
                    "ConfigMap %s has the binary entries %s. Save them as UTF-8 text.",
                    name, binary.keySet());
        }
        return Objects.requireNonNullElse(seen.get().getData(), Map.of());
    }
}

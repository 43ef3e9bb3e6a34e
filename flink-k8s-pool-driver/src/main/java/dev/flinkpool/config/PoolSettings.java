package dev.flinkpool.config;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;

/** The driver's settings. An instance exists only if every value is valid, and never changes. */
public final class PoolSettings {
    /** What every key of the driver starts with. */
    public static final String KEY_PREFIX = Option.PREFIX;

    private final Map<Option<?>, Object> values = new HashMap<>();
    private final PoolCatalog catalog;
    private final CacheSettings cache;
    private final Optional<VolumeSettings> volume;
    private final List<String> warnings;
    private final boolean intervalIsSet;

    private PoolSettings(OptionReader reader, List<String> warnings) {
        for (Option<?> option : Options.CLUSTER) {
            reader.get(option).ifPresent(value -> values.put(option, value));
        }
        // Settings may be for pools that only the ConfigMap lists.
        boolean listIsHere =
                configMap().isEmpty() || reader.keys().contains(Options.NODE_POOLS.name());
        catalog = new PoolCatalog(reader, scope -> listIsHere);
        intervalIsSet = reader.keys().contains(Options.EVICTION_MIN_INTERVAL.name());
        cache = new CacheSettings(reader);
        volume = VolumeSettings.read(reader);
        this.warnings = List.copyOf(warnings);
    }

    /** Reads only {@code workload}, so that no other key can stop Flink's own driver. */
    public static WorkloadKind workloadOf(Configuration configuration) {
        OptionReader reader = new OptionReader(OptionReader.keysOf(configuration));
        WorkloadKind kind = reader.get(Options.WORKLOAD).orElseThrow();
        reader.throwIfFaulty();
        return kind;
    }

    /**
     * As {@link #warnings()}, and never throws: the misspelt key may be {@code workload} itself.
     */
    public static List<String> warningsOf(Configuration configuration) {
        return Warnings.of(configuration);
    }

    /** Whether this is a key of the driver for which {@code 1.10} and {@code 1.1} differ. */
    public static boolean takesText(String key) {
        return key.startsWith(KEY_PREFIX)
                && KnownKeys.optionOf(key.substring(KEY_PREFIX.length()))
                        .filter(option -> option.type().form().keepsSpelling())
                        .isPresent();
    }

    /**
     * Parses and checks every option.
     *
     * @throws IllegalConfigurationException with one line for each fault: key, value and fix
     */
    public static PoolSettings parse(Configuration configuration) {
        OptionReader reader = new OptionReader(OptionReader.keysOf(configuration));
        PoolSettings settings = new PoolSettings(reader, warningsOf(configuration));
        reader.throwIfFaulty();
        return settings;
    }

    public WorkloadKind workload() {
        return get(Options.WORKLOAD);
    }

    public int reserve() {
        return get(Options.RESERVE);
    }

    public AffinityMode affinityMode() {
        return get(Options.AFFINITY_MODE);
    }

    public SameZone sameZone() {
        return get(Options.SAME_ZONE);
    }

    /** Empty unless each TaskManager has a claim. */
    public Optional<VolumeSettings> volume() {
        return volume;
    }

    public CacheSettings cache() {
        return cache;
    }

    public EvictionPolicy evictionPolicy() {
        return get(Options.EVICTION_POLICY);
    }

    public Duration evictionMinInterval() {
        return get(Options.EVICTION_MIN_INTERVAL);
    }

    /** Whether the user has chosen {@link #evictionMinInterval}. */
    public boolean evictionMinIntervalIsSet() {
        return intervalIsSet;
    }

    public boolean handoverEnabled() {
        return get(Options.HANDOVER_ENABLED);
    }

    public boolean nativeSidecars() {
        return handoverEnabled() && get(Options.HANDOVER_NATIVE_SIDECARS);
    }

    public boolean agentEnabled() {
        return handoverEnabled() && get(Options.AGENT_ENABLED);
    }

    public Duration handoverTimeout() {
        return get(Options.HANDOVER_TIMEOUT);
    }

    public boolean plannedRestart() {
        return get(Options.HANDOVER_PLANNED_RESTART);
    }

    /** The agent does the work, and only a planned restart can put tasks where their state is. */
    public boolean warmState() {
        return agentEnabled() && plannedRestart() && get(Options.HANDOVER_WARM_STATE);
    }

    public boolean warmRescale() {
        return warmState() && get(Options.HANDOVER_WARM_RESCALE);
    }

    public boolean jobManagerHandover() {
        return handoverEnabled() && get(Options.HANDOVER_JOB_MANAGER);
    }

    public long fetchBytesPerSecond() {
        return get(Options.HANDOVER_FETCH_RATE).getBytes();
    }

    /** Keys of the node taints that announce a drain. */
    public List<String> handoverTaints() {
        return get(Options.HANDOVER_TAINTS);
    }

    /** How long a machine has left, by the key of a taint of the user's own. */
    public Map<String, Duration> handoverNotices() {
        return find(Options.HANDOVER_NOTICES).orElse(Map.of());
    }

    public Duration spillOverTimeout() {
        return get(Options.SPILL_OVER_TIMEOUT);
    }

    /** The name of the ConfigMap whose pool and tweak keys apply live. */
    public Optional<String> configMap() {
        return find(Options.CONFIG_MAP);
    }

    /** One line for each key that is unknown, or whose value is unlikely to be what was meant. */
    public List<String> warnings() {
        return warnings;
    }

    /** The pools that Flink's configuration gives by itself: no ConfigMap, no NodePool object. */
    public List<NodePool> pools() {
        return catalog.resolve(List.of());
    }

    public PoolCatalog catalog() {
        return catalog;
    }

    private <T> T get(Option<T> optionWithDefault) {
        return find(optionWithDefault).orElseThrow();
    }

    @SuppressWarnings("unchecked") // Each value came from its own option's parser.
    private <T> Optional<T> find(Option<T> option) {
        return Optional.ofNullable((T) values.get(option));
    }
}

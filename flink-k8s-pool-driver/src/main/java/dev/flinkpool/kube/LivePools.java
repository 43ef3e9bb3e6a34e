package dev.flinkpool.kube;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.NodePoolObject;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Works out the pools from Flink's configuration, the ConfigMap and the NodePool objects. Only
 * pools that have passed their trial reach the engine; otherwise the last good ones stay in force.
 */
public final class LivePools {
    private static final Logger LOG = LoggerFactory.getLogger(LivePools.class);

    /** Edits that are applied together arrive within this, and so cost one handover. */
    private static final Duration INTERVAL = Duration.ofMillis(500);

    private static final int LONGEST_REASON = 4000;

    private final KubeApi api;
    private final PoolSettings settings;
    private final PoolTrial trial;
    private final StatusMap status;
    private final NodePoolWatch nodePools;
    private final @Nullable SettingsWatch configMap;

    // Once following has begun, only its task uses these.
    private @Nullable GoodSettings good;
    private List<NodePool> pools = List.of();
    private String refusal = "";
    private List<Object> judged = List.of();
    private Instant retryAt = Instant.MAX;
    private int failuresInARow;

    private LivePools(KubeApi api, PoolSettings settings, PoolTrial trial, StatusMap status) {
        this.api = api;
        this.settings = settings;
        this.trial = trial;
        this.status = status;
        this.nodePools = new NodePoolWatch(api);
        this.configMap =
                settings.configMap().map(name -> SettingsWatch.start(api, name)).orElse(null);
        this.good = status.lastGood().flatMap(GoodSettings::parse).orElse(null);
    }

    /**
     * What these settings need. Without the status, the last good ones would not outlast a leader.
     */
    static List<Rule> rights(PoolSettings settings) {
        List<Rule> rules = new ArrayList<>();
        if (settings.configMap().isPresent()) {
            rules.add(SettingsWatch.RIGHT);
        }
        if (settings.catalog().needsNodePoolObjects()) {
            rules.add(NodePoolWatch.RIGHT);
        }
        if (!rules.isEmpty()) {
            rules.add(StatusMap.RIGHT);
        }
        return rules;
    }

    /**
     * Blocks until the first pools are known.
     *
     * @throws IllegalConfigurationException if the settings are bad and there are no good ones
     */
    public static LivePools start(
            KubeApi api, PoolSettings settings, PoolTrial trial, StatusMap status) {
        LivePools live = new LivePools(api, settings, trial, status);
        live.judge();
        return live;
    }

    /** Hands the pools to the engine's thread, now and whenever they change. */
    public void feed(Consumer<List<NodePool>> engine) {
        List<NodePool> first = pools;
        api.onEngineThread(() -> engine.accept(first));
        if (!isFixed()) {
            api.repeat("apply the pools' settings", INTERVAL, () -> refresh(engine));
        }
    }

    private boolean isFixed() {
        return rights(settings).isEmpty();
    }

    private void refresh(Consumer<List<NodePool>> engine) {
        if (judged.equals(inputs(latestConfigMap())) && Instant.now().isBefore(retryAt)) {
            return;
        }
        List<NodePool> before = pools;
        try {
            judge();
        } catch (RuntimeException | Error e) {
            retryLater();
            throw e;
        }
        List<NodePool> after = pools;
        if (!after.equals(before)) {
            api.announce(Notice.of(Reason.POOLS_CHANGED, describeChange(before, after)));
            api.onEngineThread(() -> engine.accept(after));
        }
    }

    private void judge() {
        Optional<ConfigMap> seen = latestConfigMap();
        judged = inputs(seen);
        retryAt = Instant.MAX;
        String fault = "";
        try {
            Map<String, String> data = configMap == null ? Map.of() : configMap.dataOf(seen);
            accept(data, objectsFor(data));
        } catch (KubernetesClientException noFaultOfTheSettings) {
            throw noFaultOfTheSettings;
        } catch (RuntimeException | Error e) {
            if (good == null) {
                throw e;
            }
            fault = StringUtils.abbreviate(faultOf(e), LONGEST_REASON);
            fallBackTo(good);
        }
        report(fault, seen);
        if (retryAt.equals(Instant.MAX)) {
            failuresInARow = 0;
        }
    }

    private void retryLater() {
        retryAt = Instant.now().plus(KubeApi.RETRY.pause(++failuresInARow, System.nanoTime()));
    }

    /** Whatever else an edit sets off refuses it too, or it would stop each later JobManager. */
    private static String faultOf(Throwable failure) {
        if (failure instanceof IllegalConfigurationException) {
            return String.valueOf(failure.getMessage());
        }
        LOG.warn("The pools' settings could not be judged.", failure);
        return "The settings could not be judged: " + failure;
    }

    /** A bad edit must not keep NodePool objects from being followed. */
    private void fallBackTo(GoodSettings last) {
        try {
            accept(last.data, objectsFor(last.data));
        } catch (IllegalConfigurationException theObjectsAreAtFault) {
            accept(last.data, last.objects);
        }
    }

    private List<NodePoolObject> objectsFor(Map<String, String> data) {
        if (!settings.catalog().overlaidWith(data).needsNodePoolObjects()) {
            return List.of();
        }
        try {
            nodePools.follow();
        } catch (IllegalConfigurationException e) {
            // A CRD or a right can arrive with no event that we would see.
            retryLater();
            throw e;
        }
        return nodePools.objects();
    }

    private void accept(Map<String, String> data, List<NodePoolObject> objects) {
        List<NodePool> resolved = settings.catalog().overlaidWith(data).resolve(objects);
        resolved.forEach(trial::check);
        Set<String> names = resolved.stream().map(NodePool::name).collect(Collectors.toSet());
        pools = resolved;
        good =
                new GoodSettings(
                        data,
                        objects.stream()
                                .filter(object -> names.contains(object.name()))
                                .collect(Collectors.toList()));
    }

    private void report(String fault, Optional<ConfigMap> seen) {
        if (!fault.isEmpty() && !fault.equals(refusal)) {
            api.announce(
                    Notice.of(
                            Reason.SETTINGS_REFUSED,
                            "The last good pool settings stay in force. " + fault));
        }
        refusal = fault;
        status.settings(
                fault.isEmpty() ? "Accepted" : StatusMap.REFUSED + ": " + fault,
                versionOf(seen),
                isFixed() ? "" : Objects.requireNonNull(good).toJson());
    }

    private Optional<ConfigMap> latestConfigMap() {
        return configMap == null ? Optional.empty() : configMap.latest();
    }

    private List<Object> inputs(Optional<ConfigMap> seen) {
        return List.of(versionOf(seen), nodePools.objects());
    }

    private static String versionOf(Optional<ConfigMap> seen) {
        return seen.map(map -> map.getMetadata().getResourceVersion()).orElse("");
    }

    private static String describeChange(List<NodePool> before, List<NodePool> after) {
        List<NodePool> changed = new ArrayList<>(after);
        changed.removeAll(before);
        return String.format(
                "The node pools are now %s. New or changed: %s.", names(after), names(changed));
    }

    private static List<String> names(List<NodePool> pools) {
        return pools.stream().map(NodePool::name).collect(Collectors.toList());
    }
}

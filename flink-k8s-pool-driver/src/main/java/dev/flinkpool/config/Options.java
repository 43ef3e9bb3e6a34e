package dev.flinkpool.config;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.configuration.MemorySize;
import org.jspecify.annotations.Nullable;

/**
 * Every option. A declaration here is all it takes for an option to be parsed, validated, offered
 * for a misspelt key and listed in docs/configuration.md. No name is a dotted prefix of another.
 */
final class Options {
    static final int MAX_POOLS = 100;
    private static final int MAX_COUNT = 1_000_000;

    /** Read once, when the JobManager starts. */
    static final List<Option<?>> CLUSTER = new ArrayList<>();

    /** Choose the pools; the ConfigMap may change them. */
    static final List<Option<?>> POOL_LIST = new ArrayList<>();

    /** Below {@code node-pool.<name>.} and {@code tweak.<id>.}. */
    static final List<Option<?>> PER_POOL = new ArrayList<>();

    /** Below {@code tweak.<id>.} only. */
    static final List<Option<?>> TWEAK_TARGET = new ArrayList<>();

    private static final ValueType<List<LabelRule>> SELECTOR =
            ValueType.nested("selector", SelectorSyntax::parse);

    static final Option<WorkloadKind> WORKLOAD =
            declare(
                    CLUSTER,
                    "workload",
                    ValueType.oneOf(List.of(WorkloadKind.values())),
                    "none",
                    "The controller that owns the TaskManagers. `none` runs Flink's own driver. Use `replicaset`"
                            + " unless you need another.");
    static final Option<Integer> RESERVE =
            declare(
                    CLUSTER,
                    "reserve",
                    ValueType.count(0, 10_000),
                    "0",
                    "Parked pods of the default size to keep in the first pool, so that a large request need not"
                            + " wait for the controller. They hold no node, but count against quotas.");
    static final Option<AffinityMode> AFFINITY_MODE =
            declare(
                    CLUSTER,
                    "affinity.mode",
                    ValueType.oneOf(List.of(AffinityMode.values())),
                    "pack",
                    "`pack` prefers nodes that have TaskManagers, this cluster's above all. `spread` prefers nodes"
                            + " with the fewest of this cluster's. `none` adds no preference.");
    static final Option<SameZone> SAME_ZONE =
            declare(
                    CLUSTER,
                    "affinity.same-zone",
                    ValueType.oneOf(List.of(SameZone.values())),
                    "none",
                    "Keeps the cluster's TaskManagers in one zone: the cache's, if there is one. When that zone is"
                            + " full, `preferred` uses another and `required` waits.");
    static final Option<EvictionPolicy> EVICTION_POLICY =
            declare(
                    CLUSTER,
                    "eviction.policy",
                    ValueType.oneOf(List.of(EvictionPolicy.values())),
                    "auto",
                    "What Cluster Autoscaler and Karpenter are told. `auto` protects a TaskManager while a move"
                            + " would lose real work. `none` writes no annotation. Your own annotation always wins.");
    static final Option<Duration> EVICTION_MIN_INTERVAL =
            declare(
                    CLUSTER,
                    "eviction.min-interval",
                    ValueType.duration("0 s", "365 d"),
                    "10 min",
                    "Under `auto`, how long a job's TaskManagers are protected after a planned move. Unless you set it, it is 25 min while the operator's autoscaler is on.");
    static final Option<Boolean> HANDOVER_ENABLED =
            declare(
                    CLUSTER,
                    "handover.enabled",
                    ValueType.oneOf(List.of(true, false)),
                    "true",
                    "Keep an evicted TaskManager working until its replacement is up and a checkpoint is complete.");
    static final Option<Duration> HANDOVER_TIMEOUT =
            declare(
                    CLUSTER,
                    "handover.timeout",
                    ValueType.duration("1 s", "1 d"),
                    "5 min",
                    "The longest that an evicted TaskManager is held. It is added to the pod's grace period.");
    static final Option<Boolean> HANDOVER_PLANNED_RESTART =
            declare(
                    CLUSTER,
                    "handover.planned-restart",
                    ValueType.oneOf(List.of(true, false)),
                    "true",
                    "A move uses no restart attempt and waits no back-off. If `false`, Flink treats it as a failure.");
    static final Option<Boolean> HANDOVER_WARM_STATE =
            declare(
                    CLUSTER,
                    "handover.warm-state",
                    ValueType.oneOf(List.of(true, false)),
                    "true",
                    "A standby fetches state and warms up before the cutover. If `false`, it downloads afterwards.");
    static final Option<Boolean> HANDOVER_WARM_RESCALE =
            declare(
                    CLUSTER,
                    "handover.warm-rescale",
                    ValueType.oneOf(List.of(true, false)),
                    "true",
                    "A rescale waits until its state is fetched, and packs the tasks. If `false`, Flink rescales by itself.");
    static final Option<Boolean> HANDOVER_JOB_MANAGER =
            declare(
                    CLUSTER,
                    "handover.jobmanager",
                    ValueType.oneOf(List.of(true, false)),
                    "true",
                    "Under Kubernetes HA, an evicted JobManager leads until its successor is up. If `false`, it exits at once.");
    static final Option<MemorySize> HANDOVER_FETCH_RATE =
            declare(
                    CLUSTER,
                    "handover.fetch-rate",
                    ValueType.size("1 mb", "100 gb"),
                    "200 mb",
                    "The most that a standby reads from checkpoint storage in a second, while its job runs.");
    static final Option<Boolean> HANDOVER_NATIVE_SIDECARS =
            declare(
                    CLUSTER,
                    "handover.native-sidecars",
                    ValueType.oneOf(List.of(true, false)),
                    "true",
                    "Make the pod's sidecars native ones, so that they outlive a held TaskManager.");
    static final Option<List<String>> HANDOVER_TAINTS =
            declare(
                    CLUSTER,
                    "handover.taints",
                    ValueType.list(KubernetesNames::labelKey),
                    "ToBeDeletedByClusterAutoscaler, karpenter.sh/disrupted,"
                            + " aws-node-termination-handler/spot-itn,"
                            + " aws-node-termination-handler/scheduled-maintenance,"
                            + " aws-node-termination-handler/asg-lifecycle-termination,"
                            + " aws-node-termination-handler/rebalance-recommendation,"
                            + " cloud.google.com/impending-node-termination",
                    "Keys of the node taints that announce a drain.");
    static final Option<Map<String, Duration>> HANDOVER_NOTICES =
            declare(
                    CLUSTER,
                    "handover.notices",
                    ValueType.nested("map", Options::notices),
                    null,
                    "Keys of node taints that announce a machine's end, each with the time that it has left, such as `example.com/ending: 90 s`.");
    static final Option<Boolean> AGENT_ENABLED =
            declare(
                    CLUSTER,
                    "agent.enabled",
                    ValueType.oneOf(List.of(true, false)),
                    "true",
                    "With handovers, add the agent to each TaskManager's class path. Without it the hold needs the"
                            + " JobManager's REST port.");
    static final Option<Duration> SPILL_OVER_TIMEOUT =
            declare(
                    CLUSTER,
                    "spill-over-timeout",
                    ValueType.duration("1 s", "365 d"),
                    "5 min",
                    "How long a TaskManager may fail to start in a pool before the next pool is tried.");
    static final Option<String> CONFIG_MAP =
            declare(
                    CLUSTER,
                    "config-map",
                    ValueType.plain("name", KubernetesNames::objectName),
                    null,
                    "A ConfigMap in the cluster's namespace whose pool and tweak keys apply while the cluster runs.");

    static final Option<String> VOLUME_SIZE =
            declare(
                    CLUSTER,
                    "volume.size",
                    ValueType.plain("size", ValueType.Form.SIZE, VolumeSettings::quantity),
                    null,
                    "With `statefulset`, gives each TaskManager a claim of this size, from which it recovers its state.");
    static final Option<String> VOLUME_STORAGE_CLASS =
            declare(
                    CLUSTER,
                    "volume.storage-class",
                    ValueType.plain("name", KubernetesNames::objectName),
                    null,
                    "The claims' storage class, if not the cluster's default.");
    static final Option<Duration> VOLUME_TIMEOUT =
            declare(
                    CLUSTER,
                    "volume.timeout",
                    ValueType.duration("1 s", "1 d"),
                    "2 min",
                    "How long a lost TaskManager may take to come back with its claim before a fresh claim is used.");

    static final Option<List<String>> CACHE_DATASETS =
            declare(
                    CLUSTER,
                    "cache.datasets",
                    ValueType.list(KubernetesNames::objectName),
                    null,
                    "Fluid datasets to run near, besides those whose claims the pod mounts. No Fluid object has"
                            + " to exist.");
    static final Option<List<LabelRule>> CACHE_NODE_SELECTOR =
            declare(
                    CLUSTER,
                    "cache.node-selector",
                    ValueType.nested("selector", CacheSettings::someNodes),
                    null,
                    "The nodes of a cache that is not Fluid's. They take the place of the `fluid.io/node` tier.");
    static final Option<Map<String, Integer>> CACHE_PREFERRED =
            declare(
                    CLUSTER,
                    "cache.preferred",
                    ValueType.nested("map", raw -> CacheProfile.weights(raw.asMap())),
                    "fluid.io/node:100, topology.kubernetes.io/zone:50, topology.kubernetes.io/region:20",
                    "Every preferred tier: a node label's key, and a weight from 1 to 100. `fluid.io/node` is the"
                            + " cache nodes themselves. `'{}'` is no tier.");
    static final Option<List<String>> CACHE_REQUIRED =
            declare(
                    CLUSTER,
                    "cache.required",
                    ValueType.list(KubernetesNames::labelKey),
                    "fluid.io/node",
                    "The tiers that a pod labelled `fluid.io/dataset.<name>.sched: required` must run in.");
    static final Option<String> CACHE_PROFILE =
            declare(
                    CLUSTER,
                    "cache.profile",
                    ValueType.plain("namespace/name", CacheSettings::namespacedName),
                    null,
                    "Fluid's `webhook-plugins` ConfigMap, to take the tiers and plugins from. `cache.preferred` and"
                            + " `cache.required` win if you set them.");

    static final Option<List<String>> NODE_POOLS =
            declare(
                    POOL_LIST,
                    "node-pools",
                    ValueType.list(KubernetesNames::poolName),
                    null,
                    "Pool names, in order of preference. At most "
                            + MAX_POOLS
                            + " pools, selected ones included.");
    static final Option<List<LabelRule>> NODE_POOL_SELECTOR =
            declare(
                    POOL_LIST,
                    "node-pool-selector",
                    SELECTOR,
                    null,
                    "Adds the OpenYurt `NodePool` objects whose labels match, by name, after the named pools."
                            + " `'{}'` matches all.");
    static final Option<String> NODE_POOL_LABEL =
            declare(
                    POOL_LIST,
                    "node-pool-label",
                    ValueType.plain("label key", KubernetesNames::labelKey),
                    "apps.openyurt.io/nodepool",
                    "The node label whose value is a pool's name.");

    static final Option<List<LabelRule>> NODE_SELECTOR =
            declare(
                    PER_POOL,
                    "node-selector",
                    SELECTOR,
                    null,
                    "The pool's nodes. Without it, those whose `node-pool-label` is the pool's name. `'{}'` is any node.");
    static final Option<List<Map<String, String>>> TOLERATIONS =
            declare(
                    PER_POOL,
                    "tolerations",
                    ValueType.nested("list of maps", TolerationSyntax::parse),
                    null,
                    "Added to the pod's own. Written as for `kubernetes.taskmanager.tolerations`.");
    static final Option<Integer> MIN =
            declare(
                    PER_POOL,
                    "min",
                    ValueType.count(0, MAX_COUNT),
                    "0",
                    "Filled before any weight counts. It never starts a TaskManager that Flink did not ask for.");
    static final Option<Integer> MAX =
            declare(
                    PER_POOL,
                    "max",
                    ValueType.count(0, MAX_COUNT),
                    null,
                    "The most TaskManagers in the pool. Without it there is no limit.");
    static final Option<Integer> WEIGHT =
            declare(
                    PER_POOL,
                    "weight",
                    ValueType.count(0, MAX_COUNT),
                    "0",
                    "The pool's share of the demand above the minima. With no weights, pools fill in order.");
    static final Option<Map<String, String>> IMAGES =
            declare(
                    PER_POOL,
                    "images",
                    ValueType.nested("map", Options::images),
                    null,
                    "Container name to image, init containers included. Flink's is `flink-main-container`."
                            + " `{{nodepool-name}}` is replaced.");
    static final Option<List<PatchStep>> PATCHES =
            declare(
                    PER_POOL,
                    "patches",
                    ValueType.nested("JSON Patch", PatchStep::parse),
                    null,
                    "`add`, `remove` and `replace` operations rooted at the workload, as YAML or JSON of at most "
                            + PatchStep.MAX_BYTES
                            + " bytes. `{{nodepool-name}}` is replaced in values.");

    static final Option<List<String>> TWEAK_POOLS =
            declare(
                    TWEAK_TARGET,
                    "pools",
                    ValueType.list(KubernetesNames::poolName),
                    null,
                    "The pools that the tweak applies to.");
    static final Option<List<LabelRule>> TWEAK_POOL_SELECTOR =
            declare(
                    TWEAK_TARGET,
                    "pool-selector",
                    SELECTOR,
                    null,
                    "Also applies it to the pools whose `NodePool` object's labels match. `'{}'` is every pool, and"
                            + " needs no such objects.");

    private Options() {}

    private static <T> Option<T> declare(
            List<Option<?>> group,
            String name,
            ValueType<T> type,
            @Nullable String defaultText,
            String description) {
        Option<T> option = new Option<>(name, type, defaultText, description);
        group.add(option);
        return option;
    }

    private static Map<String, Duration> notices(RawValue raw) {
        Map<String, Duration> notices = new TreeMap<>();
        ValueType<Duration> lead = ValueType.duration("1 s", "1 d");
        raw.asMap()
                .forEach(
                        (taint, time) ->
                                notices.put(
                                        KubernetesNames.labelKey(taint),
                                        lead.parse(new RawValue(time, Map.of()))));
        return Collections.unmodifiableMap(notices);
    }

    private static Map<String, String> images(RawValue raw) {
        Map<String, String> images = raw.asMap();
        images.forEach(
                (container, image) -> {
                    if (!container.matches("[a-z0-9][-a-z0-9]*")
                            || !NodePool.expand(image, "x").matches("\\w[-\\w.:/@+\\[\\]]*")) {
                        throw new BadValueException(
                                "Map container names to images, such as 'flink-main-container: flink:2.2'.");
                    }
                });
        return Collections.unmodifiableMap(images);
    }
}

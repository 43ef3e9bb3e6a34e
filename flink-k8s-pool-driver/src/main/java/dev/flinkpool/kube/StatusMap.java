package dev.flinkpool.kube;

import dev.flinkpool.compat.JarVersion;
import dev.flinkpool.engine.Observer;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import dev.flinkpool.plan.Status;
import dev.flinkpool.pod.Marks;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReference;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReferenceBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;
import org.apache.flink.kubernetes.utils.Constants;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the cluster's status in a ConfigMap, the one kind of object that every JobManager may
 * write. It writes only what differs, and never over the work of a later leader.
 */
public final class StatusMap implements Observer {
    public static final Rule RIGHT =
            Rule.inNamespace(
                    "",
                    "configmaps",
                    List.of("get", "create", "update"),
                    "publish the pools' status");

    public static final String TOTAL_WORKLOADS = "totalWorkloads";
    public static final String READY_WORKLOADS = "readyWorkloads";
    public static final String UPDATED_WORKLOADS = "updatedWorkloads";
    public static final String POOLS = "pools";
    public static final String UNPLACED = "unplaced";
    public static final String UNPLACED_REASON = "unplacedReason";
    public static final String SETTINGS = "settings";

    /** How the value of {@link #SETTINGS} begins while the last good ones are in use. */
    public static final String REFUSED = "Refused";

    public static final String SETTINGS_VERSION = "settingsVersion";
    public static final String LEFT_ALONE = "leftAlone";
    public static final String VERSION = "version";
    static final String LAST_GOOD = "lastGood";

    private static final Duration WRITE_INTERVAL = Duration.ofSeconds(1);

    /** Someone may have edited or deleted it. */
    private static final Duration CHECK_INTERVAL = Duration.ofMinutes(1);

    public final ActivityLog activity = new ActivityLog(this::publishSoon);

    private final KubeApi api;
    private final OwnerReference owner;
    private final String name;
    private Optional<String> inherited = Optional.empty();
    private volatile Map<String, String> counts = Map.of();
    private volatile Map<String, String> settings = Map.of();
    private volatile String leftAlone = "";
    private volatile boolean publishes;

    // Once publishing has begun, only publish() uses these.
    private long term = 1;
    private @Nullable ConfigMap stored;
    private Instant nextRead = Instant.MIN;
    private Instant nextAttempt = Instant.MIN;
    private int failuresInARow;

    private StatusMap(KubeApi api, OwnerReference owner) {
        this.api = api;
        this.owner = new OwnerReferenceBuilder(owner).withBlockOwnerDeletion(false).build();
        this.name = nameOf(owner.getName());
    }

    public static String nameOf(String clusterId) {
        return clusterId + "-pool-status";
    }

    /**
     * Blocks to read what an earlier leader left. Nothing is written before the first status.
     *
     * @param owner the JobManager's Deployment
     */
    public static StatusMap open(KubeApi api, OwnerReference owner) {
        StatusMap map = new StatusMap(api, owner);
        if (new Rights(api).has(RIGHT)) {
            map.takeOver();
            map.publishes = true;
            api.repeat("write ConfigMap " + map.name, WRITE_INTERVAL, map::publish);
        }
        return map;
    }

    /** The last good settings, if an earlier leader of this cluster kept any. */
    Optional<String> lastGood() {
        return inherited;
    }

    private void takeOver() {
        read();
        ConfigMap earlier = stored;
        if (earlier != null && isOfThisCluster(earlier)) {
            term = termOf(earlier) + 1;
            inherited = Optional.ofNullable(earlier.getData()).map(data -> data.get(LAST_GOOD));
            activity.inherit(Objects.requireNonNullElse(earlier.getData(), Map.of()), term);
        }
    }

    @Override
    public void status(Status status) {
        counts =
                Map.of(
                        TOTAL_WORKLOADS, String.valueOf(status.workloads()),
                        READY_WORKLOADS, String.valueOf(status.readyWorkloads()),
                        UPDATED_WORKLOADS, String.valueOf(status.updatedWorkloads()),
                        POOLS,
                                status.pools().stream()
                                        .map(StatusMap::json)
                                        .collect(Collectors.joining(",\n ", "[", "]\n")),
                        UNPLACED, String.valueOf(status.unplaced()),
                        UNPLACED_REASON,
                                status.unplaced() == 0
                                        ? ""
                                        : Reason.POOLS_FULL + ": no pool is below its max.");
    }

    /** The three go out in one write, so settings that show as accepted will survive a failover. */
    void settings(String verdict, String version, String lastGood) {
        settings = Map.of(SETTINGS, verdict, SETTINGS_VERSION, version, LAST_GOOD, lastGood);
    }

    /** One line for each workload of an unknown format. */
    void leftAlone(Collection<String> reasons) {
        leftAlone = String.join("\n", reasons);
    }

    private void publishSoon() {
        if (publishes) {
            api.once("write ConfigMap " + name, this::publish);
        }
    }

    private synchronized void publish() {
        Instant now = Instant.now();
        if (counts.isEmpty() || now.isBefore(nextAttempt)) {
            return;
        }
        try {
            if (now.isAfter(nextRead)) {
                read();
            }
            write();
            failuresInARow = 0;
        } catch (KubernetesClientException e) {
            nextRead = Instant.MIN;
            if (e.getCode() != HttpURLConnection.HTTP_CONFLICT
                    && e.getCode() != HttpURLConnection.HTTP_NOT_FOUND) {
                nextAttempt = now.plus(KubeApi.RETRY.pause(++failuresInARow, System.nanoTime()));
                throw e;
            }
        }
    }

    private void read() {
        stored = api.client().configMaps().withName(name).get();
        nextRead = Instant.now().plus(CHECK_INTERVAL);
    }

    private void write() {
        Map<String, String> data = new TreeMap<>(counts);
        data.putAll(settings);
        data.putAll(activity.entries());
        data.put(LEFT_ALONE, leftAlone);
        data.put(VERSION, JarVersion.get());
        data.values().removeIf(String::isEmpty);
        ConfigMap seen = stored;
        if (seen == null) {
            stored = api.client().resource(withStatus(new ConfigMap(), data)).create();
        } else if (isOfThisCluster(seen) ? isOutdated(seen, data) : isLeftOver(seen)) {
            // It carries the resource version that was seen, so a late write fails.
            stored = api.client().resource(withStatus(seen, data)).update();
        }
    }

    private boolean isOutdated(ConfigMap seen, Map<String, String> data) {
        return termOf(seen) < term || (termOf(seen) == term && !data.equals(seen.getData()));
    }

    /**
     * An earlier cluster with this id may not have been collected yet. Anything else is a user's.
     */
    private boolean isLeftOver(ConfigMap seen) {
        if (Metadata.label(seen, Marks.STATUS_LABEL).isEmpty()) {
            nextAttempt = Instant.now().plus(CHECK_INTERVAL);
            api.announce(
                    Notice.of(
                            Reason.API_ERROR,
                            "The status is not published: ConfigMap "
                                    + name
                                    + " is not the driver's. Rename it."));
            return false;
        }
        return true;
    }

    private boolean isOfThisCluster(ConfigMap map) {
        return !Metadata.label(map, Marks.STATUS_LABEL).isEmpty()
                && Metadata.owners(map)
                        .anyMatch(reference -> owner.getUid().equals(reference.getUid()));
    }

    private ConfigMap withStatus(ConfigMap base, Map<String, String> data) {
        return new ConfigMapBuilder(base)
                .editOrNewMetadata()
                .withName(name)
                .addToLabels(Constants.LABEL_APP_KEY, owner.getName())
                .addToLabels(Marks.STATUS_LABEL, "true")
                .addToAnnotations(Marks.LEADER_ANNOTATION, String.valueOf(term))
                .withOwnerReferences(owner)
                .endMetadata()
                .withData(data)
                .build();
    }

    private static long termOf(ConfigMap map) {
        return NumberUtils.toLong(Metadata.annotation(map, Marks.LEADER_ANNOTATION));
    }

    private static String json(Status.Pool pool) {
        ObjectNode json =
                JsonNodeFactory.instance
                        .objectNode()
                        .put("name", pool.name())
                        .put("wanted", pool.wanted())
                        .put("running", pool.running())
                        .put("pending", pool.pending())
                        .put("standby", pool.standby())
                        .put("leaving", pool.leaving())
                        .put("reason", pool.reason());
        pool.fetches().forEach(fetch -> json.withArray("fetches").add(fetch));
        return json.toString();
    }
}

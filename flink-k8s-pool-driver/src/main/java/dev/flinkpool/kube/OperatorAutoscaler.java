package dev.flinkpool.kube;

import dev.flinkpool.config.EvictionPolicy;
import dev.flinkpool.config.PoolSettings;
import java.time.Duration;
import java.util.function.Consumer;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;

/**
 * Spaces a job's moves for the operator's autoscaler, which drops its metrics at each restart. The
 * operator keeps the autoscaler's keys from the JobManager, so its ConfigMap is the only sign of
 * it.
 */
public final class OperatorAutoscaler {
    /** By default it waits 5 min and then measures for 15. The rest is for it to act. */
    public static final Duration EVICTION_INTERVAL = Duration.ofMinutes(25);

    private static final Duration REVIEW = Duration.ofSeconds(30);

    private OperatorAutoscaler() {}

    /**
     * Keeps telling the interval, unless the user has set it.
     *
     * @param cluster the JobManager's Deployment
     * @param onInterval runs on the engine's thread
     */
    public static void follow(
            KubeApi api, Deployment cluster, PoolSettings settings, Consumer<Duration> onInterval) {
        if (settings.evictionMinIntervalIsSet()
                || settings.evictionPolicy() != EvictionPolicy.AUTO
                || Metadata.owners(cluster)
                        .noneMatch(owner -> "FlinkDeployment".equals(owner.getKind()))) {
            return;
        }
        // Until the first answer, so that a new leader forgets no move too early.
        api.onEngineThread(() -> onInterval.accept(EVICTION_INTERVAL));
        api.repeat(
                "look for the operator's autoscaler",
                REVIEW,
                () -> {
                    ConfigMap state =
                            api.client()
                                    .configMaps()
                                    .withName("autoscaler-" + cluster.getMetadata().getName())
                                    .get();
                    // The operator empties it when the autoscaler is turned off.
                    boolean isOn =
                            state != null && state.getData() != null && !state.getData().isEmpty();
                    api.onEngineThread(
                            () ->
                                    onInterval.accept(
                                            isOn
                                                    ? EVICTION_INTERVAL
                                                    : settings.evictionMinInterval()));
                });
    }
}

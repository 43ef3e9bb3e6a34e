package dev.flinkpool.cli.check;

import static org.apache.flink.util.TimeUtils.formatWithHighestUnit;

import dev.flinkpool.config.EvictionPolicy;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.kube.OperatorAutoscaler;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;

/**
 * Whether the operator's autoscaler gets to decide between two moves. After any restart it drops
 * its metrics, waits for the job to stabilise, and then fills a whole window.
 */
final class AutoscalerWindow {
    static final String TOPIC = "autoscaler";

    private static final String PREFIX = "job.autoscaler.";
    private static final String OLD_PREFIX = "kubernetes.operator." + PREFIX;
    private static final ConfigOption<Boolean> ENABLED =
            ConfigOptions.key(PREFIX + "enabled")
                    .booleanType()
                    .defaultValue(false)
                    .withFallbackKeys(OLD_PREFIX + "enabled");
    private static final ConfigOption<Duration> WINDOW = minutes("metrics.window", 15);
    private static final ConfigOption<Duration> STABILIZATION =
            minutes("stabilization.interval", 5);

    private AutoscalerWindow() {}

    private static ConfigOption<Duration> minutes(String key, int operatorsDefault) {
        return ConfigOptions.key(PREFIX + key)
                .durationType()
                .defaultValue(Duration.ofMinutes(operatorsDefault))
                .withFallbackKeys(OLD_PREFIX + key);
    }

    /** Nothing if that autoscaler is off, or if no node autoscaler may move the job. */
    static List<Finding> check(Configuration config, PoolSettings settings) {
        EvictionPolicy policy = settings.evictionPolicy();
        if (!config.get(ENABLED) || policy == EvictionPolicy.BLOCK) {
            return List.of();
        }
        Duration blind = config.get(STABILIZATION).plus(config.get(WINDOW));
        String need =
                String.format(
                        "After each move the operator's autoscaler needs %s to decide again: %s and %s.",
                        formatWithHighestUnit(blind),
                        describe(config, STABILIZATION),
                        describe(config, WINDOW));
        Duration spacing =
                settings.evictionMinIntervalIsSet()
                        ? settings.evictionMinInterval()
                        : OperatorAutoscaler.EVICTION_INTERVAL;
        String interval =
                " kubernetes.pool.eviction.min-interval is " + formatWithHighestUnit(spacing);
        String fix;
        if (policy != EvictionPolicy.AUTO) {
            fix =
                    String.format(
                            " kubernetes.pool.eviction.policy is %s, so nothing spaces the moves. Set it to auto.",
                            policy.name().toLowerCase(Locale.ROOT));
        } else if (spacing.compareTo(blind) < 0) {
            fix = interval + ". Raise it to at least " + formatWithHighestUnit(blind) + ".";
        } else {
            return List.of(Finding.ok(TOPIC, need + interval + "."));
        }
        return List.of(
                Finding.warn(TOPIC, need + fix)
                        .costlyAs("moves can come too often for the operator's autoscaler"));
    }

    /** Under the key that the user wrote. */
    private static String describe(Configuration config, ConfigOption<Duration> option) {
        boolean hasOldKey = config.contains(option) && !config.containsKey(option.key());
        return String.format(
                "%s (%s)",
                hasOldKey ? option.key().replace(PREFIX, OLD_PREFIX) : option.key(),
                formatWithHighestUnit(config.get(option)));
    }
}

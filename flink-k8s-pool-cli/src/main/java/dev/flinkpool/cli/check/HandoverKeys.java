package dev.flinkpool.cli.check;

import dev.flinkpool.config.PoolSettings;
import java.util.List;

/** Whether the driver's own keys have turned off what makes a move cheap. */
final class HandoverKeys {
    private static final String DOWNLOADS = "state is downloaded while the job stands still";

    private HandoverKeys() {}

    static List<Finding> check(PoolSettings settings) {
        if (!settings.handoverEnabled()) {
            return List.of(
                    off("handover.enabled", "an eviction is a failure, as under Flink's own driver")
                            .costlyAs("handovers are off"));
        }
        if (!settings.plannedRestart()) {
            return List.of(
                    off(
                                    "handover.planned-restart",
                                    "a move uses a restart attempt, and " + DOWNLOADS)
                            .costlyAs("a move counts as a failure"));
        }
        if (!settings.warmState()) {
            String key = settings.agentEnabled() ? "handover.warm-state" : "agent.enabled";
            return List.of(off(key, DOWNLOADS).cheapIf(Checkpointing.SMALL_STATE));
        }
        return List.of();
    }

    private static Finding off(String key, String effect) {
        return Finding.warn(
                "handover",
                PoolSettings.KEY_PREFIX + key + " is false, so " + effect + ". Remove the key.");
    }
}

package dev.flinkpool.engine;

import com.google.auto.value.AutoValue;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.plan.Planners;
import org.jspecify.annotations.Nullable;

/** Our settings, with the few of Flink's that the engine needs. */
@AutoValue
public abstract class EngineSettings {
    abstract PoolSettings pool();

    /** The spec that the reserve is kept for. */
    abstract @Nullable String defaultSpec();

    abstract Planners planners();

    /** Whether two TaskManagers on one node would want the same port, unknown to the scheduler. */
    abstract boolean fixedHostPort();

    public static EngineSettings of(
            PoolSettings pool,
            @Nullable String defaultSpec,
            Planners planners,
            boolean fixedHostPort) {
        return new AutoValue_EngineSettings(pool, defaultSpec, planners, fixedHostPort);
    }
}

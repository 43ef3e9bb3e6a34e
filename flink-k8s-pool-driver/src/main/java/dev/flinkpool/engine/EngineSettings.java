package dev.flinkpool.engine;

import com.google.auto.value.AutoValue;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.plan.ScalePlanner;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Our settings, with the few of Flink's that the engine needs. */
@AutoValue
public abstract class EngineSettings {
    abstract PoolSettings pool();

    /** The spec that the reserve is kept for. */
    abstract @Nullable String defaultSpec();

    /** How long a pod may take to boot before another is tried. */
    abstract Duration startTimeout();

    abstract ScalePlanner planner();

    public static EngineSettings of(
            PoolSettings pool,
            @Nullable String defaultSpec,
            Duration startTimeout,
            ScalePlanner planner) {
        return new AutoValue_EngineSettings(pool, defaultSpec, startTimeout, planner);
    }
}

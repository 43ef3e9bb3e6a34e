package dev.flinkpool.engine;

import com.google.auto.value.AutoValue;
import dev.flinkpool.plan.PodView;

/** The answer to a request for a worker. */
@AutoValue
public abstract class Grant {
    public abstract PodView pod();

    /** Whether it was started to replace another worker. */
    public abstract boolean wasStandby();

    static Grant of(PodView pod, boolean wasStandby) {
        return new AutoValue_Grant(pod, wasStandby);
    }
}

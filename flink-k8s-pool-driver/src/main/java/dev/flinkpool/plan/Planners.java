package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;

/** The decisions that a test may replace with faulty ones. */
@AutoValue
public abstract class Planners {
    public abstract ScalePlanner scale();

    public abstract StartPlanner start();

    public abstract HandoverPlanner handover();

    public static Planners of(ScalePlanner scale, StartPlanner start, HandoverPlanner handover) {
        return new AutoValue_Planners(scale, start, handover);
    }
}

package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import org.jspecify.annotations.Nullable;

/** What takes a leaver's place. */
@AutoValue
public abstract class Successor {
    public enum Kind {
        STANDBY,
        SAME_VOLUME,
        NEXT_LEADER,
        /** Nothing has booted, so Flink finds the slots. */
        NONE
    }

    public abstract Kind kind();

    public abstract @Nullable PodId standby();

    /** Whether Flink has the standby. No other may get tasks, since the engine may delete it. */
    public abstract boolean granted();

    public static Successor of(Kind kind) {
        return new AutoValue_Successor(kind, null, false);
    }

    public static Successor of(PodId standby, boolean granted) {
        return new AutoValue_Successor(Kind.STANDBY, standby, granted);
    }
}

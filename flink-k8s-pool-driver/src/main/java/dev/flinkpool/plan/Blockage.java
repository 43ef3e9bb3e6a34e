package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.time.Instant;

/** A standby cannot start for as long as its leaver is there. */
@AutoValue
public abstract class Blockage {
    public enum Cause {
        QUOTA("the quota has no room for a standby until the leaver has gone"),
        PREEMPTION("it is preempted, and no node has room for a standby"),
        CLAIM("a standby cannot mount a volume claim that the leaver has"),
        HOST_PORT("no node has the host's port free for a standby"),
        PLACE("only the leaver's own place would do for a standby"),
        /** A port or an anti-affinity. It blocks only where no node can be added. */
        NEIGHBOURS("a port or an anti-affinity keeps a standby off every node");

        private final String explanation;

        Cause(String explanation) {
            this.explanation = explanation;
        }

        public String explanation() {
            return explanation;
        }

        /** Whether neither another pool nor a new node could help. */
        public boolean lasts(int pools, boolean nodesAreFixed) {
            return (this != PLACE && this != NEIGHBOURS)
                    || (pools == 1 && (this == PLACE || nodesAreFixed));
        }
    }

    public abstract Cause cause();

    public abstract Instant since();

    public static Blockage of(Cause cause, Instant since) {
        return new AutoValue_Blockage(cause, since);
    }
}

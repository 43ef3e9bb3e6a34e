package dev.flinkpool.plan;

import com.google.auto.value.AutoValue;
import java.util.Comparator;

/** How likely a TaskManager's node is to stay. A scale-in keeps the least by this order. */
@AutoValue
public abstract class Standing implements Comparable<Standing> {
    public static final Standing PLAIN =
            new AutoValue_Standing.Builder()
                    .leaving(false)
                    .draining(false)
                    .shared(false)
                    .pool(0)
                    .affinity(0)
                    .neighbours(0)
                    .node("")
                    .build();

    private static final Comparator<Standing> ORDER =
            Comparator.comparing(Standing::leaving)
                    .thenComparing(Standing::draining)
                    .thenComparing(one -> !one.shared())
                    .thenComparingInt(Standing::pool)
                    .thenComparingInt(one -> -one.affinity())
                    .thenComparingInt(one -> -one.neighbours())
                    // Of two nodes that are alike, one is to be emptied whole.
                    .thenComparing(one -> one.neighbours() == 0 ? "" : one.node());

    /** It is being handed over. */
    public abstract boolean leaving();

    /** Its node is cordoned, or marked by an autoscaler. */
    abstract boolean draining();

    /** It runs another job too, so it stays anyway. */
    abstract boolean shared();

    /** Its pool's place in the order of preference. */
    abstract int pool();

    /** The weights of the pod's preferences that its node meets, such as a cache's tiers. */
    abstract int affinity();

    /** How many other TaskManagers of this cluster its node has. */
    abstract int neighbours();

    abstract String node();

    @Override
    public final int compareTo(Standing other) {
        return ORDER.compare(this, other);
    }

    public abstract Builder toBuilder();

    @AutoValue.Builder
    public abstract static class Builder {
        public abstract Builder leaving(boolean value);

        public abstract Builder draining(boolean value);

        public abstract Builder shared(boolean value);

        public abstract Builder pool(int value);

        public abstract Builder affinity(int value);

        public abstract Builder neighbours(int value);

        public abstract Builder node(String value);

        public abstract Standing build();
    }
}

package dev.flinkpool.cli.eviction;

import java.util.Locale;

/** How much must change before a pod, or a node, can go. Each stage includes the earlier ones. */
public enum Stage {
    NOW,
    WITH_DRIVER,
    AFTER_FIXES,
    NEVER;

    public Stage orLater(Stage other) {
        return compareTo(other) < 0 ? other : this;
    }

    /** Scripts rely on these. */
    public String id() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}

package dev.flinkpool.config;

import com.google.auto.value.AutoValue;
import com.google.auto.value.extension.memoized.Memoized;
import java.util.List;
import java.util.Map;

/** A set of nodes, its share of the TaskManagers, and how its pods differ. Tweaks are merged in. */
@AutoValue
public abstract class NodePool {
    /** The only pool of a cluster that configures none. It has no rule. */
    public static final NodePool DEFAULT = named("default").build();

    NodePool() {}

    public abstract String name();

    public abstract int min();

    /** {@link Integer#MAX_VALUE} if there is no limit. */
    public abstract int max();

    /** 0 if the pool has none. */
    public abstract int weight();

    /** A node must meet all of these. */
    public abstract List<LabelRule> nodeSelector();

    /** In the form of {@code kubernetes.taskmanager.tolerations}. */
    public abstract List<Map<String, String>> tolerations();

    /** The taints that the pool's NodePool object puts on its nodes. Its pods tolerate them. */
    public abstract List<Map<String, String>> taints();

    /** Container name to image. */
    public abstract Map<String, String> images();

    public abstract List<PatchStep> patches();

    /** Changes when running pods are out of date, so not with the pool's share or taints. */
    @Memoized
    public String revision() {
        return Revision.of(this);
    }

    /** Starts a pool that takes any node and any number of TaskManagers. */
    public static Builder named(String name) {
        return new AutoValue_NodePool.Builder()
                .name(name)
                .min(0)
                .max(Integer.MAX_VALUE)
                .weight(0)
                .nodeSelector(List.of())
                .tolerations(List.of())
                .taints(List.of())
                .images(Map.of())
                .patches(List.of());
    }

    static String expand(String text, String pool) {
        return text.replace("{{nodepool-name}}", pool);
    }

    /** The collections that it is given must be immutable. */
    @AutoValue.Builder
    public abstract static class Builder {
        abstract Builder name(String name);

        abstract String name();

        public abstract Builder min(int min);

        public abstract Builder max(int max);

        public abstract Builder weight(int weight);

        abstract Builder nodeSelector(List<LabelRule> rules);

        abstract Builder tolerations(List<Map<String, String>> tolerations);

        abstract Builder taints(List<Map<String, String>> taints);

        abstract Builder images(Map<String, String> images);

        abstract Builder patches(List<PatchStep> patches);

        public abstract NodePool build();
    }
}

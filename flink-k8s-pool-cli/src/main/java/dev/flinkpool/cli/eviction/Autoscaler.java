package dev.flinkpool.cli.eviction;

import java.util.Locale;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;

/** The autoscaler that would remove a node. */
public enum Autoscaler {
    CLUSTER_AUTOSCALER,
    KARPENTER,
    /** The node was not read, so the rules of both apply. */
    EITHER;

    private static final String KARPENTERS_LABEL = "karpenter.sh/nodepool";

    public static Autoscaler of(Node node) {
        return node.getMetadata().getLabels().containsKey(KARPENTERS_LABEL)
                ? KARPENTER
                : CLUSTER_AUTOSCALER;
    }

    boolean mayBe(Autoscaler other) {
        return this == other || this == EITHER;
    }

    /** Scripts rely on these. */
    public String id() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}

package dev.flinkpool.kube;

import dev.flinkpool.config.NodePool;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;

/** Builds the workload for a pool and a spec. Safe to share between threads. */
public final class Templates {
    private final BiFunction<NodePool, String, HasMetadata> factory;
    private final Map<Map.Entry<NodePool, String>, String> names = new ConcurrentHashMap<>();

    public Templates(BiFunction<NodePool, String, HasMetadata> factory) {
        this.factory = factory;
    }

    /** Remembered, since the engine asks in every pass. Throws if the pool cannot be built. */
    public String name(NodePool pool, String spec) {
        return names.computeIfAbsent(
                Map.entry(pool, spec), key -> build(pool, spec).getMetadata().getName());
    }

    HasMetadata build(NodePool pool, String spec) {
        return factory.apply(pool, spec);
    }
}

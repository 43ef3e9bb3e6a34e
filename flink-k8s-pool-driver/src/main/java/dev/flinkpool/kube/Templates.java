package dev.flinkpool.kube;

import dev.flinkpool.config.NodePool;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;

/** Builds the workload for a pool and a spec. Safe to share between threads. */
public final class Templates {
    /** Builds a workload under a name that is not taken. */
    @FunctionalInterface
    public interface Factory {
        HasMetadata build(NodePool pool, String spec, Set<String> taken);
    }

    private final Factory factory;
    private final Set<String> taken = ConcurrentHashMap.newKeySet();
    private final Map<Map.Entry<NodePool, String>, Map.Entry<Set<String>, String>> names =
            new ConcurrentHashMap<>();

    public Templates(Factory factory) {
        this.factory = factory;
    }

    /** Remembered, since the engine asks in every pass. Throws if the pool cannot be built. */
    public String name(NodePool pool, String spec, Set<String> closed) {
        return names.compute(
                        Map.entry(pool, spec),
                        (key, known) ->
                                known == null
                                                || taken.contains(known.getValue())
                                                || !known.getKey().equals(closed)
                                        ? Map.entry(
                                                closed,
                                                build(pool, spec, closed).getMetadata().getName())
                                        : known)
                .getValue();
    }

    /** From now on the same template gets another name. */
    void avoid(String name) {
        taken.add(name);
    }

    HasMetadata build(NodePool pool, String spec, Set<String> closed) {
        Set<String> unusable = new HashSet<>(taken);
        unusable.addAll(closed);
        return factory.build(pool, spec, unusable);
    }
}

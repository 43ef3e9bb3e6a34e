package dev.flinkpool.e2e.controlplane;

import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.informers.ResourceEventHandler;

/** An informer's handler made of two lambdas. A new object counts as a change from itself. */
public record Changes<T>(BiConsumer<T, T> changed, Consumer<T> deleted)
        implements ResourceEventHandler<T> {
    @Override
    public void onAdd(T object) {
        changed.accept(object, object);
    }

    @Override
    public void onUpdate(T before, T after) {
        changed.accept(before, after);
    }

    @Override
    public void onDelete(T object, boolean finalStateUnknown) {
        deleted.accept(object);
    }
}

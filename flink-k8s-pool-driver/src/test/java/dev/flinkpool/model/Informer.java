package dev.flinkpool.model;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;

/** A controller's cache. A new list becomes the events that would have led to it. */
final class Informer<T extends ApiObject> implements Watch.Handler<T> {
    final Map<String, T> byName = new LinkedHashMap<>();
    boolean synced;
    private final BiConsumer<T, T> onChange;
    private final Runnable onSynced;

    /**
     * @param onChange gets the version before and the version after, either of which may be null
     */
    Informer(BiConsumer<T, T> onChange, Runnable onSynced) {
        this.onChange = onChange;
        this.onSynced = onSynced;
    }

    @Override
    public void listed(List<T> objects, long version) {
        Set<String> uids = new HashSet<>();
        objects.forEach(object -> uids.add(object.uid));
        for (T known : List.copyOf(byName.values())) {
            if (!uids.contains(known.uid)) {
                removed(known);
            }
        }
        objects.forEach(this::changed);
        if (!synced) {
            synced = true;
            onSynced.run();
        }
    }

    @Override
    public void changed(T object) {
        T before = byName.put(object.name, object);
        if (before != object) {
            onChange.accept(before, object);
        }
    }

    @Override
    public void removed(T object) {
        byName.remove(object.name);
        onChange.accept(object, null);
    }
}

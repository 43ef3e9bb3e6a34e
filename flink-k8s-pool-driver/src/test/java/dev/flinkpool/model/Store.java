package dev.flinkpool.model;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Predicate;

/** The API server's objects of one type, by name. Each write gets a new resource version. */
public final class Store<T extends ApiObject> {
    /** Hears of each write at once, and must not write in turn. */
    interface Listener<T> {
        void written(T object, boolean removed);
    }

    private final Timeline time;
    private final LongSupplier nextVersion;
    private final Map<String, T> byName = new LinkedHashMap<>();
    final List<Listener<T>> listeners = new CopyOnWriteArrayList<>();

    Store(Timeline time, LongSupplier nextVersion) {
        this.time = time;
        this.nextVersion = nextVersion;
    }

    public void onWrite(Consumer<T> reader) {
        listeners.add((object, removed) -> reader.accept(object));
    }

    public T get(String name) {
        return byName.get(name);
    }

    /** The present version of this very object, or null if it is gone or has a successor. */
    public T get(String name, String uid) {
        T object = byName.get(name);
        return object != null && object.uid.equals(uid) ? object : null;
    }

    public T latest(T object) {
        return get(object.name, object.uid);
    }

    public Collection<T> all() {
        return byName.values();
    }

    public List<T> where(Predicate<T> test) {
        List<T> found = new ArrayList<>();
        for (T object : byName.values()) {
            if (test.test(object)) {
                found.add(object);
            }
        }
        return found;
    }

    T add(T object) {
        object.uid = "u" + nextVersion.getAsLong();
        return write(object, false);
    }

    /** Changes a copy of the latest version. Returns null if the object is gone. */
    public T update(T object, Consumer<T> change) {
        T copy = copyOfLatest(object);
        if (copy == null) {
            return null;
        }
        change.accept(copy);
        return write(copy, false);
    }

    void remove(T object) {
        T copy = copyOfLatest(object);
        if (copy != null) {
            write(copy, true);
        }
    }

    @SuppressWarnings("unchecked")
    private T copyOfLatest(T object) {
        T latest = latest(object);
        return latest == null ? null : (T) latest.clone();
    }

    private T write(T object, boolean removed) {
        object.version = nextVersion.getAsLong();
        if (removed) {
            byName.remove(object.name);
        } else {
            byName.put(object.name, object);
        }
        time.log(() -> "  api: " + object + (removed ? " REMOVED" : ""));
        for (Listener<T> listener : listeners) {
            listener.written(object, removed);
        }
        return object;
    }
}

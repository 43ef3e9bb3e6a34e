package dev.flinkpool.internals;

import java.lang.reflect.Field;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A private field of Flink's that is known to exist, with the expected type. */
final class HiddenField<T> {
    private final Field field;

    HiddenField(Class<?> owner, String name, Class<?> type) throws NoSuchFieldException {
        String wanted = type.getSimpleName() + " " + owner.getName() + "." + name;
        try {
            field = owner.getDeclaredField(name);
        } catch (NoSuchFieldException e) {
            throw new NoSuchFieldException(wanted);
        }
        if (field.getType() != type) {
            throw new NoSuchFieldException(wanted);
        }
        field.setAccessible(true);
    }

    T get(Object owner) {
        return Objects.requireNonNull(find(owner), field.getName());
    }

    void set(Object owner, @Nullable T value) {
        try {
            field.set(owner, value);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Runs the action with another value in the field, and then puts Flink's own back. */
    void during(Object owner, T value, Runnable action) {
        Runnable undo = replace(owner, value);
        try {
            action.run();
        } finally {
            undo.run();
        }
    }

    /** Returns what puts Flink's own value back. */
    Runnable replace(Object owner, T value) {
        T original = find(owner);
        set(owner, value);
        return () -> set(owner, original);
    }

    @SuppressWarnings("unchecked") // The constructor has checked all but type arguments.
    @Nullable T find(Object owner) {
        try {
            return (T) field.get(owner);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }
}

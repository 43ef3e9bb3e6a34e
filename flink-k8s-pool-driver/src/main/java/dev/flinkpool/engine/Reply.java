package dev.flinkpool.engine;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How an API call ended. A write that is not {@code DONE} may still have landed, or may yet. */
public final class Reply<T> {
    public enum Kind {
        DONE,
        /** The object is gone or has changed. The watch will say how. */
        STALE,
        /** The server said no, and will again until someone changes something. */
        REFUSED,
        /** No answer, or the server is overloaded or failing. */
        UNKNOWN
    }

    private final Kind kind;
    private final @Nullable T value;
    private final String detail;

    private Reply(Kind kind, @Nullable T value, String detail) {
        this.kind = kind;
        this.value = value;
        this.detail = detail;
    }

    public static <T> Reply<T> done(T value) {
        return new Reply<>(Kind.DONE, value, "");
    }

    public static <T> Reply<T> failed(Kind kind, String detail) {
        return new Reply<>(kind, null, detail);
    }

    public Kind kind() {
        return kind;
    }

    /** Present exactly when the call is done. */
    public Optional<T> value() {
        return Optional.ofNullable(value);
    }

    public String detail() {
        return detail;
    }
}

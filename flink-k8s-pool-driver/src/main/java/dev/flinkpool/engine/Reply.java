package dev.flinkpool.engine;

import com.google.auto.value.AutoValue;
import java.util.Optional;

/** How an API call ended. A write that is not {@code DONE} may still have landed, or may yet. */
@AutoValue
public abstract class Reply<T> {
    public enum Kind {
        DONE,
        /** The object is gone or has changed. The watch will say how. */
        STALE,
        /** The server said no, and will again until someone changes something. */
        REFUSED,
        /** No answer, or the server is overloaded or failing. */
        UNKNOWN
    }

    public abstract Kind kind();

    /** Present exactly when the call is done. */
    public abstract Optional<T> value();

    public abstract String detail();

    public static <T> Reply<T> done(T value) {
        return new AutoValue_Reply<>(Kind.DONE, Optional.of(value), "");
    }

    public static <T> Reply<T> failed(Kind kind, String detail) {
        return new AutoValue_Reply<>(kind, Optional.empty(), detail);
    }
}

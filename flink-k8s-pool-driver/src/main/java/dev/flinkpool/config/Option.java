package dev.flinkpool.config;

import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One option's only declaration: the parser, the default and the reference page all use it. */
final class Option<T> {
    static final String PREFIX = "kubernetes.pool.";

    private final String name;
    private final ValueType<T> type;
    private final @Nullable String defaultText;
    private final String description;

    Option(String name, ValueType<T> type, @Nullable String defaultText, String description) {
        this.name = name;
        this.type = type;
        this.defaultText = defaultText;
        this.description = description;
    }

    /** The key without {@link #PREFIX}, and without the pool or tweak that it may belong to. */
    String name() {
        return name;
    }

    String key() {
        return PREFIX + name;
    }

    ValueType<T> type() {
        return type;
    }

    /** The default as a user would write it. */
    Optional<String> defaultText() {
        return Optional.ofNullable(defaultText);
    }

    Optional<T> defaultValue() {
        return defaultText().map(text -> type.parse(new RawValue(text, Map.of())));
    }

    /** Markdown. */
    String description() {
        return description;
    }
}

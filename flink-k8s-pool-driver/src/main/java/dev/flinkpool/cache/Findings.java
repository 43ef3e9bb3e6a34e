package dev.flinkpool.cache;

import dev.flinkpool.plan.Backoff;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;

/** Remembers lookups: the first for good, and the latest for as long as a burst of pods lasts. */
final class Findings {
    static final Duration FRESH = Duration.ofSeconds(2);

    /** Never shorter than {@link #FRESH}: each failed read holds up the admission of pods. */
    private static final Backoff RETRY = new Backoff(FRESH.multipliedBy(2), Duration.ofSeconds(30));

    private final Function<String, Finding> lookup;
    private final Clock clock;
    private final Consumer<String> log;
    private final Map<String, Finding> first = new ConcurrentHashMap<>();
    private final Map<String, Cache> latest = new HashMap<>();
    private final Map<String, Instant> freshUntil = new HashMap<>();
    private final Map<String, Integer> failuresInARow = new HashMap<>();

    Findings(Function<String, Finding> lookup, Clock clock, Consumer<String> log) {
        this.lookup = lookup;
        this.clock = clock;
        this.log = log;
    }

    /** Never changes, so neither does a pod template. Blocks only for a name that is new. */
    Finding first(String name) {
        Finding known = first.get(name);
        if (known != null) {
            return known;
        }
        Finding found = lookup.apply(name);
        return first.merge(name, found, (earlier, later) -> earlier);
    }

    /** Empty for a name that no template has had, such as a StatefulSet pod's own claim. */
    Optional<Finding> known(String name) {
        return Optional.ofNullable(first.get(name));
    }

    /** The cache as it is now, or as last seen if the API server does not answer. It may block. */
    synchronized Cache current(String name, Cache atFirst) {
        if (!clock.instant().isBefore(freshUntil.getOrDefault(name, Instant.MIN))) {
            Duration rest = refresh(name);
            freshUntil.put(name, clock.instant().plus(rest));
        }
        return latest.getOrDefault(name, atFirst);
    }

    /** Returns the time until the next read. */
    private Duration refresh(String name) {
        try {
            lookup.apply(name).cache().ifPresent(cache -> latest.put(name, cache));
            failuresInARow.remove(name);
            return FRESH;
        } catch (RuntimeException e) {
            log.accept(
                    "Dataset '"
                            + name
                            + "' could not be read again, so its last known place is used: "
                            + e.getMessage());
            return RETRY.pause(failuresInARow.merge(name, 1, Integer::sum), clock.millis());
        }
    }
}

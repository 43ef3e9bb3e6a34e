package dev.flinkpool.observe;

import dev.flinkpool.plan.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;

/** Keeps repeats out of the events, and keeps one reason's flood from crowding out the others. */
final class EventFilter {
    static final Duration QUIET_TIME = Duration.ofMinutes(10);
    static final int MOST_PER_REASON = 25;

    /** For each reason, what was let through in the last {@link #QUIET_TIME}, and when. */
    private final Map<Reason, Map<String, Instant>> recent = new EnumMap<>(Reason.class);

    boolean admits(Reason reason, String identity, Instant now) {
        Map<String, Instant> said = recent.computeIfAbsent(reason, key -> new HashMap<>());
        said.values().removeIf(at -> !at.plus(QUIET_TIME).isAfter(now));
        return said.size() < MOST_PER_REASON && said.putIfAbsent(identity, now) == null;
    }
}

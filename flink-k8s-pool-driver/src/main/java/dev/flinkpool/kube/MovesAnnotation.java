package dev.flinkpool.kube;

import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;

/** The stored form of the last planned move of each job: {@code jobId=time,jobId=time}. */
final class MovesAnnotation {
    private MovesAnnotation() {}

    static String format(Map<String, Instant> moves) {
        StringJoiner text = new StringJoiner(",");
        new TreeMap<>(moves).forEach((job, at) -> text.add(job + "=" + at));
        return text.toString();
    }

    /** Anyone may edit an annotation, so a damaged entry counts as no move. */
    static Map<String, Instant> parse(String text) {
        Map<String, Instant> moves = new TreeMap<>();
        for (String entry : text.split(",", -1)) {
            int equals = entry.indexOf('=');
            if (equals > 0) {
                timeOf(entry.substring(equals + 1))
                        .ifPresent(at -> moves.put(entry.substring(0, equals), at));
            }
        }
        return moves;
    }

    private static Optional<Instant> timeOf(String text) {
        try {
            return Optional.of(Instant.parse(text));
        } catch (DateTimeParseException e) {
            return Optional.empty();
        }
    }
}

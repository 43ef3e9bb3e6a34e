package dev.flinkpool.cli.status;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.flinkpool.cli.report.Table;
import dev.flinkpool.kube.StoredMove;
import dev.flinkpool.plan.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.ObjectNode;

/** The moves in a cluster's status. */
final class Moves {
    private final List<StoredMove> underWay = new ArrayList<>();

    /** Latest first. */
    private final List<StoredMove> ended = new ArrayList<>();

    private final Instant now = Instant.now();

    Moves(List<StoredMove> stored) {
        stored.forEach(move -> (move.hasEnded() ? ended : underWay).add(move));
        Collections.reverse(ended);
    }

    /** One that is overdue may have lost its JobManager. */
    boolean anyIsOnTime() {
        return underWay.stream().anyMatch(move -> secondsLeft(move) > 0);
    }

    String text() {
        Table table =
                new Table(
                        "when",
                        "outcome",
                        "pause",
                        "slots+deploy+restore",
                        "fetched",
                        "downloaded",
                        "why",
                        "what");
        ended.forEach(
                move ->
                        table.add(
                                when(move),
                                outcome(move),
                                Optional.ofNullable(move.pauseMillis)
                                        .map(millis -> seconds(millis) + " s")
                                        .orElse(""),
                                phases(move),
                                mebibytes(move.bytesFetchedAhead),
                                Optional.ofNullable(move.bytesFetchedAfter)
                                        .map(Moves::mebibytes)
                                        .orElse(""),
                                move.why,
                                move.what));
        return Table.bullets(
                        "Under way",
                        underWay.stream()
                                .map(move -> standing(move) + " " + timeLeft(move))
                                .collect(toList()))
                + (table.isEmpty()
                        ? ""
                        : "\nLast moves, with the state fetched ahead and downloaded in the pause:\n\n"
                                + table.text())
                + Table.bullets(
                        "Not clean",
                        ended.stream()
                                .filter(move -> !outcome(move).equals(Outcome.COMPLETED.label()))
                                .map(move -> Table.oneLine(when(move) + ": " + story(move)))
                                .collect(toList()));
    }

    /** A line for each move, by what it says apart from the time left. */
    Map<String, String> news() {
        Map<String, String> news = new LinkedHashMap<>();
        ended.forEach(
                move -> {
                    String line =
                            Table.oneLine(
                                    "Moved "
                                            + move.what
                                            + ": "
                                            + outcome(move)
                                            + ": "
                                            + story(move));
                    news.put(move.id + line, line);
                });
        underWay.forEach(
                move -> news.put(move.id + standing(move), standing(move) + " " + timeLeft(move)));
        return news;
    }

    List<JsonNode> endedJson() {
        return ended.stream().map(StoredMove::json).collect(toList());
    }

    List<JsonNode> underWayJson() {
        return underWay.stream()
                .<JsonNode>map(
                        move -> ((ObjectNode) move.json()).put("secondsLeft", secondsLeft(move)))
                .collect(toList());
    }

    private static String standing(StoredMove move) {
        return Table.oneLine(
                String.format(
                        "Moving %s, since %s. Phase: %s. It waits until %s.",
                        move.what, move.why, move.phase, move.waitsFor));
    }

    private static String story(StoredMove move) {
        return move.detail + (move.cold ? "; its state was downloaded in the pause." : ".");
    }

    private String timeLeft(StoredMove move) {
        return secondsLeft(move) > 0 ? secondsLeft(move) + " s left." : "Its time is up.";
    }

    private long secondsLeft(StoredMove move) {
        return Math.max(
                0, Duration.between(now, StoredMove.time(move.deadline).orElse(now)).toSeconds());
    }

    private static String when(StoredMove move) {
        return StoredMove.time(move.cutAt)
                .or(() -> StoredMove.time(move.since))
                .map(at -> at.truncatedTo(ChronoUnit.SECONDS).toString())
                .orElse("");
    }

    private static String outcome(StoredMove move) {
        return move.outcome + (move.cold ? ", cold" : "");
    }

    private static String phases(StoredMove move) {
        return move.phaseMillis.values().stream()
                .filter(Objects::nonNull)
                .map(Moves::seconds)
                .collect(joining("+"));
    }

    private static String seconds(long millis) {
        return String.format(Locale.ROOT, "%.1f", millis / 1000.0);
    }

    private static String mebibytes(long bytes) {
        return Math.round(bytes / (double) (1 << 20)) + " MiB";
    }
}

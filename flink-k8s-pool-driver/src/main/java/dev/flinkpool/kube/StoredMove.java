package dev.flinkpool.kube;

import static java.util.stream.Collectors.toList;

import dev.flinkpool.plan.MoveReport;
import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Verdict;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.annotation.JsonIgnore;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.annotation.JsonInclude;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.annotation.JsonSetter;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.annotation.Nulls;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.core.JsonProcessingException;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.jspecify.annotations.Nullable;

/** One move in the status. Its fields are those of the JSON, which the command reads too. */
@JsonIgnoreProperties(ignoreUnknown = true)
@JsonInclude(JsonInclude.Include.NON_NULL)
public final class StoredMove {
    private static final ObjectMapper JSON =
            new ObjectMapper()
                    .setDefaultSetterInfo(JsonSetter.Value.construct(Nulls.SKIP, Nulls.SKIP));
    private static final List<String> PAUSE_PHASES = List.of("slots", "deploy", "restore");
    private static final int LONGEST_TEXT = 400;

    public String id = "";
    public String what = "";
    public String why = "";
    public String since = "";
    public List<String> jobs = List.of();

    /** Null once it has ended, as are the next two. */
    public @Nullable String phase;

    public @Nullable String waitsFor;
    public @Nullable String deadline;
    public @Nullable String cutAt;
    public @Nullable String outcome;
    public @Nullable String detail;
    public @Nullable Long pauseMillis;
    public Map<String, Long> phaseMillis = Map.of();
    public long bytesFetchedAhead;

    /** Null if no agent has counted them. */
    public @Nullable Long bytesFetchedAfter;

    /** The state on one TaskManager. */
    public long shareBytes;

    public boolean cold;

    /**
     * Oldest first.
     *
     * @throws JsonProcessingException if the entry is damaged
     */
    public static List<StoredMove> allIn(Map<String, String> status)
            throws JsonProcessingException {
        StoredMove[] moves =
                JSON.readValue(status.getOrDefault(ActivityLog.MOVES, "[]"), StoredMove[].class);
        return Stream.ofNullable(moves)
                .flatMap(Stream::of)
                .filter(Objects::nonNull)
                .collect(toList());
    }

    /** Empty if the text is missing or is no time. */
    public static Optional<Instant> time(@Nullable String text) {
        try {
            return Optional.ofNullable(text).map(Instant::parse);
        } catch (DateTimeException damaged) {
            return Optional.empty();
        }
    }

    public boolean hasEnded() {
        return phase == null;
    }

    public boolean movesTheJobManager() {
        return what.startsWith(PodId.JOB_MANAGER.name());
    }

    @JsonIgnore
    public boolean isRescale() {
        return id.startsWith(MoveReport.RESCALE);
    }

    /** From its start to its cutover. */
    public Duration took() {
        return time(since)
                .flatMap(start -> time(cutAt).map(cut -> Duration.between(start, cut)))
                .orElse(Duration.ZERO);
    }

    public JsonNode json() {
        return JSON.valueToTree(this);
    }

    void update(MoveReport move) {
        // A leader that takes a move over does not know why it began.
        why = id.isEmpty() || !movesTheJobManager() ? move.why() : why;
        id = move.id();
        what = brief(move.what());
        since = text(move.since());
        jobs = move.jobs().stream().limit(ActivityLog.MOST_JOBS).collect(toList());
        cutAt = Optional.ofNullable(move.cutAt()).map(StoredMove::text).orElse(null);
        phase = move.phase().name().toLowerCase(Locale.ROOT).replace('_', '-');
        waitsFor = brief(move.waitsFor());
        deadline = text(move.deadline());
        Verdict verdict = move.verdict();
        outcome = null;
        detail = null;
        if (verdict != null) {
            judge(verdict);
        }
        if (move.phase().next().isEmpty()) {
            end();
        }
    }

    void judge(Verdict verdict) {
        outcome = verdict.outcome().label();
        detail = brief(verdict.detail());
        pauseMillis = Optional.ofNullable(verdict.pause()).map(Duration::toMillis).orElse(null);
        phaseMillis = new LinkedHashMap<>();
        for (int step = 0; step < verdict.phases().size(); step++) {
            phaseMillis.put(PAUSE_PHASES.get(step), verdict.phases().get(step).toMillis());
        }
    }

    void end() {
        phase = null;
        waitsFor = null;
        deadline = null;
    }

    private static String brief(String text) {
        return StringUtils.abbreviate(text, LONGEST_TEXT);
    }

    private static String text(Instant time) {
        return time.truncatedTo(ChronoUnit.MILLIS).toString();
    }
}

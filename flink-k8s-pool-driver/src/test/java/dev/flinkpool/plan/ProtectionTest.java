package dev.flinkpool.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.EvictionPolicy;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class ProtectionTest {
    private static final Duration INTERVAL = Duration.ofMinutes(10);
    private static final Instant NOON = Instant.parse("2026-01-01T12:00:00Z");
    private static final Usage MOVABLE = Usage.busy(Map.of("a", JobState.MOVABLE));

    @Test
    void fixedPoliciesIgnoreTheJobAndKeepNoMoves() {
        Usage batch = Usage.busy(Map.of("a", JobState.BATCH));
        Map<String, Instant> moves = Map.of("a", NOON);

        assertThat(Protection.of(EvictionPolicy.NONE, batch, moves, INTERVAL)).isEmpty();
        assertThat(Protection.of(EvictionPolicy.ALLOW, batch, moves, INTERVAL))
                .hasValueSatisfying(allowed -> assertThat(allowed.protect()).isFalse());
        assertThat(Protection.of(EvictionPolicy.BLOCK, MOVABLE, moves, INTERVAL))
                .hasValueSatisfying(blocked -> assertThat(blocked.protect()).isTrue())
                .hasValueSatisfying(blocked -> assertThat(blocked.moves()).isEmpty());
    }

    @ParameterizedTest
    @CsvSource({"IDLE, false", "STARTING, true", "UNSURE, true", "SHUFFLE_DATA, true"})
    void aWorkerWithNoSlotsIsFreeOnlyIfKnownToBeIdle(Usage.Kind kind, boolean protect) {
        assertThat(auto(Usage.slotless(kind), Map.of()).protect()).isEqualTo(protect);
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "MOVABLE")
    void oneJobAtRiskProtectsASharedWorkerAndIsTheReason(JobState risk) {
        Protection protection =
                auto(Usage.busy(Map.of("a", JobState.MOVABLE, "b", risk)), Map.of());

        assertThat(protection.protect()).isTrue();
        assertThat(protection.reason()).endsWith(risk.explanation());
    }

    @Test
    void aMovableJobIsFree() {
        assertThat(auto(MOVABLE, Map.of()).protect()).isFalse();
    }

    @Test
    void theLatestMoveSaysUntilWhen() {
        Map<String, Instant> moves = Map.of("a", NOON, "b", NOON.plusSeconds(90));

        Protection protection = auto(MOVABLE, moves);

        assertThat(protection.protect()).isTrue();
        assertThat(protection.reason()).endsWith("2026-01-01T12:11:30Z");
        assertThat(protection.moves()).isEqualTo(moves);
    }

    @Test
    void movesStayOnThePodWhileAnotherReasonProtectsIt() {
        Map<String, Instant> moves = Map.of("a", NOON);

        assertThat(auto(Usage.slotless(Usage.Kind.STARTING), moves).moves()).isEqualTo(moves);
        assertThat(auto(Usage.busy(Map.of("a", JobState.RESTORING)), moves).moves())
                .isEqualTo(moves);
    }

    private static Protection auto(Usage usage, Map<String, Instant> moves) {
        return Protection.of(EvictionPolicy.AUTO, usage, moves, INTERVAL).orElseThrow();
    }
}

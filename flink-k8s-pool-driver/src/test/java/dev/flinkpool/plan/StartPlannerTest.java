package dev.flinkpool.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StartPlannerTest {
    @ParameterizedTest
    @CsvSource({"PENDING, true", "BOOTED, false"})
    void aPodThatHasCalledIsKeptThoughTheWatchShowsItWithNoNode(
            Progress progress, boolean madeAgain) {
        Start start = mock(Start.class);
        when(start.progress()).thenReturn(progress);
        when(start.podIfAny()).thenReturn(mock(PodView.class));
        when(start.avoidedNodes()).thenReturn(Set.of("node-1"));

        assertThat(
                        new StartPlanner(Duration.ofMinutes(5), Duration.ofMinutes(5))
                                .hasOutdatedRules(
                                        start, Set.of(), mock(NodeNews.class), Instant.EPOCH))
                .isEqualTo(madeAgain);
    }
}

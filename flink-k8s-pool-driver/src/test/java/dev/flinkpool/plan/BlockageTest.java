package dev.flinkpool.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BlockageTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
        # waits for | nodes   | pools | blocked by
        NEIGHBOURS  | fixed   | 1     | NEIGHBOURS
        NEIGHBOURS  | cloud   | 1     |
        NEIGHBOURS  | unknown | 1     |
        NEIGHBOURS  | fixed   | 2     |
        PLACE       | cloud   | 1     | PLACE
        PLACE       | cloud   | 2     |
        CLAIM       | cloud   | 2     | CLAIM
                    | fixed   | 1     |
        """)
    void aStandbyIsWaitedForWhereANewNodeOrAnotherPoolCouldHelp(
            Blockage.Cause waitsFor, String nodes, int pools, Blockage.Cause blocked) {
        PodView pod =
                PodView.builder()
                        .uid("u")
                        .name("p")
                        .workload("w")
                        .version(1)
                        .phase(PodView.Phase.ADMITTED)
                        .trouble(Notice.of(Reason.UNSCHEDULABLE, ""))
                        .waitsFor(waitsFor)
                        .build();
        NodeNews news =
                nodes.equals("unknown")
                        ? NodeNews.NONE
                        : new NodeNews(
                                Map.of(
                                        "n",
                                        NodeOutlook.PLAIN.toBuilder()
                                                .provisioned(nodes.equals("cloud"))
                                                .build()));

        assertThat(
                        new StartPlanner(Duration.ZERO, Duration.ZERO)
                                .blockage(pod, pod, news, pools, false))
                .isEqualTo(Optional.ofNullable(blocked));
    }
}

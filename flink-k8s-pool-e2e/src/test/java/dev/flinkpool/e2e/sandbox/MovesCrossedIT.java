package dev.flinkpool.e2e.sandbox;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The crossings that Flink's in-process cluster cannot play. It takes about an hour. */
@OnSandbox
@Tag("matrix")
class MovesCrossedIT {
    private CrossedCluster cluster;
    private int clusters;

    static Stream<Crossing> crossings() {
        return Crossing.SETUPS.stream()
                .map(Crossing::allOf)
                .flatMap(List::stream)
                .filter(Crossing::needsKubernetes);
    }

    @ParameterizedTest
    @MethodSource("crossings")
    void theOutcomeIsStockFlinks(Crossing crossing) {
        CrossedCluster current = cluster;
        // One that a crossing has failed on is not used again.
        cluster = null;
        if (current == null || current.hasEnded() || !current.setup.equals(crossing.setup())) {
            Sandbox.shared().discardClusters();
            current =
                    new CrossedCluster(
                            "crossed-" + ++clusters, crossing.setup(), Submission.FLINK_2);
        }
        current.play(crossing);
        cluster = current;
    }
}

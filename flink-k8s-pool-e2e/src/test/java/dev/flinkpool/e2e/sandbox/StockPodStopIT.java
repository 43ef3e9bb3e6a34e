package dev.flinkpool.e2e.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;

/** Shows that the table's side for stock Flink is true. */
@Tag("matrix")
class StockPodStopIT extends PodStopContract {
    StockPodStopIT() {
        super(Submission.application("stock-pod"));
    }

    @Override
    String expected(Stop stop) {
        return stop.stock;
    }

    @Override
    void assertAfter(Stop stop, String pod, Episode episode) {
        assertThat(cluster.jobManagerLog()).doesNotContain("flink-k8s-pool is on");
    }
}

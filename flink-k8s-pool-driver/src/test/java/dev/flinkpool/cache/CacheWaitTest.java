package dev.flinkpool.cache;

import static dev.flinkpool.cache.CacheFixture.onCache;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class CacheWaitTest {
    private static final String MISMATCH = "2 node(s) didn't match Pod's node affinity/selector";
    private static final String PREEMPTION =
            " preemption: 0/3 nodes are available: 1 Insufficient cpu.";

    private final CacheFixture cluster = new CacheFixture().set("cache.datasets", "logs");

    static Stream<Arguments> verdicts() {
        return Stream.of(
                Arguments.of(MISMATCH + ".", Reason.NO_CACHE_NODE),
                Arguments.of(MISMATCH + ". no new claims to deallocate,", Reason.NO_CACHE_NODE),
                Arguments.of(
                        "1 node(s) had untolerated taint {a.io/b: }, " + MISMATCH + ".",
                        Reason.NO_CACHE_NODE),
                Arguments.of("1 Insufficient memory, " + MISMATCH + ".", Reason.CACHE_NODES_FULL),
                Arguments.of("1 Too many pods, " + MISMATCH + ".", Reason.CACHE_NODES_FULL),
                Arguments.of(MISMATCH + ", 1 node(s) didn't match pod affinity rules.", null),
                Arguments.of("pod has unbound immediate PersistentVolumeClaims.", null));
    }

    @ParameterizedTest
    @MethodSource("verdicts")
    void theSchedulersVerdictTellsMissingFromFull(String verdict, Reason reason) {
        Pod pod = cluster.require("logs").admitted();

        Notice notice =
                CacheWait.explain(pod, "0/3 nodes are available: " + verdict + PREEMPTION)
                        .orElse(null);

        if (reason == null) {
            assertThat(notice).isNull();
        } else {
            assertThat(notice.reason()).isEqualTo(reason);
            assertThat(notice.text()).contains("dataset 'logs'", onCache("logs"), verdict);
        }
    }

    @Test
    void aPreferredDatasetIsNeverWhatAPodWaitsFor() {
        assertThat(
                        CacheWait.explain(
                                cluster.admitted(), "0/1 nodes are available: 1 Insufficient cpu."))
                .isEmpty();
    }
}

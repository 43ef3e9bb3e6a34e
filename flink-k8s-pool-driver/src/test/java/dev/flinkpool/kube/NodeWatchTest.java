package dev.flinkpool.kube;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.plan.NodeNews;
import dev.flinkpool.plan.PodView;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.TaintBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NodeWatchTest {
    private static final String SPOT = "aws-node-termination-handler/spot-itn";
    private static final PodView POD =
            PodView.builder()
                    .uid("u")
                    .name("p")
                    .workload("w")
                    .version(1)
                    .phase(PodView.Phase.RUNNING)
                    .node("n")
                    .build();

    private final List<NodeNews> news = new ArrayList<>();
    private final NodeWatch watch =
            new NodeWatch(
                    PoolSettings.parse(Configuration.fromMap(Map.of())).handoverTaints(),
                    news::add);

    @ParameterizedTest
    @CsvSource({
        "aws-node-termination-handler/spot-itn, 120",
        "aws-node-termination-handler/scheduled-maintenance, 120",
        "aws-node-termination-handler/asg-lifecycle-termination, 120",
        "cloud.google.com/impending-node-termination, 30"
    })
    void aSpotOrShutdownTaintIsANoticeWithItsCloudsLead(String taint, int seconds) {
        watch.changed(tainted(taint));

        assertThat(latest().endingOf(POD))
                .isEqualTo(NodeNews.Ending.of(null, Duration.ofSeconds(seconds)));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "aws-node-termination-handler/rebalance-recommendation",
                "karpenter.sh/disrupted",
                "ToBeDeletedByClusterAutoscaler",
                "DeletionCandidateOfClusterAutoscaler"
            })
    void aHintOrADrainTaintIsNoNotice(String taint) {
        watch.changed(tainted(taint));

        assertThat(latest().isDraining(POD)).isTrue();
        assertThat(latest().endingOf(POD)).isNull();
    }

    @ParameterizedTest
    @CsvSource({
        "spot, aws:///zone/i-1, PT2M",
        "spot, azure:///vm, PT30S",
        "on-demand, aws:///zone/i-1,"
    })
    void aDeletedNodeEndsWithinItsSpotNoticeIfItHasOne(
            String capacity, String provider, Duration lead) {
        Node node = tainted("karpenter.sh/disrupted");
        watch.changed(node);
        node.getMetadata().setDeletionTimestamp("2026-01-01T00:00:00Z");
        node.getMetadata().setLabels(Map.of("karpenter.sh/capacity-type", capacity));
        node.getSpec().setProviderID(provider);

        watch.changed(node);

        assertThat(latest().endingOf(POD))
                .isEqualTo(NodeNews.Ending.of(Instant.parse("2026-01-01T00:00:00Z"), lead));
    }

    @Test
    void aNoticeIsToldOnceAndCanBeWithdrawn() {
        watch.changed(tainted(SPOT));
        watch.changed(tainted(SPOT));
        watch.changed(tainted("other"));

        assertThat(news).extracting(one -> one.endingOf(POD) != null).containsExactly(true, false);
    }

    @Test
    void aTaintThatTheUserHasTakenOffTheListMeansNothing() {
        new NodeWatch(List.of(), news::add).changed(tainted(SPOT));

        assertThat(news).isEmpty();
    }

    private NodeNews latest() {
        return news.get(news.size() - 1);
    }

    private static Node tainted(String key) {
        return new NodeBuilder()
                .withNewMetadata()
                .withName("n")
                .endMetadata()
                .withNewSpec()
                .withTaints(new TaintBuilder().withKey(key).withEffect("NoSchedule").build())
                .endSpec()
                .build();
    }
}

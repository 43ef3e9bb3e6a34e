package dev.flinkpool.kube;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.plan.NodeNews;
import dev.flinkpool.plan.NodeOutlook;
import dev.flinkpool.plan.PodView;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Event;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.EventBuilder;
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
            new NodeWatch(PoolSettings.parse(Configuration.fromMap(Map.of())), news::add);

    @ParameterizedTest
    @CsvSource({
        "aws-node-termination-handler/spot-itn, 120",
        "aws-node-termination-handler/scheduled-maintenance, 120",
        "aws-node-termination-handler/asg-lifecycle-termination, 120"
    })
    void aSpotOrShutdownTaintIsANoticeWithItsCloudsLead(String taint, int seconds) {
        watch.changed(tainted(taint));

        assertThat(latest().of("n").ending())
                .isEqualTo(NodeOutlook.Ending.of(null, Duration.ofSeconds(seconds)));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "aws-node-termination-handler/rebalance-recommendation",
                "karpenter.sh/disrupted",
                "ToBeDeletedByClusterAutoscaler",
                "DeletionCandidateOfClusterAutoscaler",
                "remediator.kubernetes.azure.com/unschedulable"
            })
    void aHintOrADrainTaintIsNoNotice(String taint) {
        watch.changed(tainted(taint));

        assertThat(latest().isDraining(POD)).isTrue();
        assertThat(latest().of("n").ending()).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"spot", "on-demand"})
    void aDeletedNodeEndsOnlyWithAnInterruptionOfItsOwn(String capacity) {
        Node node = tainted("karpenter.sh/disrupted");
        node.getMetadata().setUid("new");
        node.getMetadata().setDeletionTimestamp("2026-01-01T00:00:00Z");
        node.getMetadata().setLabels(Map.of("karpenter.sh/capacity-type", capacity));
        watch.interruptions().changed(interruptionOf("an earlier node of its name"));
        watch.changed(node);
        assertThat(latest().of("n").ending()).isNull();

        watch.interruptions().changed(interruptionOf("new"));

        assertThat(latest().of("n").ending())
                .isEqualTo(NodeOutlook.Ending.of(Instant.EPOCH, Duration.ofMinutes(2)));
    }

    @ParameterizedTest
    @CsvSource({"true, PT30S", "false,"})
    void gkesTaintHasADeadlineOnlyOnASpotNode(String spot, Duration lead) {
        Node node = tainted("cloud.google.com/impending-node-termination");
        node.getMetadata().setLabels(Map.of("cloud.google.com/gke-spot", spot));

        watch.changed(node);

        assertThat(latest().of("n").ending()).isEqualTo(NodeOutlook.Ending.of(null, lead));
    }

    @ParameterizedTest
    @CsvSource({
        "Preempt Scheduled, true",
        "Preempt Started, true",
        "SpotRebalanceRecommendation Advisory, false"
    })
    void aksConditionIsANoticeUnlessItOnlyAdvises(String message, boolean ends) {
        watch.changed(
                new NodeBuilder(tainted("other"))
                        .withNewStatus()
                        .addNewCondition()
                        .withType("PreemptionScheduled")
                        .withStatus("True")
                        .withMessage(message)
                        .endCondition()
                        .endStatus()
                        .build());

        assertThat(latest().isDraining(POD)).isTrue();
        assertThat(latest().of("n").ending())
                .isEqualTo(ends ? NodeOutlook.Ending.of(null, Duration.ofSeconds(30)) : null);
    }

    @ParameterizedTest
    @ValueSource(strings = {"example.com/ending", SPOT})
    void theUserGivesATaintItsNotice(String taint) {
        watchWith("notices", taint + ": 90 s").changed(tainted(taint));

        assertThat(latest().of("n").ending())
                .isEqualTo(NodeOutlook.Ending.of(null, Duration.ofSeconds(90)));
    }

    @Test
    void aNoticeIsToldOnceAndCanBeWithdrawn() {
        watch.changed(tainted(SPOT));
        watch.changed(tainted(SPOT));
        watch.changed(tainted("other"));

        assertThat(news)
                .extracting(one -> one.of("n").ending() != null)
                .containsExactly(true, false);
    }

    @Test
    void aTaintThatTheUserHasTakenOffTheListMeansNothing() {
        watchWith("taints", "other").changed(tainted(SPOT));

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

    private NodeWatch watchWith(String key, String value) {
        return new NodeWatch(
                PoolSettings.parse(
                        Configuration.fromMap(Map.of("kubernetes.pool.handover." + key, value))),
                news::add);
    }

    private static Event interruptionOf(String nodeUid) {
        return new EventBuilder()
                .withNewMetadata()
                .withName("e")
                .endMetadata()
                .withNewInvolvedObject()
                .withUid(nodeUid)
                .endInvolvedObject()
                .withFirstTimestamp(Instant.EPOCH.toString())
                .build();
    }
}

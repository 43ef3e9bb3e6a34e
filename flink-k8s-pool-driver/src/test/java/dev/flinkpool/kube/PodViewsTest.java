package dev.flinkpool.kube;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.plan.PodView;
import dev.flinkpool.pod.Marks;
import java.time.Instant;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import org.junit.jupiter.api.Test;

class PodViewsTest {
    private static final String MAIN_RUNNING =
            "{name: flink-main-container, restartCount: 0, state: {running: {}}}";
    private static final String KILLED = "{terminated: {exitCode: 137, reason: OOMKilled}}";

    @Test
    void aRestartOfTheMainContainerIsItsDeathWithCodeAndReason() {
        PodView pod =
                onNode(
                        "containerStatuses: [{name: flink-main-container, restartCount: 1, state: {running: {}}, lastState: "
                                + KILLED
                                + "}]");

        assertThat(pod.phase()).isEqualTo(PodView.Phase.DEAD);
        assertThat(pod.trouble().text()).contains("exit code 137, reason OOMKilled");
    }

    @Test
    void aCrashingSidecarIsNoDeathWhereverItStands() {
        PodView pod =
                onNode(
                        "containerStatuses: [{name: agent, restartCount: 9, state: "
                                + KILLED
                                + "}, "
                                + MAIN_RUNNING
                                + "],"
                                + " initContainerStatuses: [{name: proxy, restartCount: 9, state: "
                                + KILLED
                                + "}]");

        assertThat(pod.phase()).isEqualTo(PodView.Phase.RUNNING);
    }

    @Test
    void aFailedInitContainerIsADeathUnlessItIsASidecar() {
        String failed =
                "initContainerStatuses: [{name: %s, restartCount: 1, lastState: " + KILLED + "}]";

        assertThat(onNode(failed.formatted("fetch")).phase()).isEqualTo(PodView.Phase.DEAD);
        assertThat(onNode(failed.formatted("proxy")).phase()).isEqualTo(PodView.Phase.SCHEDULED);
    }

    @Test
    void aPodThatTheKubeletEvictedIsDeadWithItsWords() {
        PodView pod =
                onNode("phase: Failed, reason: Evicted, message: The node was low on memory.");

        assertThat(pod.phase()).isEqualTo(PodView.Phase.DEAD);
        assertThat(pod.trouble().text()).contains("Evicted: The node was low on memory.");
    }

    @Test
    void onlyOurGateParksAPod() {
        String gated =
                "{metadata: {name: a, uid: u, resourceVersion: '7'}, spec: {schedulingGates: [{name: %s}]}}";

        assertThat(view(gated.formatted(Marks.GATE)).phase()).isEqualTo(PodView.Phase.PARKED);
        assertThat(view(gated.formatted("example.com/queue")).phase())
                .isEqualTo(PodView.Phase.ADMITTED);
    }

    @Test
    void aDamagedMoveCountsAsNoneAndTheOthersStay() {
        Map<String, Instant> moves = Map.of("job", Instant.parse("2026-01-02T03:04:05Z"));

        assertThat(MovesAnnotation.format(moves)).isEqualTo("job=2026-01-02T03:04:05Z");
        assertThat(MovesAnnotation.parse("x=soon,,=,job=2026-01-02T03:04:05Z")).isEqualTo(moves);
    }

    private static PodView onNode(String status) {
        return view(
                "{metadata: {name: a, uid: u, resourceVersion: '7'}, spec: {nodeName: node, initContainers:"
                        + " [{name: fetch}, {name: proxy, restartPolicy: Always}]}, status: {"
                        + status
                        + "}}");
    }

    private static PodView view(String yaml) {
        return PodViews.of(new KubernetesSerialization().unmarshal("---\n" + yaml, Pod.class));
    }
}

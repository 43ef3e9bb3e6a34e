package dev.flinkpool.leader;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.kube.JobManagerPods;
import dev.flinkpool.plan.LeaderExit;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.DeploymentBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.aggregator.ArgumentsAccessor;
import org.junit.jupiter.params.provider.CsvSource;

class LeaderHoldTest {
    private static final Instant SIGNAL = Instant.parse("2026-01-01T00:00:00Z");
    private static final String OWN = "10.0.0.1";
    private static final String OTHER = "10.0.0.2";

    private LeaderHold hold = new LeaderHold(SIGNAL, Duration.ofMinutes(5), false);

    /** The leader's own template is "a". Times are seconds after the signal. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    # due | grace | other | refused | contends | now | deadline | why there is no successor
                    30    | 30    | a     | false   | false    | 9   | 27       | ''
                    120   | 120   | a     | false   | false    | 99  | 117      | ''
                    20    | 30    | a     | false   | false    | 0   | 17       | ''
                    90    | 30    | a     | false   | false    | 0   | 27       | ''
                    900   | 900   | a     | false   | false    | 0   | 300      | ''
                    30    | 30    |       | false   | false    | 20  | 27       | ''
                    30    | 30    |       | true    | false    | 1   | 27       | ''
                    30    | 30    |       | true    | false    | 6   | 27       | no pod is made
                          |       |       | false   | false    | 0   | 9        | a stop with no deletion
                          |       | a     | false   | true     | 0   | 9        | ''
                    30    | 30    | b     | false   | true     | 0   | 27       | ''
                    30    | 30    | b     | false   | false    | 0   |          |
                    """)
    void decidesHowLongToWait(ArgumentsAccessor row) {
        List<Pod> pods = new ArrayList<>(List.of(pod("a", OWN)));
        if (row.get(0) != null) {
            delete(pods.get(0), row.getInteger(0), row.getLong(1));
        }
        if (row.get(2) != null) {
            pods.add(0, pod(row.getString(2), OTHER));
        }
        see(pods, row.getBoolean(3), row.getInteger(5));

        Optional<LeaderExit> news = hold.news(row.getBoolean(4), null, null, false);

        assertThat(news.map(LeaderExit::deadline))
                .isEqualTo(Optional.ofNullable(row.getInteger(6)).map(SIGNAL::plusSeconds));
        String why = row.getString(7);
        news.ifPresent(
                exit -> {
                    assertThat(exit.whyNoSuccessor()).startsWith(why);
                    assertThat(exit.whyNoSuccessor().isEmpty()).isEqualTo(why.isEmpty());
                });
    }

    @Test
    void withNoAnswerFromTheApiServerItWaitsForAsLongAsPodsUsuallyHave() {
        LeaderExit news = hold.news(false, null, null, false).orElseThrow();

        assertThat(news.deadline()).isEqualTo(SIGNAL.plusSeconds(27));
        assertThat(news.whyNoSuccessor()).isEmpty();
    }

    @Test
    void aStandbyCountsOnlyOnceItsOwnEvictionWouldHaveShown() {
        List<Pod> pods = List.of(delete(pod("a", OWN), 30, 30), pod("a", OTHER));

        see(pods, false, 0);
        assertThat(hold.stays(OTHER)).isFalse();
        see(pods, false, 2);
        assertThat(hold.stays(OTHER)).isTrue();
        delete(pods.get(1), 30, 30);
        see(pods, false, 3);
        assertThat(hold.stays(OTHER)).isFalse();
    }

    @Test
    void aClientHasTimeToFetchTheResultOfItsSavepoint() {
        hold.seeClients(true, true, SIGNAL.plusSeconds(20));

        hold.seeClients(false, true, SIGNAL.plusSeconds(34));
        assertThat(hold.news(true, SIGNAL, SIGNAL, false).orElseThrow().preparedSince()).isNull();
        hold.seeClients(false, true, SIGNAL.plusSeconds(36));
        assertThat(hold.news(true, SIGNAL, SIGNAL, false).orElseThrow().preparedSince())
                .isEqualTo(SIGNAL.plusSeconds(34));
    }

    @Test
    void afterAJobsFailureItWaitsForNoSuccessor() {
        LeaderExit news = hold.news(false, null, null, true).orElseThrow();

        assertThat(news.unfit()).isTrue();
        assertThat(news.whyNoSuccessor()).startsWith("a job failed");
    }

    @ParameterizedTest
    @CsvSource({"true, own, false", "true, other, true", "false, own, true"})
    void itGoesAtOnceIfItsSuccessorNeedsItsPort(
            boolean fixedPort, String successorsNode, boolean holds) {
        hold = new LeaderHold(SIGNAL, Duration.ofMinutes(5), fixedPort);
        List<Pod> pods = List.of(delete(pod("a", OWN), 30, 30), pod("a", OTHER));
        pods.get(0).getSpec().setNodeName("own");
        pods.get(1).getSpec().setNodeName(successorsNode);
        see(pods, false, 0);

        assertThat(hold.news(false, null, null, false).isPresent()).isEqualTo(holds);
    }

    private void see(List<Pod> pods, boolean refused, int second) {
        Deployment deployment =
                new DeploymentBuilder()
                        .withNewMetadata()
                        .endMetadata()
                        .withNewSpec()
                        .withReplicas(1)
                        .endSpec()
                        .withNewStatus()
                        .addNewCondition()
                        .withType(refused ? "ReplicaFailure" : "Progressing")
                        .endCondition()
                        .endStatus()
                        .build();
        hold.see(new JobManagerPods(deployment, pods, "1", OWN), SIGNAL.plusSeconds(second));
    }

    private static Pod delete(Pod pod, int due, long grace) {
        pod.getMetadata().setDeletionTimestamp(SIGNAL.plusSeconds(due).toString());
        pod.getMetadata().setDeletionGracePeriodSeconds(grace);
        return pod;
    }

    private static Pod pod(String template, String address) {
        return new PodBuilder()
                .withNewMetadata()
                .addToLabels("pod-template-hash", template)
                .endMetadata()
                .withNewSpec()
                .endSpec()
                .withNewStatus()
                .withPhase("Running")
                .withPodIP(address)
                .endStatus()
                .build();
    }
}

package dev.flinkpool.pod;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.time.Instant;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of the user's sidecars, probes and grace period. */
class UsersPodTest {
    private static final String TEMPLATE =
            """
            metadata: {}
            spec:
              terminationGracePeriodSeconds: 45
              initContainers: [{name: fetch}]
              containers:
                - name: flink-main-container
                  livenessProbe: {tcpSocket: {port: 6122}}
                  startupProbe: {tcpSocket: {port: 6122}, terminationGracePeriodSeconds: 7}
                  readinessProbe: {tcpSocket: {port: 6122}}
                - name: proxy
                  livenessProbe: {tcpSocket: {port: 15000}}
                - name: exporter
                  startupProbe: {tcpSocket: {port: 9249}}
            """;

    @Test
    void sidecarsBecomeNativeAfterInitContainersAndPatchesUnlessTheyHaveAStartupProbe() {
        PodSpec pod =
                new Workloads(
                                "node-pools=a",
                                "node-pool.a.images=proxy: envoy",
                                "node-pool.a.patches=[{op: add, path: /spec/template/spec/containers/-, value: {name: logs}}]")
                        .template(TEMPLATE)
                        .podSpec();

        assertThat(pod.getInitContainers())
                .extracting(Container::getName, Container::getRestartPolicy, Container::getImage)
                .containsExactly(
                        tuple("fetch", null, null),
                        tuple("proxy", "Always", "envoy"),
                        tuple("logs", "Always", null));
        assertThat(pod.getContainers())
                .extracting(Container::getName)
                .containsExactly("exporter", "flink-main-container");
    }

    @ParameterizedTest
    @ValueSource(strings = {"handover.native-sidecars=false", "handover.enabled=false"})
    void sidecarsCanStayAsWritten(String flag) {
        assertThat(new Workloads(flag).template(TEMPLATE).podSpec().getContainers()).hasSize(3);
    }

    @Test
    void aFailedProbeGetsTheUsersGracePeriod() {
        PodSpec pod = new Workloads().template(TEMPLATE).podSpec();
        Container main = Workloads.main(pod);

        assertThat(main.getLivenessProbe().getTerminationGracePeriodSeconds()).isEqualTo(45);
        assertThat(main.getStartupProbe().getTerminationGracePeriodSeconds()).isEqualTo(7);
        assertThat(main.getReadinessProbe().getTerminationGracePeriodSeconds()).isNull();
        assertThat(
                        pod.getInitContainers()
                                .get(1)
                                .getLivenessProbe()
                                .getTerminationGracePeriodSeconds())
                .isEqualTo(45);
    }

    @ParameterizedTest
    @CsvSource({"45, true, 45", "45, false, 45", "null, true, 30", "0, true, 1"})
    void aReleaseGetsTheUsersGracePeriod(String written, boolean handover, long seconds) {
        Pod pod =
                new Workloads("handover.enabled=" + handover)
                        .template(TEMPLATE.replace("45", written))
                        .parkedPod();

        assertThat(GracePeriods.ofRelease(pod, Instant.EPOCH)).isEqualTo(seconds);
    }

    @Test
    void afterAHoldItCountsFromTheRelease() {
        Pod pod = new Workloads().template(TEMPLATE).parkedPod();
        pod.getMetadata().setDeletionGracePeriodSeconds(345L);
        pod.getMetadata().setDeletionTimestamp(Instant.EPOCH.plusSeconds(345).toString());

        assertThat(GracePeriods.ofRelease(pod, Instant.EPOCH.plusSeconds(100))).isEqualTo(145);
    }

    @Test
    void aPodOfAnEarlierJarIsReleasedAtOnce() {
        Pod pod = Workloads.pod("{metadata: {}, spec: {terminationGracePeriodSeconds: 330}}");

        assertThat(GracePeriods.ofRelease(pod, Instant.EPOCH)).isOne();
    }
}

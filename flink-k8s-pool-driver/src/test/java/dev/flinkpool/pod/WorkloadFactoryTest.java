package dev.flinkpool.pod;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReference;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.StatefulSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WorkloadFactoryTest {
    @Test
    void aWorkloadGoesWithTheClusterButIsNotTheDeploymentsToControl() {
        ReplicaSet workload = (ReplicaSet) new Workloads().build();

        assertThat(workload.getMetadata().getOwnerReferences())
                .extracting(
                        OwnerReference::getUid,
                        OwnerReference::getController,
                        OwnerReference::getBlockOwnerDeletion)
                .containsExactly(tuple("owner-uid", false, true));
        assertThat(workload.getMetadata().getLabels()).doesNotContainKeys("component", "type");
        assertThat(workload.getSpec().getReplicas()).isZero();
        assertThat(workload.getSpec().getSelector().getMatchLabels())
                .isEqualTo(Map.of(Marks.WORKLOAD_LABEL, workload.getMetadata().getName()));
    }

    @Test
    void aStatefulSetNeverRollsAndItsNameFitsWithTheLongestClusterId() {
        StatefulSet workload =
                (StatefulSet)
                        new Workloads("workload=statefulset")
                                .set("kubernetes.cluster-id", "c".repeat(45))
                                .build();

        assertThat(workload.getSpec().getPodManagementPolicy()).isEqualTo("Parallel");
        assertThat(workload.getSpec().getUpdateStrategy().getType()).isEqualTo("OnDelete");
        assertThat(workload.getMetadata().getName()).hasSize(52);
    }

    @Test
    void aFailoverKeepsTheName() {
        assertThat(underHa("10.0.0.1", "/tmp/a").name())
                .isEqualTo(underHa("10.0.0.2", "/tmp/b").name());
    }

    @Test
    void anyChangeToThePodChangesTheNameAndAShareDoesNot() {
        String plain = new Workloads("node-pools=a").name();

        assertThat(new Workloads("node-pools=a", "node-pool.a.max=2").name()).isEqualTo(plain);
        assertThat(
                        List.of(
                                plain,
                                new Workloads("node-pools=b").name(),
                                new Workloads("node-pools=a", "affinity.mode=none").name(),
                                new Workloads("node-pools=a")
                                        .set("taskmanager.memory.process.size", "2g")
                                        .name(),
                                new Workloads("node-pools=a")
                                        .template("{metadata: {labels: {a: b}}, spec: {}}")
                                        .name()))
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "nodeName: node-1 | Use a nodeSelector",
                "activeDeadlineSeconds: 60 | controllers refuse"
            })
    void whatOnlyABarePodMayHaveIsRefused(String field, String fix) {
        assertThatThrownBy(new Workloads().template("{metadata: {}, spec: {" + field + "}}")::build)
                .isInstanceOf(IllegalConfigurationException.class)
                .hasMessageContainingAll(field.split(":")[0], fix);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "it's",
                "a b  c",
                "\"; echo x; \"",
                "'; echo x; '",
                "`echo x` $HOME \\",
                "é☃ * {a,b}"
            })
    void anOptionsTextReachesTheTaskManagerUnchanged(String text, @TempDir Path bin)
            throws Exception {
        Path script =
                Files.writeString(
                        bin.resolve("kubernetes-taskmanager.sh"), "printf '%s\\n' \"$@\"");
        assertThat(script.toFile().setExecutable(true)).isTrue();
        List<String> args =
                Workloads.main(new Workloads().set("pipeline.name", text).podSpec()).getArgs();
        // From a file, since the JVM would encode an argument in the machine's locale.
        Path command = Files.writeString(bin.resolve("command"), "PATH=.\n" + args.get(2));

        Process bash =
                new ProcessBuilder("bash", command.toString())
                        .directory(bin.toFile())
                        .redirectErrorStream(true)
                        .start();

        assertThat(new String(bash.getInputStream().readAllBytes(), UTF_8).lines())
                .contains("-Dpipeline.name=" + text);
    }

    @Test
    void aStandbyMayWaitLongerThanAnyHandover() {
        assertThat(commandOf(new Workloads("handover.timeout=20 min")))
                .contains("-Dtaskmanager.registration.timeout='1560 s'");
        assertThat(commandOf(new Workloads().set("taskmanager.registration.timeout", "2 h")))
                .contains("-Dtaskmanager.registration.timeout='2 h'");
        assertThat(commandOf(new Workloads("handover.enabled=false")))
                .doesNotContain("registration.timeout");
    }

    private static String commandOf(Workloads workloads) {
        return Workloads.main(workloads.podSpec()).getArgs().get(2);
    }

    private static Workloads underHa(String address, String webFolder) {
        return new Workloads()
                .set("high-availability.type", "kubernetes")
                .set("jobmanager.rpc.address", address)
                .set("rest.address", address)
                .set("web.tmpdir", webFolder);
    }
}

package dev.flinkpool.pod;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReference;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReferenceBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.VolumeMount;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AgentMountTest {
    private static final String JAR = "flink-k8s-pool-agent.jar";

    @Test
    void thePodMountsAnOptionalMapThatHoldsTheAgentAndIsNoLocalStorage() throws IOException {
        ConfigMap map = mapOf("owner-uid");
        Workloads workloads = new Workloads();

        assertThat(workloads.podSpec().getVolumes())
                .filteredOn(volume -> volume.getName().equals("flink-k8s-pool-agent"))
                .singleElement()
                .matches(volume -> volume.getConfigMap().getOptional())
                .extracting(volume -> volume.getConfigMap().getName())
                .isEqualTo(map.getMetadata().getName());
        assertThat(EvictionMarks.localVolumes(workloads.parkedPod())).isEmpty();
        assertThat(map.getImmutable()).isTrue();
        assertThat(map.getMetadata().getOwnerReferences())
                .extracting(OwnerReference::getUid)
                .containsExactly("owner-uid");
        assertThat(entriesOf(map.getBinaryData().get(JAR)))
                .contains(
                        "org/apache/flink/kubernetes/taskmanager/KubernetesTaskExecutorRunner.class");
    }

    @Test
    void aLaterClusterOfTheSameIdHasAMapOfItsOwn() {
        assertThat(mapOf("earlier").getMetadata().getName())
                .isNotEqualTo(mapOf("later").getMetadata().getName());
    }

    @ParameterizedTest
    @ValueSource(strings = {"agent.enabled=false", "handover.enabled=false"})
    void nothingIsAddedWhenItIsOff(String flag) {
        assertThat(pathIn(new Workloads(flag).podSpec())).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "mountPath: /opt/flink/lib/own.jar, readOnly: true | configMap: {name: own} | true",
                "mountPath: /opt/flink/lib/own, readOnly: true | configMap: {name: own} | true",
                "mountPath: /opt/flink/li, readOnly: true | configMap: {name: own} | true",
                "mountPath: /opt/flink/lib | emptyDir: {} | true",
                "mountPath: /opt/flink/lib/, readOnly: true | emptyDir: {} | false",
                "mountPath: /opt/flink | persistentVolumeClaim: {claimName: own} | false"
            })
    void itStaysOutOfAVolumeWhereItsMountPointWouldDoHarm(
            String mount, String volume, boolean mounted) {
        String template =
                "{metadata: {}, spec: {containers: [{name: flink-main-container, volumeMounts: [{name: own, %s}]}], volumes: [{name: own, %s}]}}";

        PodSpec pod = new Workloads().template(template.formatted(mount, volume)).podSpec();

        assertThat(pathIn(pod))
                .isEqualTo(Optional.of("/opt/flink/lib/" + JAR).filter(path -> mounted));
    }

    @Test
    void itFollowsTheUsersLibFolder() {
        Workloads workloads =
                new Workloads().set("containerized.taskmanager.env.FLINK_LIB_DIR", "/flink/jars/");

        assertThat(pathIn(workloads.podSpec())).hasValue("/flink/jars/" + JAR);
    }

    private static ConfigMap mapOf(String ownerUid) {
        OwnerReference owner =
                new OwnerReferenceBuilder().withName("orders").withUid(ownerUid).build();
        return new AgentMount(owner, AgentMount.OFFICIAL_LIB).configMap();
    }

    private static Optional<String> pathIn(PodSpec pod) {
        return Workloads.main(pod).getVolumeMounts().stream()
                .filter(mount -> JAR.equals(mount.getSubPath()))
                .map(VolumeMount::getMountPath)
                .findFirst();
    }

    private static List<String> entriesOf(String base64) throws IOException {
        List<String> names = new ArrayList<>();
        try (var zip =
                new ZipInputStream(new ByteArrayInputStream(Base64.getDecoder().decode(base64)))) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                names.add(entry.getName());
            }
        }
        return names;
    }
}

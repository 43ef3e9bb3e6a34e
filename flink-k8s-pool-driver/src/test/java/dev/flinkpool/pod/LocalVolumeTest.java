package dev.flinkpool.pod;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.VolumeMount;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LocalVolumeTest {
    @Test
    void localRecoveryIsTurnedOnInTheVolume() {
        Configuration config = new Configuration();

        LocalVolume.setDefaults(config);

        assertThat(config.toMap())
                .isEqualTo(
                        Map.of(
                                "execution.state-recovery.from-local",
                                "true",
                                "process.taskmanager.working-dir",
                                "/flink-k8s-pool"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"process.working-dir", "process.taskmanager.working-dir"})
    void theUsersSettingsWinUnderAnyOfTheirKeys(String directoryKey) {
        Map<String, String> own =
                Map.of(directoryKey, "/mine", "state.backend.local-recovery", "false");
        Configuration config = Configuration.fromMap(own);

        LocalVolume.setDefaults(config);

        assertThat(config.toMap()).isEqualTo(own);
    }

    @Test
    void theUsersGroupWins() {
        PodTemplateSpec template = new PodTemplateSpec();
        template.setSpec(
                Workloads.pod(
                                "spec: {securityContext: {fsGroup: 1000}, containers: [{name: flink-main-container}]}")
                        .getSpec());

        new LocalVolume().decorate(template);

        assertThat(template.getSpec().getSecurityContext().getFsGroup()).isEqualTo(1000);
        assertThat(Workloads.main(template.getSpec()).getVolumeMounts())
                .extracting(VolumeMount::getMountPath)
                .containsExactly("/flink-k8s-pool");
    }
}

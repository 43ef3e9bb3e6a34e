package dev.flinkpool.pod;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import org.junit.jupiter.api.Test;

class DiskLimitsTest {
    @Test
    void eachLimitNamesTheFoldersThatCountAgainstIt() {
        Pod pod =
                new KubernetesSerialization()
                        .unmarshal(
                                """
        metadata: {annotations: {}}
        spec:
          volumes:
            - {name: state, emptyDir: {sizeLimit: 2Ki}}
            - {name: logs, emptyDir: {}}
            - {name: memory, emptyDir: {medium: Memory, sizeLimit: 3k}}
            - {name: sidecars, emptyDir: {sizeLimit: 1}}
            - {name: disk, persistentVolumeClaim: {claimName: disk}}
          containers:
            - name: flink-main-container
              resources: {limits: {ephemeral-storage: 1Mi}}
              volumeMounts:
                - {name: state, mountPath: /state}
                - {name: logs, mountPath: /logs}
                - {name: memory, mountPath: /memory}
                - {name: disk, mountPath: /disk}
        """,
                                Pod.class);

        DiskLimits.annotate(pod);

        assertThat(pod.getMetadata().getAnnotations().get(Marks.DISK_LIMITS_ANNOTATION).lines())
                .containsExactly("2048:/state", "3000:/memory", "1048576:/:/state:/logs");
    }
}

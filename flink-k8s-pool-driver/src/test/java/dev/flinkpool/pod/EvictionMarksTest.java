package dev.flinkpool.pod;

import static dev.flinkpool.pod.EvictionMarks.DO_NOT_DISRUPT;
import static dev.flinkpool.pod.EvictionMarks.SAFE_TO_EVICT;
import static dev.flinkpool.pod.EvictionMarks.SAFE_VOLUMES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.flinkpool.plan.Protection;
import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.VolumeBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EvictionMarksTest {
    private final Pod pod =
            new Workloads()
                    .template(
                            """
                            metadata: {}
                            spec:
                              volumes:
                                - {name: scratch, emptyDir: {}}
                                - {name: shm, emptyDir: {medium: Memory}}
                                - {name: host, hostPath: {path: /mnt}}
                            """)
                    .parkedPod();
    private final Map<String, String> annotations = pod.getMetadata().getAnnotations();

    @Test
    void everyLocalVolumeIsDeclaredSafeIncludingOneThatAWebhookAdded() {
        pod.getSpec()
                .getVolumes()
                .add(new VolumeBuilder().withName("mesh").withNewEmptyDir().endEmptyDir().build());

        mark(false);

        assertThat(annotations)
                .containsEntry(SAFE_VOLUMES, "scratch,host,mesh")
                .doesNotContainKeys(SAFE_TO_EVICT, DO_NOT_DISRUPT);
    }

    @Test
    void protectionTellsEveryEvictorAndIsLiftedByRemovingTheKeys() {
        mark(true);
        assertThat(annotations)
                .contains(entry(SAFE_TO_EVICT, "false"), entry(DO_NOT_DISRUPT, "true"))
                .containsEntry(EvictionMarks.PREFER_NO_EVICTION, "true");

        mark(false);
        assertThat(annotations)
                .containsKey(SAFE_VOLUMES)
                .doesNotContainKeys(
                        SAFE_TO_EVICT, DO_NOT_DISRUPT, EvictionMarks.PREFER_NO_EVICTION);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPodThatIsRightNeedsNoWrite(boolean protect) {
        mark(protect);

        assertThat(
                        EvictionMarks.changes(
                                pod,
                                protect ? Protection.ONLY_JOB_MANAGER : Protection.NOT_LEADING))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        SAFE_TO_EVICT + ",true",
        SAFE_TO_EVICT + ",false",
        DO_NOT_DISRUPT + ",true",
        EvictionMarks.PREFER_NO_EVICTION + ",yes",
        SAFE_VOLUMES + ",scratch"
    })
    void theUsersAnnotationOutlastsEveryChange(String key, String value) {
        annotations.put(key, value);

        for (boolean protect : List.of(true, false, true)) {
            mark(protect);
            assertThat(annotations).containsEntry(key, value);
        }
    }

    @Test
    void anAnnotationEditedOnTheRunningPodBecomesTheUsers() {
        mark(true);
        annotations.put(SAFE_TO_EVICT, "true");

        mark(false);

        assertThat(annotations)
                .containsEntry(SAFE_TO_EVICT, "true")
                .doesNotContainKey(DO_NOT_DISRUPT);
        assertThat(annotations.get(Marks.EVICTION_REASON_ANNOTATION)).contains("takes precedence");
    }

    private void mark(boolean protect) {
        EvictionMarks.changes(pod, protect ? Protection.ONLY_JOB_MANAGER : Protection.NOT_LEADING)
                .forEach(
                        (key, value) ->
                                annotations.compute(key, (unused, old) -> value.orElse(null)));
    }
}

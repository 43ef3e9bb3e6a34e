package dev.flinkpool.pod;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Quantity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Volume;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PoolTweaksTest {
    private static final String WITH_SIDECARS =
            """
            metadata: {}
            spec:
              initContainers: [{name: fetch, image: "busybox:1"}]
              containers: [{name: logs, image: "logs:1"}, {name: flink-main-container}]
            """;

    @Test
    void imagesGoByContainerNameAndPatchesComeAfterThem() {
        PodSpec pod =
                new Workloads(
                                "node-pools=edge",
                                "node-pool.edge.images=flink-main-container:{{nodepool-name}}.example/flink,fetch:busybox:2,logs:logs:2",
                                "node-pool.edge.patches={op: replace, path: /spec/template/spec/containers/0/image, value: 'logs:3'}")
                        .template(WITH_SIDECARS)
                        .podSpec();

        assertThat(pod.getInitContainers())
                .extracting(Container::getImage)
                .containsExactly("busybox:2", "logs:3");
        assertThat(pod.getContainers())
                .extracting(Container::getImage)
                .containsExactly("edge.example/flink");
    }

    @Test
    void anImageForAMissingContainerListsThoseThatExist() {
        assertThatThrownBy(
                        new Workloads("node-pools=edge", "node-pool.edge.images=flink:x")
                                        .template(WITH_SIDECARS)
                                ::build)
                .isInstanceOf(IllegalConfigurationException.class)
                .hasMessageContainingAll(
                        "Pool 'edge'",
                        "[fetch, flink-main-container, logs]",
                        "kubernetes.pool.node-pool.edge.images");
    }

    @Test
    void patchesAddRemoveAndReplaceInOrder() {
        HasMetadata workload =
                patched(
                        """
                        - {op: add, path: /metadata/labels/site, value: "at-{{nodepool-name}}"}
                        - {op: add, path: /spec/template/metadata/annotations/example.com~1on, value: true}
                        - {op: add, path: /spec/template/spec/volumes/-, value: {name: disk, emptyDir: {}}}
                        - {op: add, path: /spec/template/spec/priorityClassName, value: low}
                        - {op: replace, path: /spec/template/spec/priorityClassName, value: high}
                        - {op: replace, path: /spec/template/spec/containers/1/resources/limits/cpu, value: 1.5}
                        - {op: add, path: /spec/template/spec/enableServiceLinks, value: FALSE}
                        - {op: remove, path: /spec/template/spec/containers/0}
                        """);

        Pod pod = Workloads.podOf(workload);
        assertThat(workload.getMetadata().getLabels()).containsEntry("site", "at-edge");
        assertThat(pod.getMetadata().getAnnotations()).containsEntry("example.com/on", "true");
        assertThat(pod.getSpec().getVolumes())
                .filteredOn(volume -> volume.getEmptyDir() != null)
                .extracting(Volume::getName)
                .containsExactly("disk");
        assertThat(pod.getSpec().getPriorityClassName()).isEqualTo("high");
        assertThat(pod.getSpec().getEnableServiceLinks()).isFalse();
        assertThat(pod.getSpec().getContainers())
                .extracting(Container::getName)
                .containsExactly("flink-main-container");
        assertThat(Workloads.main(pod.getSpec()).getResources().getLimits())
                .containsEntry("cpu", new Quantity("1.5"));
    }

    @Test
    void aPatchsTextStaysText() {
        String text = "\"}, {\"op\": \"remove\"} \\ $1 %s\nsecond line";
        String patch =
                "[{op: add, path: /metadata/annotations/note, value: "
                        + ModelJson.tree(text)
                        + "}]";

        assertThat(patched(patch).getMetadata().getAnnotations()).containsEntry("note", text);
    }

    @Test
    void aPatchCannotDropThePoolsRule() {
        Pod pod =
                Workloads.podOf(
                        patched("{op: add, path: /spec/template/spec/affinity, value: {}}"));

        assertThat(pod.getSpec().getAffinity().getNodeAffinity().toString())
                .contains("apps.openyurt.io/nodepool");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    remove  | /spec/template/spec/schedulingGates           | x      | the scheduling gate
                    replace | /spec/template/spec/schedulingGates/0/name    | x      | the scheduling gate
                    replace | /spec/template/spec                           | {}     | The driver needs
                    replace | /spec/template/spec/restartPolicy             | Never  | the restart policy
                    remove  | /spec/template/spec/containers/1              | x      | flink-main-container
                    replace | /spec/template/spec/containers/1/args         | [sh]   | its TaskManager id
                    remove  | /spec/template/spec/containers/1/env          | x      | its TaskManager id
                    replace | /spec/template/metadata/labels                | {a: b} | the labels and annotations
                    remove  | /spec/template/metadata/labels/flink-k8s-pool~1workload | x | the labels and annotations
                    add     | /metadata/labels/component                    | jobmanager | the labels and annotations
                    add     | /metadata/labels/site                         | a b    | not a valid label value
                    add     | /spec/template/spec/tolerations               | text   | does not fit that field
                    replace | /spec/template/spec/priorityClassName         | x      | That path does not exist
                    remove  | /spec/template/spec/containers/2              | x      | from 0: [logs, flink-main-container]
                    add     | /spec/template/spec/securityContext/runAsUser | 1      | add its parent first
                    add     | /metadata/labels/example.com/site             | x      | as '~1'
                    """)
    void aHarmfulOrMisdirectedPatchNamesThePoolTheKeyAndTheFix(
            String op, String path, String value, String reason) {
        assertThatThrownBy(
                        () -> patched("{op: %s, path: %s, value: %s}".formatted(op, path, value)))
                .isInstanceOf(IllegalConfigurationException.class)
                .hasMessageContainingAll(
                        "Pool 'edge'", path, "kubernetes.pool.node-pool.edge.patches", reason);
    }

    private static HasMetadata patched(String patch) {
        return new Workloads("node-pools=edge", "node-pool.edge.patches=" + patch)
                .template(WITH_SIDECARS)
                .build();
    }
}

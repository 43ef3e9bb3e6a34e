package dev.flinkpool.pod;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSchedulingGate;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Toleration;
import org.apache.flink.kubernetes.shaded.io.fabric8.zjsonpatch.JsonPatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AdmissionPatchTest {
    @Test
    void itRemovesOurGateAndCostAndLeavesOtherGates() {
        Pod parked = parked("{metadata: {}, spec: {schedulingGates: [{name: example.com/queue}]}}");

        Pod admitted = apply(AdmissionPatch.of(parked, parked), parked);

        assertThat(parked.getMetadata().getAnnotations()).containsEntry(ParkedCost.KEY, "-1000");
        assertThat(admitted.getMetadata().getAnnotations()).doesNotContainKey(ParkedCost.KEY);
        assertThat(admitted.getSpec().getSchedulingGates())
                .extracting(PodSchedulingGate::getName)
                .containsExactly("example.com/queue");
    }

    @ParameterizedTest
    @CsvSource({"50, 50", "-999, -999", "-5000,", "high,"})
    void theUsersDeletionCostComesBackIfItIsAboveAParkedPods(String own, String expected) {
        Pod parked =
                parked(
                        "{metadata: {annotations: {%s: '%s'}}, spec: {}}"
                                .formatted(ParkedCost.KEY, own));

        Map<String, String> annotations =
                apply(AdmissionPatch.of(parked, parked), parked).getMetadata().getAnnotations();

        assertThat(annotations.get(ParkedCost.KEY)).isEqualTo(expected);
        assertThat(annotations).doesNotContainKey(Marks.SAVED_COST_ANNOTATION);
    }

    @Test
    void itIsConditionalOnThePodsUidAndOnOurGate() {
        Pod parked = parked("{metadata: {}, spec: {}}");

        assertThat(ModelJson.parse(AdmissionPatch.of(parked, parked)))
                .filteredOn(step -> step.get("op").asText().equals("test"))
                .extracting(step -> step.get("path").asText(), step -> step.get("value").asText())
                .containsExactly(
                        tuple("/metadata/uid", "pod-uid"),
                        tuple("/spec/schedulingGates/0/name", Marks.GATE));
    }

    @Test
    void itCarriesAdditionsAsTextAndKeepsWhatOthersWroteMeanwhile() {
        Pod parked = parked("{metadata: {}, spec: {tolerations: [{key: first}]}}");
        String text = "\"}], \\ ~1\n";
        Pod wanted =
                new PodBuilder(parked)
                        .editMetadata()
                        .addToAnnotations("example.com/a~b", text)
                        .endMetadata()
                        .editSpec()
                        .addNewToleration()
                        .withKey("second")
                        .endToleration()
                        .endSpec()
                        .build();
        NodeRules.avoidNodes(wanted.getSpec(), List.of("node-1"));
        Pod meanwhile =
                new PodBuilder(parked)
                        .editMetadata()
                        .addToAnnotations("other", "kept")
                        .endMetadata()
                        .build();

        Pod admitted = apply(AdmissionPatch.of(parked, wanted), meanwhile);

        assertThat(admitted.getMetadata().getAnnotations())
                .isEqualTo(
                        Map.of(
                                "example.com/a~b",
                                text,
                                "other",
                                "kept",
                                Marks.GRACE_ANNOTATION,
                                "30"));
        assertThat(admitted.getSpec().getTolerations())
                .extracting(Toleration::getKey)
                .containsExactly("first", "second");
        assertThat(admitted.getSpec().getAffinity()).isEqualTo(wanted.getSpec().getAffinity());
    }

    @Test
    void aPodThatIsNotParkedCannotBeAdmitted() {
        Pod running = Workloads.pod("{metadata: {name: tm}, spec: {}}");

        assertThatThrownBy(() -> AdmissionPatch.of(running, running))
                .hasMessage("Pod tm is not parked.");
    }

    private static Pod parked(String template) {
        return new Workloads().template(template).parkedPod();
    }

    /** Flink 1.20's patch library lacks the test operation. */
    private static Pod apply(String patch, Pod pod) {
        ArrayNode changes = JsonNodeFactory.instance.arrayNode();
        for (JsonNode step : ModelJson.parse(patch)) {
            if (!step.get("op").asText().equals("test")) {
                changes.add(step);
            }
        }
        return ModelJson.model(JsonPatch.apply(changes, ModelJson.tree(pod)), Pod.class);
    }
}

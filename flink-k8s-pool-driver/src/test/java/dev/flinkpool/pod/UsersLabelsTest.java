package dev.flinkpool.pod;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Set;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.StatefulSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UsersLabelsTest {
    private static final Map<String, String> FOR_REPORTS =
            Map.of("team", "shop", "cost-center", "42");

    private static Workloads labelled(String... flags) {
        return new Workloads(flags)
                .set("kubernetes.taskmanager.labels", "team:shop")
                .template(
                        "{metadata: {labels: {cost-center: '42', app.kubernetes.io/name: shop,"
                                + " kueue.x-k8s.io/queue-name: q}}, spec: {}}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"replicaset", "statefulset", "deployment"})
    void aWorkloadHasThemButNoneThatWouldGetItTakenOver(String kind) {
        Map<String, String> labels = labelled("workload=" + kind).build().getMetadata().getLabels();

        assertThat(labels)
                .containsAllEntriesOf(FOR_REPORTS)
                .doesNotContainKeys("component", "type", "kueue.x-k8s.io/queue-name");
        assertThat(labels).containsKey("app.kubernetes.io/name");
    }

    @Test
    void claimsHaveThem() {
        StatefulSet set = (StatefulSet) labelled("workload=statefulset", "volume.size=1Gi").build();

        assertThat(set.getSpec().getVolumeClaimTemplates().get(0).getMetadata().getLabels())
                .containsAllEntriesOf(FOR_REPORTS)
                .containsEntry(Marks.OWNER_LABEL, "owner-uid");
    }

    @Test
    void aPoolsPatchesCountAndItsLabelOnTheWorkloadWins() {
        HasMetadata workload =
                labelled(
                                "node-pools=edge",
                                "node-pool.edge.patches=[{op: add, path: /metadata/labels/team, value: ops},"
                                        + " {op: add, path: /spec/template/metadata/labels/site, value: north}]")
                        .build();

        assertThat(workload.getMetadata().getLabels())
                .containsEntry("team", "ops")
                .containsEntry("site", "north");
    }

    /** Or a JobManager with a newer jar would not find the workload of an older one. */
    @ParameterizedTest
    @CsvSource({
        "workload=replicaset",
        "workload=deployment",
        "workload=statefulset & volume.size=1Gi"
    })
    void theNameIsThatOfTheWorkloadWithoutThem(String flags) {
        HasMetadata workload = labelled(flags.split(" & ")).build();
        String name = workload.getMetadata().getName();
        Set<String> copied = Set.of("team", "cost-center", "app.kubernetes.io/name");
        workload.getMetadata().getLabels().keySet().removeAll(copied);
        if (workload instanceof StatefulSet set) {
            Map<String, String> ofClaim =
                    set.getSpec().getVolumeClaimTemplates().get(0).getMetadata().getLabels();
            ofClaim.keySet().removeAll(copied);
            ofClaim.remove("app");
        }
        String bare = ModelJson.tree(workload).toString().replace(name, WorkloadName.PLACEHOLDER);

        assertThat(
                        WorkloadName.of(
                                "orders",
                                ModelJson.model(ModelJson.parse(bare), workload.getClass()),
                                Set.of()))
                .isEqualTo(name);
    }
}

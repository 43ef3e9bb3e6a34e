package dev.flinkpool.pod;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.Submitted;
import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.flink.SpecKeys;
import dev.flinkpool.kube.FormatFilter;
import dev.flinkpool.kube.WorkloadType;
import dev.flinkpool.plan.WorkloadView;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import java.util.Set;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.NullAndEmptySource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The files in {@code released/} are workloads that the jar of commit 0f553e1 built. Never edit
 * them.
 *
 * <p>A deliberate change of the pod gives new workloads new names, and needs no change here. What
 * it needs is a driver that still serves pods without the change, since they run on after an
 * upgrade: the {@code *UpgradeIT} classes try that. Raise {@link Marks#FORMAT} only if an older jar
 * would misread the new workloads, and then go on reading format 1.
 */
class ReleasedWorkloadsTest {
    @ParameterizedTest
    @CsvSource({
        "REPLICASET, orders-yb8mew9dq0",
        "STATEFULSET, orders-01q0sbeef4",
        "DEPLOYMENT, orders-qqauqst8fa"
    })
    void theSameWorkloadKeepsItsName(WorkloadKind kind, String name) throws IOException {
        assertThat(WorkloadName.of("orders", unnamed(kind, name), Set.of())).isEqualTo(name);
    }

    @Test
    void theLongestClusterIdGetsTheEndOfTheHash() throws IOException {
        String id = "a".repeat(45);

        assertThat(
                        WorkloadName.of(
                                id,
                                unnamed(WorkloadKind.REPLICASET, "orders-yb8mew9dq0"),
                                Set.of()))
                .isEqualTo(id + "-ew9dq0");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    REPLICASET  | node-pools=spot & node-pool.spot.tolerations=key:spot & node-pool.spot.images=flink-main-container:flink:spot
                    STATEFULSET | workload=statefulset & volume.size=5Gi
                    DEPLOYMENT  | workload=deployment
                    """)
    void aReleasedWorkloadIsCurrentUnderItsSettings(WorkloadKind kind, String flags)
            throws IOException {
        HasMetadata stored = model(kind, text(kind));
        stored.getMetadata().setUid("uid");
        stored.getMetadata().setResourceVersion("1");
        stored.getMetadata().setGeneration(1L);
        NodePool pool = Submitted.pools(flags.split(" & ")).get(0);

        WorkloadView view = WorkloadType.of(kind).view(stored);

        assertThat(FormatFilter.objection(stored)).isEmpty();
        assertThat(view.pool()).isEqualTo(pool.name());
        assertThat(view.revision()).isEqualTo(pool.revision());
        assertThat(SpecKeys.of(SpecKeys.parse(view.spec()))).isEqualTo(view.spec());
        assertThat(stored.getMetadata().getLabels())
                .containsKeys(Marks.OWNER_LABEL)
                .containsEntry(Marks.WORKLOAD_LABEL, view.name());
        assertThat(Workloads.podOf(stored).getSpec().getSchedulingGates())
                .anyMatch(gate -> gate.getName().equals(Marks.GATE));
    }

    @ParameterizedTest
    @NullAndEmptySource
    @ValueSource(strings = {"2", "10", "0", "1.0", "one"})
    void noOtherFormatIsTakenForTheReleasedOne(String format) throws IOException {
        HasMetadata stored = model(WorkloadKind.REPLICASET, text(WorkloadKind.REPLICASET));
        stored.getMetadata()
                .getAnnotations()
                .compute(Marks.FORMAT_ANNOTATION, (key, released) -> format);

        assertThat(FormatFilter.objection(stored))
                .get()
                .asString()
                .contains(stored.getMetadata().getName(), "left alone");
    }

    private static HasMetadata unnamed(WorkloadKind kind, String name) throws IOException {
        return model(kind, text(kind).replace(name, WorkloadName.PLACEHOLDER));
    }

    private static HasMetadata model(WorkloadKind kind, String json) {
        return ModelJson.model(ModelJson.parse(json), WorkloadType.of(kind).model());
    }

    private static String text(WorkloadKind kind) throws IOException {
        String file = "/released/" + kind.name().toLowerCase(Locale.ROOT) + ".json";
        try (InputStream in = ReleasedWorkloadsTest.class.getResourceAsStream(file)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}

package dev.flinkpool.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class VolumeSettingsTest {
    @ParameterizedTest
    @CsvSource({"20Gi, 20Gi", "1.5Ti, 1.5Ti", "100G, 100G", "20 gb, 20480Mi", "500m, 500Mi"})
    void aSizeMayBeInKubernetesUnitsOrFlinks(String written, String quantity) {
        assertThat(parse("statefulset", "size", written).volume().orElseThrow().size())
                .isEqualTo(quantity);
    }

    @ParameterizedTest
    @ValueSource(strings = {"20", "0Gi", "-1Gi", "large", "20GiB extra"})
    void anyOtherSizeIsRefused(String written) {
        assertThatThrownBy(() -> parse("statefulset", "size", written))
                .hasMessageContaining("kubernetes.pool.volume.size is '" + written + "'")
                .hasMessageContaining("such as '20Gi'");
    }

    @ParameterizedTest
    @CsvSource({"replicaset, size, 1Gi", "deployment, storage-class, fast"})
    void anotherWorkloadKindIsAnError(String kind, String key, String value) {
        assertThatThrownBy(() -> parse(kind, key, value))
                .hasMessageContaining("kubernetes.pool.volume." + key + " is '" + value + "'")
                .hasMessageContaining("'" + kind + "'")
                .hasMessageContaining("choose 'statefulset'");
    }

    @Test
    void aClassNeedsASize() {
        assertThatThrownBy(() -> parse("statefulset", "storage-class", "fast"))
                .hasMessageContaining("Set kubernetes.pool.volume.size");
    }

    @Test
    void aBadTimeoutIsNamed() {
        assertThatThrownBy(() -> parse("statefulset", "timeout", "soon"))
                .hasMessageContaining("kubernetes.pool.volume.timeout is 'soon'");
    }

    private static PoolSettings parse(String kind, String key, String value) {
        return PoolSettings.parse(
                Configuration.fromMap(
                        Map.of(
                                "kubernetes.pool.workload",
                                kind,
                                "kubernetes.pool.volume." + key,
                                value)));
    }
}

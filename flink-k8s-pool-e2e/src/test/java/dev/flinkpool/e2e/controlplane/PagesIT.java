package dev.flinkpool.e2e.controlplane;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.kube.Pages;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMapBuilder;

@ControlPlaneTest
class PagesIT {
    @EachKind(Kind.REPLICASET)
    void everyPageIsReadAndKeepsToTheSelector(FlinkCluster cluster) {
        List<String> wanted = IntStream.range(0, 510).mapToObj(i -> "wanted-" + i).toList();
        wanted.forEach(name -> create(cluster, name, "yes"));
        create(cluster, "zz-on-the-last-page", "no");

        List<ConfigMap> listed =
                Pages.all(cluster.client().configMaps().withLabel("wanted", "yes"));

        assertThat(listed)
                .map(map -> map.getMetadata().getName())
                .containsExactlyInAnyOrderElementsOf(wanted);
    }

    private static void create(FlinkCluster cluster, String name, String label) {
        ConfigMap map =
                new ConfigMapBuilder()
                        .withNewMetadata()
                        .withName(name)
                        .addToLabels("wanted", label)
                        .endMetadata()
                        .build();
        cluster.client().resource(map).create();
    }
}

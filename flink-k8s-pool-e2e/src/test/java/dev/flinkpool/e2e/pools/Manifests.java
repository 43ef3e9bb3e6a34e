package dev.flinkpool.e2e.pools;

import dev.flinkpool.e2e.Disk;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.Serialization;

/** The objects that a user of node pools applies. */
final class Manifests {
    static final String NODE_POOL_LABEL = "apps.openyurt.io/nodepool";

    /** As much of OpenYurt's CRD as the driver relies on. */
    static final String NODE_POOL_CRD =
            """
            apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            metadata: {name: nodepools.apps.openyurt.io}
            spec:
              group: apps.openyurt.io
              scope: Cluster
              names: {kind: NodePool, plural: nodepools}
              versions:
                - name: v1beta1
                  served: true
                  storage: true
                  schema:
                    openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
            """;

    private Manifests() {}

    static String nodePool(String name, String labels, String taints) {
        return """
                apiVersion: apps.openyurt.io/v1beta1
                kind: NodePool
                metadata: {name: %s, labels: %s}
                spec: {type: Edge, taints: %s}
                """
                .formatted(name, labels, taints);
    }

    /** The ConfigMap named {@code pools}. */
    static String settings(String document) {
        return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: pools}\ndata:\n  pools.yaml: |\n"
                + document.indent(4);
    }

    /** The settings in one of the manual's examples. */
    static String example(String name) {
        String page = Disk.read(Path.of("../docs/node-pools.md"));
        ConfigMap example =
                Stream.of(page.split("```(yaml)?\n"))
                        .filter(block -> block.contains("  name: " + name + "\n"))
                        .map(block -> Serialization.unmarshal(block, ConfigMap.class))
                        .findFirst()
                        .orElseThrow();
        return example.getData().get("pools.yaml");
    }
}

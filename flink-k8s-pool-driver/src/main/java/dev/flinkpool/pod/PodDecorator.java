package dev.flinkpool.pod;

import java.util.Optional;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.EnvVar;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.EnvVarBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.apache.flink.kubernetes.utils.Constants;

/** One feature of the pod. It edits the template in place, and merges with what the user wrote. */
interface PodDecorator {
    void decorate(PodTemplateSpec template);

    /** Flink's container, found by name: sidecars may come before it. */
    static Optional<Container> mainContainer(PodSpec pod) {
        return ModelJson.orEmpty(pod.getContainers()).stream()
                .filter(container -> Constants.MAIN_CONTAINER_NAME.equals(container.getName()))
                .findFirst();
    }

    static EnvVar variableFromField(String name, String fieldPath) {
        return new EnvVarBuilder()
                .withName(name)
                .withNewValueFrom()
                .withNewFieldRef()
                .withApiVersion("v1")
                .withFieldPath(fieldPath)
                .endFieldRef()
                .endValueFrom()
                .build();
    }
}

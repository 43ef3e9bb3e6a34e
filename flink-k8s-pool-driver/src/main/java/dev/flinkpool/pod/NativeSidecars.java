package dev.flinkpool.pod;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.apache.flink.kubernetes.utils.Constants;

/** Makes sidecars outlive a held TaskManager. Ordinary ones get SIGTERM as the hold begins. */
public final class NativeSidecars implements PodDecorator {
    private static final String RESTART_POLICY = "Always";

    private final boolean resolvesPorts;

    /**
     * @param resolvesPorts whether a Service finds a native sidecar's port by its name
     */
    NativeSidecars(boolean resolvesPorts) {
        this.resolvesPorts = resolvesPorts;
    }

    /** Whether anything runs beside Flink's container, be it an ordinary or a native sidecar. */
    public static boolean hasAnySidecar(PodSpec pod) {
        return pod.getContainers().size() > 1
                || ModelJson.orEmpty(pod.getInitContainers()).stream()
                        .anyMatch(container -> RESTART_POLICY.equals(container.getRestartPolicy()));
    }

    @Override
    public void decorate(PodTemplateSpec template) {
        PodSpec pod = template.getSpec();
        List<Container> ordinary = new ArrayList<>();
        for (Container container : pod.getContainers()) {
            // The TaskManager would wait for a startup probe, which may wait for the TaskManager.
            if (Constants.MAIN_CONTAINER_NAME.equals(container.getName())
                    || container.getStartupProbe() != null
                    || (!resolvesPorts && namesAPort(container))) {
                ordinary.add(container);
            } else {
                container.setRestartPolicy(RESTART_POLICY);
                pod.setInitContainers(ModelJson.plus(pod.getInitContainers(), container));
            }
        }
        pod.setContainers(ordinary);
    }

    private static boolean namesAPort(Container container) {
        return ModelJson.orEmpty(container.getPorts()).stream()
                .anyMatch(port -> port.getName() != null);
    }
}

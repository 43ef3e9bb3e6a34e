package dev.flinkpool.pod;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.EmptyDirVolumeSource;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.EnvVar;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Quantity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ResourceRequirements;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Volume;
import org.jspecify.annotations.Nullable;

/**
 * Tells a pod's agent the limits at which the kubelet would evict it. They are read at admission,
 * since a LimitRange or a webhook may have set them.
 *
 * <p>Each line is a number of bytes and, after colons, the folders that count against it. The
 * folder {@code /} stands for the container's own layer.
 */
public final class DiskLimits {
    static final EnvVar VARIABLE =
            PodDecorator.variableFromField(
                    "FLINK_K8S_POOL_DISK_LIMITS",
                    "metadata.annotations['" + Marks.DISK_LIMITS_ANNOTATION + "']");

    private DiskLimits() {}

    public static void annotate(Pod pod) {
        Container main = PodDecorator.mainContainer(pod.getSpec()).orElseThrow();
        List<String> lines = new ArrayList<>();
        StringBuilder ephemeral = new StringBuilder(":/");
        for (Volume volume : ModelJson.orEmpty(pod.getSpec().getVolumes())) {
            EmptyDirVolumeSource scratch = volume.getEmptyDir();
            if (scratch != null) {
                String folders =
                        ModelJson.orEmpty(main.getVolumeMounts()).stream()
                                .filter(mount -> volume.getName().equals(mount.getName()))
                                .map(mount -> ":" + mount.getMountPath())
                                .collect(joining());
                addLine(bytes(scratch.getSizeLimit()), folders, lines);
                ephemeral.append("Memory".equals(scratch.getMedium()) ? "" : folders);
            }
        }
        // Any container's limit also bounds the whole pod, which is given at least that much.
        long own = ephemeralLimit(main);
        addLine(
                own > 0
                        ? own
                        : Stream.concat(
                                        pod.getSpec().getContainers().stream(),
                                        ModelJson.orEmpty(pod.getSpec().getInitContainers())
                                                .stream())
                                .mapToLong(DiskLimits::ephemeralLimit)
                                .max()
                                .orElse(0),
                ephemeral.toString(),
                lines);
        if (!lines.isEmpty()) {
            pod.getMetadata()
                    .getAnnotations()
                    .put(Marks.DISK_LIMITS_ANNOTATION, String.join("\n", lines));
        }
    }

    private static void addLine(long bytes, String folders, List<String> lines) {
        if (bytes > 0 && !folders.isEmpty()) {
            lines.add(bytes + folders);
        }
    }

    private static long ephemeralLimit(Container container) {
        return bytes(
                Optional.ofNullable(container.getResources())
                        .map(ResourceRequirements::getLimits)
                        .map(limits -> limits.get("ephemeral-storage"))
                        .orElse(null));
    }

    private static long bytes(@Nullable Quantity size) {
        return size == null ? 0 : size.getNumericalAmount().longValue();
    }
}

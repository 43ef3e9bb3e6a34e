package dev.flinkpool.cli.check;

import static dev.flinkpool.kube.Metadata.each;
import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMapVolumeSource;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Volume;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.VolumeMount;
import org.apache.flink.kubernetes.utils.Constants;
import org.jspecify.annotations.Nullable;

/** A pod template's volumes and mounts, and which of them are meant for the driver's jar. */
final class Mounts {
    static final String NAME = "flink-k8s-pool";

    /** With or without a version, and not the TaskManagers' agent. */
    static final Pattern JAR = Pattern.compile(NAME + "(?!-agent)[-.\\w]*\\.jar");

    private final PodSpec pod;

    Mounts(@Nullable PodSpec pod) {
        this.pod = Objects.requireNonNullElseGet(pod, PodSpec::new);
    }

    /** Of several with its name, as a merge by position may leave, Flink keeps the last. */
    Optional<Container> mainContainer() {
        return each(pod.getContainers())
                .filter(container -> Constants.MAIN_CONTAINER_NAME.equals(container.getName()))
                .reduce((earlier, later) -> later);
    }

    List<VolumeMount> ofMainContainer() {
        return mainContainer().stream().flatMap(Mounts::of).collect(toList());
    }

    /** In the main container. */
    List<VolumeMount> ofJar() {
        return ofMainContainer().stream().filter(this::isForJar).collect(toList());
    }

    /** In any container. */
    Stream<VolumeMount> allOfJar() {
        return Stream.concat(each(pod.getInitContainers()), each(pod.getContainers()))
                .flatMap(Mounts::of)
                .filter(this::isForJar);
    }

    Stream<Volume> volumes() {
        return each(pod.getVolumes());
    }

    Optional<Volume> volumeOf(VolumeMount mount) {
        return volumes().filter(volume -> isOf(mount, volume)).findFirst();
    }

    /** The init containers that can put files into it. */
    List<Container> fillersOf(Volume volume) {
        return each(pod.getInitContainers())
                .filter(container -> of(container).anyMatch(mount -> isOf(mount, volume)))
                .collect(toList());
    }

    private boolean isForJar(VolumeMount mount) {
        return NAME.equals(mount.getName())
                || JAR.matcher(mount.getMountPath() + " " + mount.getSubPath()).find()
                || volumeOf(mount)
                        .map(Volume::getConfigMap)
                        .map(ConfigMapVolumeSource::getName)
                        .filter(NAME::equals)
                        .isPresent();
    }

    private static boolean isOf(VolumeMount mount, Volume volume) {
        return Objects.equals(mount.getName(), volume.getName());
    }

    private static Stream<VolumeMount> of(Container container) {
        return each(container.getVolumeMounts());
    }
}

package dev.flinkpool.cli.check;

import static dev.flinkpool.cli.check.JarMount.FILE;
import static dev.flinkpool.cli.check.JarMount.absent;
import static dev.flinkpool.cli.check.JarMount.unsure;
import static dev.flinkpool.kube.Metadata.each;
import static dev.flinkpool.pod.ModelJson.orEmpty;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMapVolumeSource;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.KeyToPath;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Volume;

/** Whether the volume behind the jar's mount holds the jar. */
final class JarVolume {
    private static final String COPY_TARGET = "/" + Mounts.NAME;

    private final Mounts pod;
    private final Function<String, Optional<ConfigMap>> configMaps;
    private final String mergeAdvice;

    JarVolume(Mounts pod, Function<String, Optional<ConfigMap>> configMaps, String mergeAdvice) {
        this.pod = pod;
        this.configMaps = configMaps;
        this.mergeAdvice = mergeAdvice;
    }

    /**
     * Other kinds of volume cannot be looked into.
     *
     * @param file the mount's subPath, or empty text
     */
    Optional<Finding> faultOf(Volume volume, String file) {
        if (volume.getConfigMap() != null) {
            return faultOfConfigMap(volume.getConfigMap(), file);
        }
        return volume.getEmptyDir() != null ? faultOfCopy(volume, file) : Optional.empty();
    }

    boolean mayHoldFlink(Volume volume) {
        if (volume.getEmptyDir() != null) {
            return pod.fillersOf(volume).stream()
                    .anyMatch(filler -> !Mounts.NAME.equals(filler.getName()));
        }
        return volume.getConfigMap() == null && volume.getSecret() == null;
    }

    private Optional<Finding> faultOfConfigMap(ConfigMapVolumeSource source, String file) {
        String name = Objects.requireNonNullElse(source.getName(), "");
        String subject = "The jar's volume names the ConfigMap '" + name + "', which ";
        Optional<ConfigMap> map = name.isEmpty() ? Optional.empty() : configMaps.apply(name);
        if (map.isEmpty()) {
            // No failure, since it may be applied together with the job.
            return Optional.of(
                    absent(
                            String.format(
                                    "%sdoes not exist. Run: kubectl create configmap %s --from-file=lib/%s",
                                    subject, name, FILE)));
        }
        Set<String> keys = new TreeSet<>(orEmpty(map.get().getBinaryData()).keySet());
        keys.addAll(orEmpty(map.get().getData()).keySet());
        Set<String> files = new TreeSet<>(orEmpty(source.getItems()).isEmpty() ? keys : Set.of());
        each(source.getItems())
                .filter(item -> item.getKey() != null && keys.contains(item.getKey()))
                .map(KeyToPath::getPath)
                .filter(Objects::nonNull)
                .forEach(files::add);
        if (file.isEmpty()
                ? files.stream().anyMatch(one -> one.endsWith(".jar"))
                : files.contains(file)) {
            return Optional.empty();
        }
        String wanted = file.isEmpty() ? FILE : file;
        return Optional.of(
                absent(
                        String.format(
                                "%sgives the files %s, and no '%s'. Create it with --from-file=%s=lib/%s, or correct subPath.%s",
                                subject, files, wanted, wanted, FILE, mergeAdvice)));
    }

    private Optional<Finding> faultOfCopy(Volume volume, String file) {
        List<Container> fillers = pod.fillersOf(volume);
        String subject = "The jar's volume '" + volume.getName() + "' is an emptyDir, and ";
        String fix =
                " Add the init container '"
                        + Mounts.NAME
                        + "', which copies it there."
                        + mergeAdvice;
        if (fillers.isEmpty()) {
            return Optional.of(absent(subject + "no init container mounts it." + fix));
        }
        if (fillers.stream().allMatch(JarVolume::runsTheJarsImage)
                && !copyArrives(fillers, volume, file)) {
            return Optional.of(
                    unsure(
                            String.format(
                                    "%1$sthe jar's image writes only %2$s/%3$s. Give the init container mountPath: %2$s, and flink-main-container subPath: %3$s.%4$s",
                                    subject, COPY_TARGET, FILE, mergeAdvice)));
        }
        if (fillers.stream().anyMatch(JarVolume::handlesJar)) {
            return Optional.empty();
        }
        return Optional.of(
                unsure(
                        String.format(
                                "%sits init container '%s' does not name the jar.%s",
                                subject, fillers.get(0).getName(), fix)));
    }

    private static boolean runsTheJarsImage(Container filler) {
        return String.valueOf(filler.getImage()).matches("(.*/)?" + Mounts.NAME + "([:@][^/]*)?")
                && orEmpty(filler.getCommand()).isEmpty();
    }

    private static boolean copyArrives(List<Container> fillers, Volume volume, String file) {
        return (file.isEmpty() || file.equals(FILE))
                && fillers.stream()
                        .flatMap(filler -> each(filler.getVolumeMounts()))
                        .filter(mount -> Objects.equals(volume.getName(), mount.getName()))
                        .anyMatch(
                                mount ->
                                        String.valueOf(mount.getMountPath())
                                                .matches(COPY_TARGET + "/?"));
    }

    private static boolean handlesJar(Container filler) {
        return (filler.getName() + filler.getImage() + filler.getCommand() + filler.getArgs())
                .contains(Mounts.NAME);
    }
}

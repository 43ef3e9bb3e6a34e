package dev.flinkpool.pod;

import dev.flinkpool.config.Fingerprint;
import java.util.Base64;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.configuration.ConfigConstants;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.EnvVar;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.OwnerReference;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.VolumeBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.VolumeMount;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.VolumeMountBuilder;
import org.apache.flink.kubernetes.utils.Constants;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts the agent's jar into lib/, from a ConfigMap. The pod starts whether or not that exists. */
final class AgentMount implements PodDecorator {
    static final String OFFICIAL_LIB = "/opt/flink/lib";

    private static final Logger LOG = LoggerFactory.getLogger(AgentMount.class);
    private static final String VOLUME = "flink-k8s-pool-agent";
    private static final String FILE = VOLUME + ".jar";
    private static final String JAR = Base64.getEncoder().encodeToString(Resources.read(FILE));

    private final OwnerReference owner;
    private final String imageLib;
    private final String mapName;
    private final Set<String> warnedOf = ConcurrentHashMap.newKeySet();

    /**
     * @param owner the JobManager's Deployment
     * @param imageLib where the image has its lib/
     */
    AgentMount(OwnerReference owner, String imageLib) {
        this.owner = owner;
        this.imageLib = imageLib;
        // With the UID, since the map of an earlier cluster of this id may be about to go.
        this.mapName = owner.getName() + "-agent-" + Fingerprint.of(owner.getUid() + JAR, 10);
    }

    ConfigMap configMap() {
        return new ConfigMapBuilder()
                .withNewMetadata()
                .withName(mapName)
                .addToLabels(Constants.LABEL_APP_KEY, owner.getName())
                .addToLabels(Marks.AGENT_LABEL, owner.getUid())
                .addToOwnerReferences(owner)
                .endMetadata()
                .withImmutable(true)
                .addToBinaryData(FILE, JAR)
                .build();
    }

    @Override
    public void decorate(PodTemplateSpec template) {
        PodSpec pod = template.getSpec();
        Container main = PodDecorator.mainContainer(pod).orElseThrow();
        String path = asFolder(libOf(main)) + FILE;
        Optional<VolumeMount> obstacle = mountAround(path, main).filter(m -> !isScratch(m, pod));
        if (obstacle.isPresent()) {
            if (warnedOf.add(obstacle.get().getName())) {
                LOG.warn(
                        "TaskManagers run without the agent: {} would be in the volume '{}'. Mount single jars into lib/, or use a writable emptyDir.",
                        path,
                        obstacle.get().getName());
            }
            return;
        }
        main.setEnv(ModelJson.plus(main.getEnv(), DiskLimits.VARIABLE));
        pod.setVolumes(
                ModelJson.plus(
                        pod.getVolumes(),
                        new VolumeBuilder()
                                .withName(VOLUME)
                                .withNewConfigMap()
                                .withName(mapName)
                                .withOptional(true)
                                .endConfigMap()
                                .build()));
        main.setVolumeMounts(
                ModelJson.plus(
                        main.getVolumeMounts(),
                        new VolumeMountBuilder()
                                .withName(VOLUME)
                                .withMountPath(path)
                                .withSubPath(FILE)
                                .withReadOnly(true)
                                .build()));
    }

    private String libOf(Container main) {
        return ModelJson.orEmpty(main.getEnv()).stream()
                .filter(variable -> ConfigConstants.ENV_FLINK_LIB_DIR.equals(variable.getName()))
                .map(EnvVar::getValue)
                .filter(value -> value != null && value.matches("/[^$:]*"))
                .reduce((earlier, later) -> later)
                .orElse(imageLib);
    }

    private static Optional<VolumeMount> mountAround(String path, Container main) {
        return ModelJson.orEmpty(main.getVolumeMounts()).stream()
                .filter(mount -> mount.getMountPath() != null)
                .filter(mount -> asFolder(path).startsWith(asFolder(mount.getMountPath())))
                .max(Comparator.comparingInt(mount -> mount.getMountPath().length()));
    }

    /** In any other volume the mount point would stop the container, or outlast the pod. */
    private static boolean isScratch(VolumeMount mount, PodSpec pod) {
        return !Objects.equals(mount.getReadOnly(), true)
                && ModelJson.orEmpty(pod.getVolumes()).stream()
                        .anyMatch(
                                volume ->
                                        Objects.equals(volume.getName(), mount.getName())
                                                && volume.getEmptyDir() != null);
    }

    private static String asFolder(String path) {
        return ("/" + path + "/").replaceAll("/+", "/");
    }
}

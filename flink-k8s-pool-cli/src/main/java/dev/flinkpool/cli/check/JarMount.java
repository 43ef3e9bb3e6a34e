package dev.flinkpool.cli.check;

import static dev.flinkpool.kube.Metadata.each;

import dev.flinkpool.cli.input.Input;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.configuration.ConfigConstants;
import org.apache.flink.configuration.ResourceManagerOptions;
import org.apache.flink.kubernetes.kubeclient.FlinkPod;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.EnvVar;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Volume;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.VolumeMount;

/**
 * Whether the jar gets into the JobManager's lib/. It fails only what keeps the JobManager from
 * starting. One that starts without the jar runs its jobs under Flink's own driver.
 */
final class JarMount {
    static final String TOPIC = "jar";

    static final String FILE = Mounts.NAME + ".jar";
    private static final String ABSENT = "its JobManager does not get the driver's jar";
    private static final String PRESENT = "the driver's jar is in its JobManager's lib/";
    private static final String MERGE_ADVICE =
            " The operator merges the lists of podTemplate and jobManager.podTemplate by position. If both"
                    + " have entries, set kubernetes.operator.pod-template.merge-arrays-by-name: \"true\".";

    /** One good mount will do, unless another stops the pod. */
    private static final Comparator<Finding> PRECEDENCE =
            Comparator.comparing((Finding finding) -> finding.level != Finding.Level.FAIL)
                    .thenComparing(finding -> finding.bearing);

    private final Input input;
    private final Mounts pod;
    private final JarVolume volumes;
    private final String lib;

    JarMount(Input input, Function<String, Optional<ConfigMap>> configMaps) {
        this.input = input;
        this.pod = new Mounts(input.jobManagerTemplate().getSpec());
        this.volumes = new JarVolume(pod, configMaps, input.isForOperator() ? MERGE_ADVICE : "");
        this.lib = folder(libSetting().orElse("/opt/flink/lib"));
    }

    private Optional<String> libSetting() {
        String variable = ConfigConstants.ENV_FLINK_LIB_DIR;
        String key = ResourceManagerOptions.CONTAINERIZED_MASTER_ENV_PREFIX + variable;
        return Optional.ofNullable(input.configuration().toMap().get(key))
                .or(
                        () ->
                                pod.mainContainer().stream()
                                        .flatMap(main -> each(main.getEnv()))
                                        .filter(env -> variable.equals(env.getName()))
                                        .map(EnvVar::getValue)
                                        .filter(Objects::nonNull)
                                        .reduce((earlier, later) -> later));
    }

    Finding check(Optional<FlinkImage> image, RunningCluster running) {
        boolean official = image.filter(FlinkImage::isOfficial).isPresent();
        return refusal()
                .or(() -> pod.ofJar().stream().map(mount -> judge(mount, official)).min(PRECEDENCE))
                .or(this::lost)
                .orElseGet(() -> unmounted(image, running));
    }

    /** What the API server would refuse. A merge by position leaves both kinds. */
    private Optional<Finding> refusal() {
        return pod.volumes()
                .filter(volume -> sourcesOf(volume).size() > 1)
                .map(
                        volume ->
                                String.format(
                                        "The JobManager's volume '%s' has the sources %s, and Kubernetes takes one. Give each its own volume.",
                                        volume.getName(), sourcesOf(volume)))
                .findFirst()
                .or(
                        () ->
                                pod.allOfJar()
                                        .filter(mount -> pod.volumeOf(mount).isEmpty())
                                        .map(
                                                mount ->
                                                        String.format(
                                                                "%s names the volume '%s', which the pod template lacks. Add it to volumes.",
                                                                subject(mount), mount.getName()))
                                        .findFirst())
                .map(fault -> Finding.fail(TOPIC, withMergeAdvice(fault)));
    }

    private static List<String> sourcesOf(Volume volume) {
        List<String> fields = new ArrayList<>();
        new ObjectMapper().valueToTree(volume).fieldNames().forEachRemaining(fields::add);
        fields.remove("name");
        return fields;
    }

    private Finding judge(VolumeMount mount, boolean official) {
        Volume volume = pod.volumeOf(mount).orElseThrow();
        String path = folder(mount.getMountPath());
        String file = Objects.requireNonNullElse(mount.getSubPath(), "");
        if (lib.startsWith(path)) {
            return volumes.mayHoldFlink(volume) && !file.endsWith(".jar")
                    ? unsure(
                            subject(mount)
                                    + " replaces lib/, so its volume must also hold Flink's own jars.")
                    : Finding.fail(
                            TOPIC, subject(mount) + " hides Flink's own jars. " + mountAdvice());
        }
        Optional<Finding> emptiness = volumes.faultOf(volume, file);
        if (emptiness.isPresent()) {
            return emptiness.get();
        }
        if (!path.startsWith(lib)) {
            String fault =
                    withMergeAdvice(
                            subject(mount)
                                    + " is outside "
                                    + lib
                                    + ", where Flink looks for it. "
                                    + mountAdvice());
            // Another image may have its Flink elsewhere.
            return !official && path.contains("/lib/") && !path.contains("/opt/flink/")
                    ? unsure(fault)
                    : absent(fault);
        }
        // Flink looks for *.jar, also in folders under lib/.
        if (file.endsWith(".jar") && !path.endsWith(".jar/")) {
            return absent(
                    subject(mount)
                            + " gives the file a name that Flink passes over. "
                            + mountAdvice());
        }
        return Finding.ok(TOPIC, subject(mount) + " puts it into lib/.");
    }

    /** The jar is meant to be mounted, but not where it counts. */
    private Optional<Finding> lost() {
        String where;
        if (pod.allOfJar().findAny().isPresent()) {
            where = "another container";
        } else if (!taskManagerMounts().ofJar().isEmpty()) {
            where = "the TaskManagers";
        } else {
            return Optional.empty();
        }
        String fault =
                withMergeAdvice(
                        String.format(
                                "The jar is mounted in %s, but not in the JobManager's flink-main-container. %s",
                                where, mountAdvice()));
        return Optional.of(mountsIntoLib() ? unsure(fault) : absent(fault));
    }

    private Mounts taskManagerMounts() {
        FlinkPod template = input.taskManagerTemplate();
        PodSpec spec = new PodSpec();
        spec.setContainers(List.of(template.getMainContainer()));
        return new Mounts(spec);
    }

    private Finding unmounted(Optional<FlinkImage> image, RunningCluster running) {
        String subject =
                image.map(FlinkImage::toString).orElse(FlinkImage.NOT_SET)
                        + ", and the JobManager's pod template mounts no "
                        + FILE;
        String fix =
                " Mount it as pool/jobmanager-pod-template.yaml does, or build it into the image.";
        Optional<Boolean> seen =
                running.hasJar().filter(any -> image.isEmpty() || !running.mountsJar());
        if (seen.isPresent()) {
            return seen.get()
                    ? Finding.ok(TOPIC, "The running JobManager has it on its class path.")
                    : absent(subject + ". The running JobManager has none." + fix);
        }
        if (image.filter(FlinkImage::isOfficial).isPresent() && !mountsIntoLib()) {
            return absent(
                    subject + ". That image has none, so Flink's own driver would run." + fix);
        }
        return unsure(
                "Not tested: "
                        + subject
                        + ". Only a running cluster can tell whether its lib/ has one. If not:"
                        + fix);
    }

    /** Such a mount may bring the jar under another name. */
    private boolean mountsIntoLib() {
        return pod.ofMainContainer().stream()
                .map(mount -> folder(mount.getMountPath()))
                .anyMatch(path -> path.startsWith(lib) || lib.startsWith(path));
    }

    private String mountAdvice() {
        return "Give it mountPath: " + lib + FILE + " and subPath: " + FILE + ".";
    }

    private String withMergeAdvice(String fault) {
        return input.isForOperator() ? fault + MERGE_ADVICE : fault;
    }

    private static String subject(VolumeMount mount) {
        return "The jar's mount, with mountPath '" + mount.getMountPath() + "',";
    }

    private static String folder(String path) {
        return ("/" + path + "/").replaceAll("/+", "/");
    }

    static Finding absent(String message) {
        return Finding.warn(TOPIC, message).costlyAs(ABSENT);
    }

    static Finding unsure(String message) {
        return Finding.warn(TOPIC, message).cheapIf(PRESENT);
    }
}

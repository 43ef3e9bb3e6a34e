package dev.flinkpool.cli.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpool.cli.report.CommandException;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.configuration.YamlParserUtils;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClient;
import org.apache.flink.kubernetes.kubeclient.FlinkPod;
import org.apache.flink.kubernetes.kubeclient.resources.KubernetesPod;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import org.apache.flink.kubernetes.utils.Constants;
import org.apache.flink.kubernetes.utils.KubernetesUtils;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.function.FunctionWithException;

/**
 * Calls Flink's own loaders. They take a folder with a file of a fixed name, so they get a copy.
 */
final class FlinkLoader {
    private static final boolean IS_FLINK_1 = EnvironmentInformation.getVersion().startsWith("1.");
    private static final String LEGACY_LOADER_OF_FLINK_2 =
            "org.apache.flink.configuration.ConfigurationFileMigrationUtils";

    private FlinkLoader() {}

    /** Reads a config.yaml. */
    static Configuration configuration(YamlFile file) {
        return load(file, FlinkKeys.FILE, FlinkLoader::loadFolderOf);
    }

    /** A config.yaml before Flink flattens it. */
    static Map<?, ?> document(YamlFile file) {
        return load(file, FlinkKeys.FILE, YamlParserUtils::loadYamlFile);
    }

    /** Reads a flink-conf.yaml. */
    static Configuration legacyConfiguration(YamlFile file) {
        if (!IS_FLINK_1) {
            return load(
                    file,
                    FlinkKeys.LEGACY_FILE,
                    copy ->
                            (Configuration)
                                    Class.forName(LEGACY_LOADER_OF_FLINK_2)
                                            .getMethod(
                                                    "migrateLegacyToStandardYamlConfig",
                                                    String.class)
                                            .invoke(null, copy.getParent()));
        }
        return inLegacySyntax(() -> load(file, FlinkKeys.LEGACY_FILE, FlinkLoader::loadFolderOf));
    }

    /** Flink 1.20 parses values and names a pod's mounts after the file that it loaded last. */
    static <T> T inLegacySyntax(Supplier<T> work) {
        if (!IS_FLINK_1) {
            return work.get();
        }
        YamlFile empty = new YamlFile("An empty file", new byte[0]);
        try {
            load(empty, FlinkKeys.LEGACY_FILE, FlinkLoader::loadFolderOf);
            return work.get();
        } finally {
            configuration(empty);
        }
    }

    /** As Flink's Kubernetes client reads a template, which has come in a ConfigMap as text. */
    static Pod pod(YamlFile file) {
        if (file.asSpelled().stream().filter(document -> !document.isNull()).count() != 1) {
            throw file.fault("A pod template must hold exactly one Pod.");
        }
        Pod pod;
        try {
            pod =
                    new KubernetesSerialization()
                            .unmarshal(new String(file.content, UTF_8), Pod.class);
        } catch (RuntimeException e) {
            throw refusal(file, e);
        }
        PodSpec spec = pod.getSpec();
        if (spec != null && (spec.getContainers() == null || spec.getContainers().contains(null))) {
            throw file.fault(
                    "Flink fails on 'containers' with an empty entry or none. Remove that line.");
        }
        return pod;
    }

    /** Whether 0644 is octal depends on the fabric8 that this Flink bundles. */
    static void compareFileModes(YamlFile template, Consumer<String> warnings) {
        JsonNode loaded = new ObjectMapper().valueToTree(pod(template)).at("/spec/volumes");
        for (JsonNode document : template.asSpelled()) {
            for (String field : List.of("defaultMode", "mode")) {
                for (String mode : document.at("/spec/volumes").findValuesAsText(field)) {
                    String meant =
                            mode.matches("0[0-7]{1,4}")
                                    ? String.valueOf(Integer.parseInt(mode, 8))
                                    : "";
                    if (!meant.isEmpty() && !loaded.findValuesAsText(field).contains(meant)) {
                        warnings.accept(
                                String.format(
                                        "%s has %s: %s, which Flink reads as decimal. Write %s.",
                                        template.name, field, mode, meant));
                    }
                }
            }
        }
    }

    /** Takes the main container out. Flink asks its client for nothing but the pod. */
    static FlinkPod split(Pod pod) {
        Object offline =
                Proxy.newProxyInstance(
                        FlinkKubeClient.class.getClassLoader(),
                        new Class<?>[] {FlinkKubeClient.class},
                        (client, method, arguments) -> new KubernetesPod(pod));
        return KubernetesUtils.loadPodFromTemplateFile(
                (FlinkKubeClient) offline, new File("template"), Constants.MAIN_CONTAINER_NAME);
    }

    private static Configuration loadFolderOf(File copy) {
        return GlobalConfiguration.loadConfiguration(copy.getParent());
    }

    private static <T> T load(
            YamlFile file, String name, FunctionWithException<File, T, Exception> loader) {
        try {
            // Only its owner can enter it, which matters for a file with passwords.
            Path folder = Files.createTempDirectory("flink-pool");
            try {
                return loader.apply(Files.write(folder.resolve(name), file.content).toFile());
            } finally {
                FileUtils.deleteDirectory(folder.toFile());
            }
        } catch (IOException e) {
            throw file.fault("It cannot be copied to a temporary folder for Flink to read: " + e);
        } catch (Exception e) {
            throw refusal(file, e);
        }
    }

    private static CommandException refusal(YamlFile file, Throwable failure) {
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        String why = String.valueOf(root.getMessage()).replaceAll("\\s+", " ").trim();
        return file.fault("Flink refuses it: " + why);
    }
}

package dev.flinkpool.cli.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpool.cli.report.CommandException;
import dev.flinkpool.config.Nesting;
import dev.flinkpool.config.PoolSettings;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.kubeclient.FlinkPod;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodBuilder;
import org.jspecify.annotations.Nullable;

/** The Flink configuration that the user gave: a file of any accepted form, with flags on top. */
public final class Input {
    private static final String TASK_MANAGER = "taskManager";
    private static final String JOB_MANAGER = "jobManager";

    private final Configuration keys;
    private final @Nullable FlinkDeployment deployment;
    private final boolean getsLegacyFile;
    private final Map<String, Optional<Pod>> storedTemplates = new HashMap<>();
    private final List<String> warningsOfTheFile = new ArrayList<>();

    public Input(YamlFile file, Map<String, String> overrides) {
        boolean isLegacy = new File(file.name).getName().equals(FlinkKeys.LEGACY_FILE);
        List<JsonNode> documents = isLegacy ? List.of() : file.asSpelled();
        if (documents.stream().anyMatch(document -> document.has("kind"))) {
            Optional<String> name =
                    Optional.ofNullable(overrides.get(KubernetesConfigOptions.CLUSTER_ID.key()));
            deployment = FlinkDeployment.among(file, documents, name);
            getsLegacyFile = deployment.getsLegacyFile();
            keys = deployment.configuration(warningsOfTheFile::add);
        } else {
            deployment = null;
            getsLegacyFile = isLegacy;
            keys = isLegacy ? legacy(file) : standard(file, documents, warningsOfTheFile::add);
        }
        overrides.forEach(keys::setString);
        keys.toMap().forEach(Input::requireShallow);
    }

    private static Configuration standard(
            YamlFile file, List<JsonNode> documents, Consumer<String> warnings) {
        if (documents.isEmpty()) {
            return new Configuration();
        }
        if (documents.size() > 1) {
            throw file.fault(
                    "It has several YAML documents, and Flink takes one. Remove each '---' but the first line's.");
        }
        new FlinkKeys(file, "Flink", warnings)
                .compare(documents.get(0), FlinkLoader.document(file));
        return FlinkLoader.configuration(file);
    }

    private static Configuration legacy(YamlFile file) {
        FlinkKeys.requireKeyOnEachLine(file);
        Configuration keys = FlinkLoader.legacyConfiguration(file);
        keys.keySet().forEach(key -> FlinkKeys.requirePlain(file, key));
        return keys;
    }

    /** Flink parses the value of a list or a map option as YAML, with no limit of its own. */
    private static void requireShallow(String key, String value) {
        Optional<String> tooDeep = Nesting.fault(value.getBytes(UTF_8), YamlFile.DEEPEST);
        // The driver's own keys have a lower limit, and are judged where they are read.
        if (tooDeep.isPresent() && !key.startsWith(PoolSettings.KEY_PREFIX)) {
            throw CommandException.invalid(key + " is nested too deeply. " + tooDeep.get());
        }
    }

    /** {@code source} is a file, a folder, or "-" for {@code stdin}. */
    public static Input read(
            Optional<String> source, Map<String, String> overrides, InputStream stdin) {
        if (source.isEmpty()) {
            return new Input(new YamlFile("no file", new byte[0]), overrides);
        }
        if (source.get().equals("-")) {
            try {
                return new Input(YamlFile.read("standard input", stdin), overrides);
            } catch (IOException e) {
                throw CommandException.invalid("Standard input cannot be read: " + e);
            }
        }
        Path path = Path.of(source.get());
        return new Input(YamlFile.read(Files.isDirectory(path) ? fileIn(path) : path), overrides);
    }

    private static Path fileIn(Path folder) {
        Path standard = folder.resolve(FlinkKeys.FILE);
        Path legacy = folder.resolve(FlinkKeys.LEGACY_FILE);
        if (Files.exists(standard) && Files.exists(legacy)) {
            throw CommandException.invalid(
                    String.format(
                            "%s has both %s, which Flink 1.20 reads, and %s, which Flink 2 reads."
                                    + " Name one with --file.",
                            folder, FlinkKeys.LEGACY_FILE, FlinkKeys.FILE));
        }
        return Files.exists(legacy) ? legacy : standard;
    }

    /**
     * The files that a running cluster's keys name were on its client's machine, unless a flag
     * names them.
     */
    Input withTemplates(Pod jobManager, Optional<Pod> taskManager, Set<String> flags) {
        String common = KubernetesConfigOptions.KUBERNETES_POD_TEMPLATE.key();
        if (!flags.contains(common)) {
            if (!flags.contains(KubernetesConfigOptions.JOB_MANAGER_POD_TEMPLATE.key())) {
                storedTemplates.put(JOB_MANAGER, Optional.of(jobManager));
            }
            if (!flags.contains(KubernetesConfigOptions.TASK_MANAGER_POD_TEMPLATE.key())) {
                storedTemplates.put(TASK_MANAGER, taskManager);
            }
        }
        return this;
    }

    /** A new copy of what Flink's client, or the operator, would have. */
    public Configuration configuration() {
        return new Configuration(keys);
    }

    /** What the JobManager would load. {@code warnings} hear of what changes on the way there. */
    Configuration submitted(Consumer<String> warnings) {
        warningsOfTheFile.forEach(warnings);
        if (deployment != null) {
            // The operator builds both templates first, and may refuse or garble either.
            for (String component : List.of(JOB_MANAGER, TASK_MANAGER)) {
                deployment.templateOf(component, keys, warnings);
            }
        }
        keys.getOptional(KubernetesConfigOptions.TASK_MANAGER_POD_TEMPLATE)
                .map(Path::of)
                .filter(
                        path ->
                                !storedTemplates.containsKey(TASK_MANAGER)
                                        && Files.isRegularFile(path))
                .ifPresent(path -> FlinkLoader.compareFileModes(YamlFile.read(path), warnings));
        return getsLegacyFile
                ? Submission.throughLegacyFile(keys, warnings)
                : Submission.throughConfigYaml(keys);
    }

    /** Runs {@code work} with Flink in the state that the JobManager's file puts it in. */
    <T> T asJobManager(Supplier<T> work) {
        return getsLegacyFile ? FlinkLoader.inLegacySyntax(work) : work.get();
    }

    public boolean isForOperator() {
        return deployment != null;
    }

    Optional<String> flinkVersion() {
        return Optional.ofNullable(deployment).flatMap(FlinkDeployment::flinkVersion);
    }

    public FlinkPod taskManagerTemplate() {
        return template(TASK_MANAGER, KubernetesConfigOptions.TASK_MANAGER_POD_TEMPLATE)
                .map(FlinkLoader::split)
                .orElseGet(() -> new FlinkPod.Builder().build());
    }

    public Pod jobManagerTemplate() {
        return template(JOB_MANAGER, KubernetesConfigOptions.JOB_MANAGER_POD_TEMPLATE)
                .orElseGet(Pod::new);
    }

    private Optional<Pod> template(String component, ConfigOption<String> fileKey) {
        if (storedTemplates.containsKey(component)) {
            return storedTemplates.get(component).map(pod -> new PodBuilder(pod).build());
        }
        return Optional.ofNullable(deployment)
                .flatMap(object -> object.templateOf(component, keys, alreadyReported -> {}))
                .or(
                        () ->
                                keys.getOptional(fileKey)
                                        .map(
                                                name ->
                                                        FlinkLoader.pod(
                                                                YamlFile.read(Path.of(name)))));
    }
}

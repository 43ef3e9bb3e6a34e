package dev.flinkpool.cli.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpool.cli.report.CommandException;
import dev.flinkpool.config.PoolSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;

/**
 * A configuration's way to the JobManager: the client writes it to a ConfigMap, and the JobManager
 * loads that file. Neither file format can hold every configuration.
 */
final class Submission {
    private static final int LARGEST_CONFIG_MAP = 1 << 20;

    private Submission() {}

    static Configuration throughConfigYaml(Configuration client) {
        NavigableSet<String> keys = new TreeSet<>(client.keySet());
        for (String key : keys) {
            if (key.chars().filter(letter -> letter == '.').count() >= YamlFile.DEEPEST) {
                throw CommandException.invalid(
                        String.format(
                                "The key %.80s... has too many dots: the limit is %d levels.",
                                key, YamlFile.DEEPEST));
            }
            if (key.isEmpty() || key.endsWith(".")) {
                throw CommandException.invalid(
                        "The key '" + key + "' lacks its last part. Complete it, or remove it.");
            }
            String longer = keys.ceiling(key + ".");
            if (longer != null && longer.startsWith(key + ".")) {
                throw CommandException.invalid(
                        String.format(
                                "%s and %s are both set. The JobManager's %s is nested, and cannot hold both."
                                        + " Remove or rename one, or write all entries of the map as one string.",
                                key, longer, FlinkKeys.FILE));
            }
        }
        List<String> lines = ConfigurationUtils.convertConfigToWritableLines(client, false);
        return FlinkLoader.configuration(written(FlinkKeys.FILE, lines));
    }

    /** That file has one line for each key, and no quoting. */
    static Configuration throughLegacyFile(Configuration client, Consumer<String> warnings) {
        Map<String, String> sent = new TreeMap<>(client.toMap());
        List<String> lines = new ArrayList<>();
        sent.forEach((key, value) -> lines.add(key + ": " + value));
        Configuration loaded =
                FlinkLoader.legacyConfiguration(written(FlinkKeys.LEGACY_FILE, lines));
        Map<String, String> arrived = loaded.toMap();
        for (Map.Entry<String, String> entry : sent.entrySet()) {
            String key = entry.getKey();
            boolean isOurs = key.startsWith(PoolSettings.KEY_PREFIX);
            if (!arrived.getOrDefault(key, "").equals(entry.getValue().trim())) {
                String loss =
                        key
                                + " is cut at its first line break or '#', since the JobManager gets it in a "
                                + FlinkKeys.LEGACY_FILE
                                + ". Write it on one line, with no '#'.";
                if (isOurs) {
                    throw CommandException.invalid(loss);
                }
                warnings.accept(loss);
            } else if (isOurs && !arrived.containsKey(key)) {
                warnings.accept(
                        key
                                + " is empty, so it counts as not set in a "
                                + FlinkKeys.LEGACY_FILE
                                + ".");
            }
        }
        return loaded;
    }

    private static YamlFile written(String name, List<String> lines) {
        byte[] content = (String.join("\n", lines) + "\n").getBytes(UTF_8);
        YamlFile file = new YamlFile("The JobManager's " + name, content);
        if (content.length > LARGEST_CONFIG_MAP) {
            throw file.fault("It would be over 1 MiB, which no ConfigMap holds. Set fewer keys.");
        }
        return file;
    }
}

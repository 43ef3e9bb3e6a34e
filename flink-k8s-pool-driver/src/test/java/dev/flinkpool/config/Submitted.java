package dev.flinkpool.config;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.util.FileUtils;

/** Settings as a JobManager finds them, once Flink's client has read and written them again. */
public final class Submitted {
    private Submitted() {}

    /** From the client's config.yaml. */
    public static Configuration yaml(String text) {
        return onJobManager(load(text));
    }

    /** From -D flags or the operator's strings. Each is key=value, without the common prefix. */
    public static Configuration flags(String... flags) {
        Configuration client = new Configuration();
        for (String flag : flags) {
            String[] parts = flag.split("=", 2);
            client.setString(Option.PREFIX + parts[0], parts[1]);
        }
        return onJobManager(client);
    }

    public static List<NodePool> pools(String... flags) {
        return PoolSettings.parse(flags(flags)).pools();
    }

    /** A NodePool object from the YAML of its labels and its taints. */
    public static NodePoolObject nodePool(String name, String labels, String taints) {
        return NodePoolObject.of(
                YamlText.tree(
                        "{metadata: {name: %s, labels: %s}, spec: {taints: %s}}"
                                .formatted(name, labels, taints)));
    }

    private static Configuration onJobManager(Configuration client) {
        return load(
                String.join("\n", ConfigurationUtils.convertConfigToWritableLines(client, false)));
    }

    private static Configuration load(String text) {
        try {
            Path folder = Files.createTempDirectory("flink-conf");
            try {
                Files.writeString(folder.resolve("config.yaml"), text);
                return GlobalConfiguration.loadConfiguration(folder.toString());
            } finally {
                FileUtils.deleteDirectory(folder.toFile());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

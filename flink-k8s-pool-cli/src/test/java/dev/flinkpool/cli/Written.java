package dev.flinkpool.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.function.FunctionWithException;

/** What a user hands to Flink: a file, flags, and a TaskManager's pod template or empty text. */
record Written(String name, String text, Map<String, String> flags, String template) {
    static final String BASE =
            """
            kubernetes.pool.workload: replicaset
            kubernetes.cluster-id: orders
            kubernetes.pool.node-pools: spot
            taskmanager.memory.process.size: 2g
            taskmanager.rpc.port: 6122
            """;

    /** A config.yaml with one pool, and then these lines. */
    static Written config(String lines) {
        return new Written("config.yaml", BASE + lines + "\n", Map.of(), "");
    }

    Written withFlag(String key, String value) {
        Map<String, String> more = new LinkedHashMap<>(flags);
        more.put(key, value);
        return new Written(name, text, more, template);
    }

    Written withTemplate(String pod) {
        return new Written(name, text, flags, pod);
    }

    Run preview() throws IOException {
        return inFolder(
                folder -> {
                    List<String> words = new ArrayList<>(List.of("preview", "-o", "json"));
                    words.addAll(List.of("-f", folder.toString()));
                    flagsIn(folder).forEach((key, value) -> words.add("-D" + key + "=" + value));
                    return Run.of(words.toArray(String[]::new));
                });
    }

    JobManagerStart start() throws IOException {
        return inFolder(folder -> JobManagerStart.from(folder, flagsIn(folder)));
    }

    private Map<String, String> flagsIn(Path folder) {
        String key = "kubernetes.pod-template-file.taskmanager";
        return template.isEmpty() ? flags : withFlag(key, folder + "/pod.yaml").flags;
    }

    private <T> T inFolder(FunctionWithException<Path, T, IOException> use) throws IOException {
        Path folder = Files.createTempDirectory("written");
        try {
            Files.writeString(folder.resolve(name), text);
            Files.writeString(folder.resolve("pod.yaml"), template);
            return use.apply(folder);
        } finally {
            FileUtils.deleteDirectory(folder.toFile());
        }
    }
}

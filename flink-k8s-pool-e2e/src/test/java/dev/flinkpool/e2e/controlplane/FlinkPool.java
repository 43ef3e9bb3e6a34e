package dev.flinkpool.e2e.controlplane;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.cli.Main;
import dev.flinkpool.e2e.Command;
import java.util.ArrayList;
import java.util.List;

/** The command, in a JVM of its own, as the administrator of one cluster's namespace. */
record FlinkPool(ControlPlane plane, FlinkCluster cluster) {
    /** Another JVM would empty the log file that the other tests read. */
    private static final String NO_LOG_FILE =
            "-Dlog4j2.loggerContextFactory=org.apache.logging.log4j.simple.SimpleLoggerContextFactory";

    Command.Result run(String... words) {
        return run(List.of(words));
    }

    Command.Result run(List<String> words, String... flags) {
        List<String> command =
                new ArrayList<>(
                        List.of(
                                "java",
                                "-XX:TieredStopAtLevel=1",
                                NO_LOG_FILE,
                                "-cp",
                                System.getProperty("java.class.path"),
                                Main.class.getName()));
        command.addAll(words);
        command.addAll(List.of(flags));
        command.add("-Dkubernetes.config.file=" + plane.adminKubeconfig());
        command.add("-Dkubernetes.namespace=" + cluster.namespace());
        Command.Result result = Command.start(command, "").join();
        assertThat(result.out()).as(result.err()).isNotEmpty();
        return result;
    }

    /** Checks the cluster's settings as for a cluster that has yet to start. */
    Command.Result checkAhead(String... flags) {
        List<String> words = new ArrayList<>(List.of("check"));
        cluster.settings()
                .forEach(
                        (key, value) -> {
                            if (!List.of("kubernetes.cluster-id", "kubernetes.namespace")
                                    .contains(key)) {
                                words.add("-D" + key + "=" + value);
                            }
                        });
        return run(words, flags);
    }
}

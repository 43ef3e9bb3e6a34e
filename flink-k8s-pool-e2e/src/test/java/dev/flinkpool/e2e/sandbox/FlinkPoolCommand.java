package dev.flinkpool.e2e.sandbox;

import dev.flinkpool.e2e.Command;
import java.util.ArrayList;
import java.util.List;

/** The overlay's {@code bin/flink-pool}, run on one Flink's libraries against one namespace. */
public record FlinkPoolCommand(String flinkVersion, String namespace) {
    public Command.Result run(String... arguments) {
        Sandbox sandbox = Sandbox.shared();
        List<String> command = new ArrayList<>();
        command.addAll(List.of("env", "FLINK_HOME=" + sandbox.flinkHome(flinkVersion)));
        command.add("KUBECONFIG=" + sandbox.folder().resolve("kubeconfig"));
        command.addAll(List.of(sandbox.overlay("bin/flink-pool").toString(), "-n", namespace));
        command.addAll(List.of(arguments));
        return Command.start(command, "").join();
    }
}

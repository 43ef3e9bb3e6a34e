package dev.flinkpool.e2e.controlplane;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;

/** Child processes with a log file each. They are ended by their handles, at the latest on exit. */
final class Daemons implements AutoCloseable {
    private final Path programs;
    private final Path logs;
    private final Map<String, Process> running = new ConcurrentHashMap<>();

    Daemons(Path programs, Path logs) throws IOException {
        this.programs = programs;
        this.logs = Files.createDirectories(logs);
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    void start(String program, List<String> arguments) throws IOException {
        running.put(program, launch(program, arguments));
    }

    /** Whether a short-lived program succeeds. */
    boolean succeeds(String program, String... arguments) throws IOException, InterruptedException {
        return launch(program, List.of(arguments)).waitFor() == 0;
    }

    /** Waits for a condition, and gives up at once if a daemon has died. */
    void waitFor(String what, Callable<Boolean> condition) {
        await(what + " (logs are in " + logs + ")")
                .atMost(Duration.ofMinutes(2))
                .ignoreExceptions()
                .failFast("A daemon has exited; see " + logs, this::anyHasExited)
                .until(condition);
    }

    private boolean anyHasExited() {
        return !running.values().stream().allMatch(Process::isAlive);
    }

    private Process launch(String program, List<String> arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(programs.resolve(program).toString()));
        command.addAll(arguments);
        ProcessBuilder builder =
                new ProcessBuilder(command)
                        .redirectErrorStream(true)
                        .redirectOutput(logs.resolve(program + ".log").toFile());
        // A user's KUBECONFIG, ETCD_* or proxy settings must not lead these to another cluster.
        builder.environment().clear();
        // Memory is cheaper here than the garbage collector's share of a few cores.
        builder.environment().put("GOGC", "400");
        return builder.start();
    }

    @Override
    public void close() {
        running.values().forEach(process -> process.destroyForcibly().onExit().join());
    }
}

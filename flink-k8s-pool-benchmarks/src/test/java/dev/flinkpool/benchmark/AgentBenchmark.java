package dev.flinkpool.benchmark;

import static dev.flinkpool.benchmark.Figures.format;
import static dev.flinkpool.e2e.Patience.letPass;

import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.Disk;
import dev.flinkpool.e2e.sandbox.Project;
import dev.flinkpool.e2e.sandbox.Submission;
import dev.flinkpool.pod.WorkloadFactory;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.apache.flink.util.NetUtils;

/**
 * Starts Flink's TaskManager script with and without the agent, against a JobManager on loopback.
 */
public final class AgentBenchmark {
    private static final String JAR = "flink-k8s-pool-agent.jar";
    private static final Duration SETTLE = Duration.ofSeconds(1);

    /** What Flink gives a TaskManager of 1728m. */
    private static final String CONFIG =
            """
            jobmanager.rpc.address: 127.0.0.1
            jobmanager.rpc.port: %d
            jobmanager.bind-host: 127.0.0.1
            jobmanager.memory.process.size: 900m
            rest.bind-address: 127.0.0.1
            rest.bind-port: 0
            taskmanager.host: 127.0.0.1
            taskmanager.bind-host: 127.0.0.1
            taskmanager.cpu.cores: 1
            taskmanager.memory.task.heap.size: 384m
            taskmanager.memory.framework.heap.size: 128m
            taskmanager.memory.framework.off-heap.size: 128m
            taskmanager.memory.task.off-heap.size: 0m
            taskmanager.memory.jvm-metaspace.size: 256m
            taskmanager.memory.managed.size: 512m
            taskmanager.memory.network.min: 128m
            taskmanager.memory.network.max: 128m
            taskmanager.memory.jvm-overhead.min: 192m
            taskmanager.memory.jvm-overhead.max: 192m
            io.tmp.dirs: %2$s
            env.pid.dir: %2$s
            env.log.dir: %2$s
            """;

    private record Start(double seconds, double megabytes) {}

    private final Path home =
            Path.of(Command.run(Project.SANDBOX_SCRIPT.toString(), "flink", Submission.FLINK_2));
    private final Path work = Files.createTempDirectory("agent-benchmark");
    private final String podUid = UUID.randomUUID().toString();

    private AgentBenchmark() throws IOException {}

    public static void main(String[] args) {
        int rounds = Program.number(args, "agent [ROUNDS]", 10, 99);
        Program.runAndExit(() -> new AgentBenchmark().run(rounds));
    }

    private void run(int rounds) throws Exception {
        Command.run(
                "cp",
                "-rs",
                home + "/lib",
                home + "/conf/log4j-console.properties",
                work.toString());
        try (NetUtils.Port port = NetUtils.getAvailablePort()) {
            Disk.write(work.resolve("config.yaml"), CONFIG.formatted(port.getPort(), work));
        }
        Process jobManager =
                flink("jobmanager.sh", "start-foreground")
                        .redirectOutput(work.resolve("jobmanager.out").toFile())
                        .start();
        List<Start> without = new ArrayList<>();
        List<Start> with = new ArrayList<>();
        try {
            // The first start waits for the JobManager and fills the page cache, and is not
            // counted.
            start(false);
            for (int round = 0; round < rounds; round++) {
                for (boolean agent : List.of(round % 2 == 0, round % 2 != 0)) {
                    (agent ? with : without).add(start(agent));
                }
            }
        } finally {
            jobManager.destroyForcibly().waitFor();
            Command.run(
                    "rm", "-rf", work.toString(), "/dev/shm/flink-k8s-pool-" + podUid + ".agent");
        }
        System.out.println(
                "| Median (range) | Without the agent | With it | Difference within a round |\n|---|---|---|---|");
        printRow("Start, s", "%.2f", without, with, Start::seconds);
        printRow("Resident memory, MB", "%.1f", without, with, Start::megabytes);
    }

    private Start start(boolean agent) throws Exception {
        Path jar = work.resolve("lib").resolve(JAR);
        Files.deleteIfExists(jar);
        if (agent) {
            Files.copy(WorkloadFactory.class.getResourceAsStream(JAR), jar);
        }
        Instant begin = Instant.now();
        Process process = flink("kubernetes-taskmanager.sh").start();
        try (BufferedReader log = process.inputReader()) {
            String seen = readUntil(log, "Successful registration at resource manager");
            double seconds = Figures.seconds(Duration.between(begin, Instant.now()));
            if (seen.contains("The flink-k8s-pool agent is running") != agent) {
                throw new IllegalStateException("The wrong side has started:\n" + seen);
            }
            letPass(SETTLE);
            String status = Disk.read(Path.of("/proc/" + process.pid() + "/status"));
            long kibibytes = Long.parseLong(status.replaceAll("(?s).*VmRSS:\\s*(\\d+).*", "$1"));
            return new Start(seconds, kibibytes * 1024 / 1e6);
        } finally {
            process.destroy();
            process.waitFor();
        }
    }

    private static String readUntil(BufferedReader log, String text) throws IOException {
        StringBuilder seen = new StringBuilder();
        for (String line = log.readLine(); line != null; line = log.readLine()) {
            seen.append(line).append('\n');
            if (line.contains(text)) {
                return seen.toString();
            }
        }
        throw new IllegalStateException("The TaskManager has ended:\n" + seen);
    }

    private ProcessBuilder flink(String... command) {
        command[0] = home + "/bin/" + command[0];
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("FLINK_CONF_DIR", work.toString());
        builder.environment().put("FLINK_LIB_DIR", work + "/lib");
        builder.environment()
                .put("FLINK_TM_JVM_MEM_OPTS", "-Xms512m -Xmx512m -XX:MaxDirectMemorySize=256m");
        builder.environment().put("FLINK_K8S_POOL_POD_UID", podUid);
        builder.environment().put("_POD_NODE_ID", "node");
        return builder;
    }

    private static void printRow(
            String title,
            String number,
            List<Start> without,
            List<Start> with,
            ToDoubleFunction<Start> measure) {
        Figures added =
                new Figures(
                        IntStream.range(0, with.size()).boxed().toList(),
                        round ->
                                measure.applyAsDouble(with.get(round))
                                        - measure.applyAsDouble(without.get(round)));
        System.out.println(
                format(
                        "| %s | %s | %s | %s |",
                        title,
                        new Figures(without, measure).cell(number),
                        new Figures(with, measure).cell(number),
                        added.cell(number)));
    }
}

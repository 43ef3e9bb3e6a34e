package dev.flinkpool.benchmark;

import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.Disk;
import dev.flinkpool.e2e.sandbox.Sandbox;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;

/** One Kafka broker in the sandbox's network. It ends with the sandbox. */
final class KafkaBroker {
    static final String ADDRESS = "172.30.0.1:9092";

    private static final String SETTINGS =
"""
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:9093
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://%s,CONTROLLER://127.0.0.1:9093
log.dirs=%s
offsets.topic.replication.factor=1
offsets.topic.num.partitions=4
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=4
""";

    private KafkaBroker() {}

    static void start() {
        Path folder = Disk.createSharedFolder(Sandbox.shared().data().resolve("kafka"));
        String settings =
                Disk.write(
                                folder.resolve("server.properties"),
                                SETTINGS.formatted(ADDRESS, folder.resolve("log")))
                        .toString();
        java(
                        "kafka.tools.StorageTool",
                        "format",
                        "-t",
                        Uuid.randomUuid().toString(),
                        "-c",
                        settings)
                .join()
                .orThrow();
        java("kafka.Kafka", settings)
                .thenAccept(ended -> System.err.println("Kafka has ended. " + ended.err()));
    }

    /**
     * Runs a class of this JVM's where it can reach the broker, and leaves the processor to Flink.
     */
    static CompletableFuture<Command.Result> java(String... mainAndArguments) {
        List<String> command =
                new ArrayList<>(
                        List.of(
                                System.getProperty("java.home") + "/bin/java",
                                "-Xmx512m",
                                "-XX:+UseSerialGC",
                                "-XX:TieredStopAtLevel=1",
                                "-Dlog4j2.configurationFile=log4j2-quiet.properties",
                                "-cp",
                                System.getProperty("java.class.path")));
        command.addAll(List.of(mainAndArguments));
        return Sandbox.shared().serveInside(command);
    }
}

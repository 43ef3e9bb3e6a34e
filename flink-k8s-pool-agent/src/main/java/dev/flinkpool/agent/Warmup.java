package dev.flinkpool.agent;

import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Set;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.flink.runtime.taskmanager.Task;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads the classes of Flink's that a first task needs, while the TaskManager boots. A standby
 * would otherwise load them while its job stands still. No class is initialised, so no code runs.
 */
final class Warmup {
    private static final Logger LOG = LoggerFactory.getLogger(Warmup.class);
    private static final String ROOT = "org/apache/flink/";
    private static final String SUFFIX = ".class";

    /** Those from which most is loaded between a request for a slot and the first record. */
    private static final Set<String> PACKAGES =
            Set.of(
                    "api/common/eventtime",
                    "api/common/state",
                    "api/common/state/v2",
                    "api/common/typeinfo",
                    "api/common/typeutils",
                    "api/common/typeutils/base",
                    "api/common/typeutils/base/array",
                    "api/connector/source",
                    "api/java/typeutils",
                    "runtime/checkpoint/channel",
                    "runtime/deployment",
                    "runtime/io/network/api",
                    "runtime/io/network/api/writer",
                    "runtime/io/network/buffer",
                    "runtime/io/network/metrics",
                    "runtime/io/network/netty",
                    "runtime/io/network/partition",
                    "runtime/io/network/partition/consumer",
                    "runtime/jobmaster",
                    "runtime/metrics/groups",
                    "runtime/shuffle",
                    "runtime/state",
                    "runtime/state/heap",
                    "runtime/taskexecutor",
                    "runtime/taskexecutor/rpc",
                    "runtime/taskexecutor/slot",
                    "runtime/taskmanager",
                    "streaming/api/operators",
                    "streaming/api/operators/source",
                    "streaming/runtime/io",
                    "streaming/runtime/io/checkpointing",
                    "streaming/runtime/partitioner",
                    "streaming/runtime/streamrecord",
                    "streaming/runtime/tasks",
                    "streaming/runtime/tasks/mailbox",
                    "streaming/runtime/watermarkstatus");

    private Warmup() {}

    static void start() {
        Thread thread = new Thread(Warmup::run, "flink-k8s-pool-warmup");
        thread.setDaemon(true);
        thread.start();
    }

    private static void run() {
        try {
            LOG.info("Loaded {} of Flink's classes ahead of the first task.", loadClasses());
        } catch (Throwable fault) {
            // Flink can be set to end the process at any uncaught one.
            LOG.warn("Flink's classes are left for the first task to load.", fault);
        }
    }

    /** Returns how many there were. */
    static int loadClasses() throws IOException, URISyntaxException, ClassNotFoundException {
        Path flink =
                Path.of(Task.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        int loaded = 0;
        try (ZipFile jar = new ZipFile(flink.toFile())) {
            for (ZipEntry entry : Collections.list(jar.entries())) {
                if (isWanted(entry.getName())) {
                    String name = entry.getName().replace(SUFFIX, "").replace('/', '.');
                    // Asking for its methods makes the JVM verify it, and load the types they name.
                    Method[] unused =
                            Class.forName(name, false, Task.class.getClassLoader())
                                    .getDeclaredMethods();
                    loaded++;
                }
            }
        }
        return loaded;
    }

    private static boolean isWanted(String file) {
        int folderEnd = file.lastIndexOf('/');
        return file.startsWith(ROOT)
                && file.endsWith(SUFFIX)
                && folderEnd > ROOT.length()
                && PACKAGES.contains(file.substring(ROOT.length(), folderEnd));
    }
}

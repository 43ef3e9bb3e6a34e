package dev.flinkpool.e2e.sandbox;

import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.Disk;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.Config;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientBuilder;

/**
 * The running sandbox. A JVM starts at most one, on first use, and removes it when it exits. With
 * SANDBOX_KEEP=true it takes over the one that is running, if any, and leaves it up.
 */
public final class Sandbox {
    private static final String SCRIPT = Project.SANDBOX_SCRIPT.toString();
    private static Sandbox shared;

    private final Path folder = Path.of(script("folder"));
    private final String kubectl = script("tools") + "/kubectl";
    private final Set<String> images = new HashSet<>();
    private final List<FlinkCluster> clusters = new CopyOnWriteArrayList<>();
    private final KubernetesClient client;

    private Sandbox() {
        boolean keep = Boolean.parseBoolean(System.getenv("SANDBOX_KEEP"));
        boolean reused = keep && isRunning();
        if (!keep) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> script("down")));
        }
        if (!reused) {
            script("up", String.valueOf(Nodes.ALL.size()));
        }
        Config config = Config.fromKubeconfig(Disk.read(folder.resolve("kubeconfig")));
        config.setRequestRetryBackoffLimit(0);
        config.setHttp2Disable(true);
        config.setHttpsProxy(null);
        config.setHttpProxy(null);
        client = new KubernetesClientBuilder().withConfig(config).build();
        Disk.createSharedFolder(folder.resolve("overlay"));
        if (reused) {
            removeLeftovers();
        }
        Command.run("tar", "-xf", Project.OVERLAY_ARCHIVE.toString(), "-C", folder + "/overlay");
        Command.run("install", "-m", "644", Project.DEMO_JOB.toString(), data().toString());
    }

    /** One line with the Kubernetes release, or nothing if no sandbox of that release runs. */
    public static String status() {
        return Command.start(List.of(SCRIPT, "status"), "").join().out().strip();
    }

    private static boolean isRunning() {
        return status().contains(" " + Nodes.ALL.size() + " nodes");
    }

    private void removeLeftovers() {
        nodes().reset();
        client.admissionRegistration().v1().mutatingWebhookConfigurations().delete();
        client.namespaces().withLabel(Submission.NAMESPACE_LABEL).list().getItems().stream()
                .map(namespace -> new FlinkCluster(this, namespace.getMetadata().getName()))
                .forEach(FlinkCluster::discard);
        Command.run("find", data().toString(), folder + "/overlay", "-mindepth", "1", "-delete");
    }

    public static synchronized Sandbox shared() {
        if (shared == null) {
            shared = new Sandbox();
        }
        return shared;
    }

    /** For a program's {@code main}. A failure leaves evidence under the given name. */
    public static void runAndExit(String name, Runnable program) {
        int status = 1;
        try {
            program.run();
            status = 0;
        } catch (RuntimeException | AssertionError e) {
            e.printStackTrace();
            ifStarted(sandbox -> sandbox.saveEvidence(Project.TARGET.resolve("evidence/" + name)));
        } finally {
            try {
                ifStarted(Sandbox::discardClusters);
            } finally {
                System.exit(status);
            }
        }
    }

    static synchronized void ifStarted(Consumer<Sandbox> action) {
        Optional.ofNullable(shared).ifPresent(action);
    }

    /** What keeps this machine from running the sandbox. */
    public static Optional<String> obstacle() {
        String system = System.getProperty("os.name");
        if (!system.equals("Linux")) {
            return Optional.of("the sandbox needs Linux, and this is " + system);
        }
        Command.Result check = Command.start(List.of(SCRIPT, "check"), "").join();
        return check.exitCode() == 0 ? Optional.empty() : Optional.of(check.err().strip());
    }

    /** An administrator's client. */
    public KubernetesClient client() {
        return client;
    }

    public Nodes nodes() {
        return new Nodes(this);
    }

    /** Holds the API server's {@code tls.crt} and {@code tls.key}, and {@code log/}. */
    public Path folder() {
        return folder;
    }

    /** The folder that Flink's pods see as {@code /data}, on every node. */
    public Path data() {
        return folder.resolve("data");
    }

    /** A file of the overlay archive, such as {@code pool/rbac/nodes.yaml}. */
    public Path overlay(String path) {
        return folder.resolve("overlay").resolve(path);
    }

    /** The same file of the released overlay, which is built on first use. */
    Path released(String commit, String path) {
        return Path.of(script("released", commit)).resolve(path);
    }

    public Path flinkHome(String version) {
        return Path.of(script("flink", version));
    }

    /** Loads the image on first use, and returns its name. */
    public String image(String version, boolean withOverlay) {
        String name = "sandbox.local/flink:" + version + (withOverlay ? "-pool" : "");
        if (!images.contains(name)) {
            script("image", name, version, withOverlay ? overlay("").toString() : "");
            images.add(name);
        }
        return name;
    }

    /** Loads an image archive on every node, under this name and its own tag. */
    void load(Path archive, String name) {
        script("load", archive.toString(), name);
    }

    public String kubectl(String... arguments) {
        return startKubectl("", arguments).join().orThrow();
    }

    public void apply(String namespace, String yaml) {
        startKubectl(yaml, "apply", "-n", namespace, "-f", "-").join().orThrow();
    }

    CompletableFuture<Command.Result> startKubectl(String input, String... arguments) {
        List<String> program =
                List.of(
                        kubectl,
                        "--kubeconfig=" + folder.resolve("kubeconfig"),
                        "--cache-dir=" + folder.resolve("kubectl-cache"));
        return Command.start(join(program, List.of(arguments)), input);
    }

    /** Starts a program where pods and services can be reached. It ends with the sandbox. */
    public CompletableFuture<Command.Result> startInside(List<String> command) {
        return Command.start(join(List.of(SCRIPT, "exec"), command), "");
    }

    /** For a program that may run as long as the sandbox does. */
    public CompletableFuture<Command.Result> serveInside(List<String> command) {
        return Command.start(join(List.of(SCRIPT, "exec"), command), "", Duration.ofDays(1));
    }

    /** Submits with Flink's own client, and returns without waiting for the JobManager. */
    public FlinkCluster submit(Submission submission) {
        FlinkCluster cluster = new FlinkCluster(this, submission.name());
        clusters.add(cluster);
        submission.submit(this, cluster);
        return cluster;
    }

    /** Ends every cluster at once, to free the machine. */
    public void discardClusters() {
        clusters.forEach(FlinkCluster::discard);
        clusters.clear();
    }

    void discard(FlinkCluster cluster) {
        cluster.discard();
        clusters.remove(cluster);
    }

    public void saveEvidence(Path target) {
        Command.run("rm", "-rf", target.toString());
        clusters.forEach(cluster -> cluster.saveEvidence(target.resolve(cluster.name())));
        Disk.write(target.resolve("nodes.txt"), kubectl("describe", "nodes"));
        System.err.println("Logs and Kubernetes objects are saved in " + target);
    }

    static String script(String... arguments) {
        return Command.start(join(List.of(SCRIPT), List.of(arguments)), "").join().orThrow();
    }

    private static List<String> join(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}

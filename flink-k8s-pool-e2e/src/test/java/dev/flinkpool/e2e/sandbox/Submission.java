package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;

import dev.flinkpool.demo.SqlJob;
import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.Disk;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Namespace;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NamespaceBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodBuilder;

/**
 * What to pass to Flink's client. By default: stock Flink 2.2.0, the demo job on two TaskManagers
 * of one slot, no HA, and checkpoints only when something asks for one.
 */
public final class Submission {
    public static final String FLINK_1 = "1.20.1";
    public static final String FLINK_2 = "2.2.0";

    static final String NAMESPACE_LABEL = "sandbox/flink-cluster";

    /**
     * Trades peak speed for start-up time, which is all that counts in a test. The compat module
     * runs the jar verified.
     */
    private static final String FAST_BOOT =
            "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote";

    /** The role "edit" is not enough, as the sandbox checks owner references like OpenShift. */
    private static final String STOCK_RIGHTS =
            """
            apiVersion: v1
            kind: ServiceAccount
            metadata: {name: flink}
            ---
            apiVersion: rbac.authorization.k8s.io/v1
            kind: Role
            metadata: {name: stock}
            rules:
              - apiGroups: ["", apps]
                resources: [pods, configmaps, services, deployments, deployments/finalizers]
                verbs: ["*"]
            ---
            apiVersion: rbac.authorization.k8s.io/v1
            kind: RoleBinding
            metadata: {name: stock}
            roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: stock}
            subjects: [{kind: ServiceAccount, name: flink}]
            """;

    /** How the jar gets into the JobManager's {@code lib/}. */
    public enum Jar {
        ABSENT,
        IN_IMAGE,
        FROM_CONFIG_MAP,
        /** From a ConfigMap, with the jar and the Role of the released overlay. */
        RELEASED
    }

    private final String name;
    private final boolean session;
    private final Map<String, String> options = new LinkedHashMap<>();
    private final List<String> jobArguments = new ArrayList<>();
    private final List<String> objects = new ArrayList<>();
    private final List<Path> plugins = new ArrayList<>();
    private List<String> roles = List.of();
    private UnaryOperator<PodBuilder> taskManagerPod = UnaryOperator.identity();
    private UnaryOperator<PodBuilder> jobManagerPod = UnaryOperator.identity();
    private Consumer<Sandbox> preparation = this::grantRights;
    private String version = FLINK_2;
    private Jar jar = Jar.ABSENT;
    private String release;

    private Submission(String name, boolean session) {
        this.name = name;
        this.session = session;
        String folder = "/data/" + name;
        set("kubernetes.cluster-id", name);
        set("kubernetes.namespace", name);
        set("kubernetes.service-account", "flink");
        set("kubernetes.container.image.pull-policy", "Never");
        set("kubernetes.jobmanager.cpu.amount", "0.1");
        set("kubernetes.taskmanager.cpu.amount", "0.1");
        set("jobmanager.memory.process.size", "900m");
        set("taskmanager.memory.process.size", "1000m");
        set("parallelism.default", "2");
        set("execution.checkpointing.interval", "1000h");
        set("execution.checkpointing.dir", "file://" + folder + "/checkpoints");
        set("kubernetes.flink.log.dir", folder + "/log");
        set("web.upload.dir", folder);
        set("containerized.master.env.BASH_ENV", folder + "/" + FlinkCluster.START_SCRIPT);
        // The REST API must not answer from a cache.
        set("web.refresh-interval", "100");
        set("metrics.fetcher.update-interval", "100");
        set("containerized.master.env.JAVA_TOOL_OPTIONS", FAST_BOOT);
        set("containerized.taskmanager.env.JAVA_TOOL_OPTIONS", FAST_BOOT);
    }

    /** The name is both the cluster id and a new namespace, so use each only once. */
    public static Submission application(String name) {
        return new Submission(name, false);
    }

    public static Submission session(String name) {
        return new Submission(name, true);
    }

    public Submission set(String key, Object value) {
        options.put(key, String.valueOf(value));
        return this;
    }

    public Submission unset(String key) {
        options.remove(key);
        return this;
    }

    public Submission flink(String flinkVersion) {
        version = flinkVersion;
        return this;
    }

    /** Turns the driver on, with the jar in the image and only the overlay's Role for that kind. */
    public Submission workload(String kind) {
        return set("kubernetes.pool.workload", kind).jar(Jar.IN_IMAGE).roles(kind);
    }

    public Submission jar(Jar where) {
        jar = where;
        return this;
    }

    Submission released(String commit) {
        release = commit;
        return jar(Jar.RELEASED);
    }

    /** Files of the overlay's {@code pool/rbac}. With none, the rights of stock Flink. */
    public Submission roles(String... names) {
        roles = List.of(names);
        return this;
    }

    /** Runs this in place of granting rights, once the namespace is there. */
    Submission preparedBy(Consumer<Sandbox> step) {
        preparation = step;
        return this;
    }

    /** With Flink's Prometheus reporter in the JobManager. */
    Submission reportingToPrometheus() {
        Sandbox sandbox = Sandbox.shared();
        Path folder = Disk.createSharedFolder(sandbox.data().resolve("plugins"));
        String reporter = sandbox.flinkHome(version) + "/plugins/metrics-prometheus";
        Command.run("cp", "-rL", reporter, folder.toString());
        return set("containerized.master.env.FLINK_PLUGINS_DIR", "/data/plugins")
                .set(
                        "metrics.reporter.prom.factory.class",
                        "org.apache.flink.metrics.prometheus.PrometheusReporterFactory");
    }

    /** Kubernetes HA, with Flink's own lease and retry period. */
    public Submission highlyAvailableAsShipped() {
        return set("high-availability.type", "kubernetes")
                .set("high-availability.storageDir", "file:///data/" + name + "/ha");
    }

    /** Kubernetes HA, with a short lease so that a failover takes seconds. */
    public Submission highlyAvailable() {
        return highlyAvailableAsShipped()
                .set("high-availability.kubernetes.leader-election.lease-duration", "8s")
                .set("high-availability.kubernetes.leader-election.renew-deadline", "7s")
                .set("high-availability.kubernetes.leader-election.retry-period", "1s");
    }

    /** Restarts at once and without limit, however many failures a test has caused. */
    public Submission restartingAtOnce() {
        return restartingAfter(Duration.ofMillis(100), Integer.MAX_VALUE);
    }

    public Submission restartingAfter(Duration delay, int attempts) {
        return set("restart-strategy.type", "fixed-delay")
                .set("restart-strategy.fixed-delay.attempts", attempts)
                .set("restart-strategy.fixed-delay.delay", delay.toMillis() + "ms");
    }

    /** Leaves the JVMs as Flink ships them. */
    public Submission withoutFastBoot() {
        options.values().removeIf(FAST_BOOT::equals);
        return this;
    }

    /** With the adaptive scheduler, and a short life for idle TaskManagers. */
    public Submission scalingAtOnce() {
        return set("jobmanager.scheduler", "adaptive")
                .set("jobmanager.adaptive-scheduler.scaling-interval.min", "0s")
                // Or else Flink 2 would wait for a periodic checkpoint to rescale.
                .set("jobmanager.adaptive-scheduler.rescale-trigger.max-delay", "0s")
                .set("slot.idle.timeout", "1s")
                .set("resourcemanager.taskmanager-timeout", "3s");
    }

    public Submission taskManagerPod(UnaryOperator<PodBuilder> edit) {
        UnaryOperator<PodBuilder> earlier = taskManagerPod;
        taskManagerPod = pod -> edit.apply(earlier.apply(pod));
        return this;
    }

    public Submission jobManagerPod(UnaryOperator<PodBuilder> edit) {
        jobManagerPod = edit;
        return this;
    }

    /** Mounts this jar as a plug-in of the JobManager and the TaskManagers. */
    public Submission plugin(Path jarOnThisMachine) {
        plugins.add(jarOnThisMachine);
        return this;
    }

    /** Applies this YAML in the namespace before the JobManager starts. */
    public Submission objects(String yaml) {
        objects.add(yaml);
        return this;
    }

    public Submission jobArguments(String... arguments) {
        jobArguments.addAll(List.of(arguments));
        return this;
    }

    /** Runs this script in place of the demo job. */
    public Submission sql(String script) {
        Disk.write(
                Disk.createSharedFolder(Sandbox.shared().data().resolve(name))
                        .resolve(SqlJob.SCRIPT),
                script);
        return set("$internal.application.main", SqlJob.class.getName());
    }

    String kind() {
        return options.get("kubernetes.pool.workload");
    }

    public String name() {
        return name;
    }

    void submit(Sandbox sandbox, FlinkCluster cluster) {
        Disk.createSharedFolder(cluster.folder());
        Disk.createSharedFolder(cluster.folder().resolve("log"));
        createNamespace(sandbox);
        preparation.accept(sandbox);
        objects.forEach(yaml -> sandbox.apply(name, yaml));
        if (jar == Jar.FROM_CONFIG_MAP || jar == Jar.RELEASED) {
            String file = "--from-file=" + overlay(sandbox, "lib/flink-k8s-pool.jar");
            cluster.kubectl("create", "configmap", "flink-k8s-pool", file);
        }
        deploy(sandbox, cluster);
    }

    /** Runs Flink's client, in a namespace that is ready. */
    void deploy(Sandbox sandbox, FlinkCluster cluster) {
        PodTemplates templates = new PodTemplates(sandbox, cluster, plugins);
        Map<String, Object> all = new LinkedHashMap<>();
        all.put("kubernetes.container.image.ref", sandbox.image(version, jar == Jar.IN_IMAGE));
        all.put(
                "kubernetes.pod-template-file.jobmanager",
                templates.jobManager(
                        jar == Jar.FROM_CONFIG_MAP || jar == Jar.RELEASED
                                ? Disk.read(overlay(sandbox, "pool/jobmanager-pod-template.yaml"))
                                : PodTemplates.BARE,
                        jobManagerPod));
        all.put("kubernetes.pod-template-file.taskmanager", templates.taskManager(taskManagerPod));
        all.putAll(options);

        List<String> command = new ArrayList<>();
        command.addAll(List.of("env", "JAVA_TOOL_OPTIONS=" + FAST_BOOT));
        command.add("FLINK_LOG_DIR=" + cluster.folder().resolve("log"));
        if (session) {
            command.add(sandbox.flinkHome(version) + "/bin/kubernetes-session.sh");
        } else {
            command.add(sandbox.flinkHome(version) + "/bin/flink");
            command.add(version.startsWith("1.") ? "run-application" : "run");
            command.addAll(List.of("-t", "kubernetes-application"));
        }
        all.forEach((key, value) -> command.add("-D" + key + "=" + value));
        if (!session) {
            command.addAll(List.of("local:///data/demo-job.jar", "--folder", "/data/" + name));
            command.addAll(jobArguments);
        }
        sandbox.startInside(command).join().orThrow();
    }

    private Path overlay(Sandbox sandbox, String path) {
        return jar == Jar.RELEASED ? sandbox.released(release, path) : sandbox.overlay(path);
    }

    private void createNamespace(Sandbox sandbox) {
        Namespace namespace =
                new NamespaceBuilder()
                        .withNewMetadata()
                        .withName(name)
                        .addToLabels(NAMESPACE_LABEL, "")
                        .endMetadata()
                        .build();
        await("an earlier namespace " + name + " to go")
                .until(() -> sandbox.client().resource(namespace).create() != null);
    }

    private void grantRights(Sandbox sandbox) {
        if (roles.isEmpty()) {
            sandbox.apply(name, STOCK_RIGHTS);
        }
        for (String role : roles) {
            String yaml = Disk.read(overlay(sandbox, "pool/rbac/" + role + ".yaml"));
            sandbox.apply(name, yaml.replace("namespace: default", "namespace: " + name));
        }
    }
}

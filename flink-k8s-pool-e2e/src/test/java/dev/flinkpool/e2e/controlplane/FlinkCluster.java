package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.eventually;
import static dev.flinkpool.e2e.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NamespaceBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Taint;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.Deployment;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.rbac.PolicyRule;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.rbac.Role;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.NamespacedKubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.Resource;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchContext;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchType;
import org.apache.flink.util.IOUtils;

/**
 * What a Flink client leaves behind on submission: a fresh namespace with the overlay's RBAC and a
 * JobManager Deployment. Drivers started here have those rights and no others.
 */
public final class FlinkCluster implements AutoCloseable {
    public static final String ID = "orders";
    public static final String MAIN_CONTAINER = "flink-main-container";
    public static final String WORKLOAD_LABEL = "flink-k8s-pool/workload";

    private static final Path RBAC = Path.of("../flink-dist-overlay/src/overlay/pool/rbac");
    private static final AtomicInteger NAMESPACES = new AtomicInteger();
    private static final String JOB_MANAGER =
            """
            apiVersion: apps/v1
            kind: Deployment
            metadata:
              name: orders
              labels: {app: orders, component: jobmanager, type: flink-native-kubernetes}
            spec:
              selector:
                matchLabels: {app: orders, component: jobmanager, type: flink-native-kubernetes}
              template:
                metadata:
                  labels: {app: orders, component: jobmanager, type: flink-native-kubernetes}
                spec:
                  serviceAccountName: flink
                  containers: [{name: flink-main-container, image: flink}]
            """;

    private final ControlPlane plane;
    private final Kind kind;
    private final String namespace;
    private final NamespacedKubernetesClient client;
    private final DriverLog log;
    private final Configuration config = new Configuration();
    private final Deque<AutoCloseable> parts = new ArrayDeque<>();

    public FlinkCluster(ControlPlane plane, Kind kind) throws IOException {
        this.plane = plane;
        this.kind = kind;
        namespace = kind + "-" + NAMESPACES.incrementAndGet();
        log = new DriverLog(namespace);
        client = plane.client().adapt(NamespacedKubernetesClient.class).inNamespace(namespace);
        client.resource(
                        new NamespaceBuilder()
                                .withNewMetadata()
                                .withName(namespace)
                                .endMetadata()
                                .build())
                .create();
        create(Files.readString(RBAC.resolve(kind + ".yaml")));
        submit();
        parts.push(() -> jobManager().delete());
        set("kubernetes.cluster-id", ID);
        set("kubernetes.namespace", namespace);
        set("kubernetes.container.image.ref", "flink");
        set("kubernetes.service-account", "flink");
        set("jobmanager.rpc.address", ID + "." + namespace);
        set("taskmanager.rpc.port", "6122");
        set("taskmanager.memory.process.size", "1g");
        set("kubernetes.taskmanager.tolerations", "key:cluster,value:" + namespace);
        set("kubernetes.pool.workload", kind.toString());
        // Without Flink's ResourceManager, no TaskManager ever registers.
        set("kubernetes.pool.handover.enabled", "false");
        set("kubernetes.pool.eviction.policy", "allow");
    }

    /** Sets a Flink option for the drivers that start from now on. */
    public FlinkCluster set(String key, String value) {
        config.setString(key, value);
        return this;
    }

    Map<String, String> settings() {
        return config.toMap();
    }

    /** A JobManager process with a proxy of its own. Its driver has not started yet. */
    public JobManager newJobManager(JobManager.DriverFactory driver) throws IOException {
        JobManager jobManager = new JobManager(config, plane.proxyAs(namespace, "flink"), driver);
        parts.push(jobManager);
        return jobManager;
    }

    /** A JobManager that leads, with this project's driver. */
    public JobManager startJobManager() throws Exception {
        JobManager jobManager = newJobManager(JobManager.POOL_DRIVER);
        jobManager.start();
        return jobManager;
    }

    /** Creates the JobManager's Deployment. */
    void submit() {
        create(JOB_MANAGER);
    }

    public String addNode(String suffix, int cpus) {
        return addNode(suffix, cpus, Map.of());
    }

    /** Adds a node that only this cluster tolerates and that goes with it. Returns its name. */
    public String addNode(String suffix, int cpus, Map<String, String> labels) {
        Map<String, String> allLabels = new HashMap<>(labels);
        allLabels.put("cluster", namespace);
        Taint ours = new Taint("NoSchedule", "cluster", null, namespace);
        Node node = plane.addNode(namespace + "-" + suffix, cpus, allLabels, ours);
        parts.push(() -> client.resource(node).delete());
        return node.getMetadata().getName();
    }

    public void taint(String node, String key) {
        client.nodes()
                .withName(node)
                .patch(
                        PatchContext.of(PatchType.JSON),
                        """
        [{"op": "add", "path": "/spec/taints/-", "value": {"key": "%s", "effect": "NoSchedule"}}]
        """
                                .formatted(key));
    }

    /** Adds the overlay's optional right to read nodes. */
    public void allowReadingNodes() throws IOException {
        grant("nodes");
    }

    /** Applies a file of the overlay's pool/rbac, under names that no other test has. */
    public void grant(String file) throws IOException {
        create(
                Files.readString(RBAC.resolve(file + ".yaml"))
                        .replace("name: flink-pool-", "name: " + namespace + "-")
                        .replace("namespace: default", "namespace: " + namespace));
    }

    /** Takes one verb out of the account's Role. */
    void revoke(String resource, String verb) {
        Role role = client.rbac().roles().list().getItems().get(0);
        List<PolicyRule> rules = new ArrayList<>();
        for (PolicyRule rule : role.getRules()) {
            for (String each : rule.getResources()) {
                List<String> verbs = new ArrayList<>(rule.getVerbs());
                verbs.removeIf(granted -> each.equals(resource) && granted.equals(verb));
                if (!verbs.isEmpty()) {
                    rules.add(
                            new PolicyRule(rule.getApiGroups(), null, null, List.of(each), verbs));
                }
            }
        }
        role.setRules(rules);
        client.resource(role).update();
    }

    /** Keeps TaskManagers to the nodes from {@link #addNode}. */
    public void useOwnNodes() {
        set("kubernetes.taskmanager.node-selector", "cluster:" + namespace);
    }

    public void create(String yaml) {
        client.resourceList(yaml).items().forEach(item -> client.resource(item).create());
    }

    public FakeKubelet kubelet() {
        return plane.kubelet();
    }

    public DriverLog log() {
        return log;
    }

    public Kind kind() {
        return kind;
    }

    public String namespace() {
        return namespace;
    }

    /** A client with every right, set to this namespace. */
    public KubernetesClient client() {
        return client;
    }

    public Resource<Deployment> jobManager() {
        return client.apps().deployments().withName(ID);
    }

    public List<? extends HasMetadata> workloads() {
        return client.resources(kind.type()).withLabel(WORKLOAD_LABEL).list().getItems();
    }

    /** Every TaskManager pod, including the parked and the terminating. */
    public List<Pod> pods() {
        return client.pods().withLabel("component", "taskmanager").list().getItems();
    }

    /** Much faster than the garbage collector. Stop the driver first. */
    public void removeTaskManagers() {
        workloads().forEach(workload -> client.resource(workload).delete());
        // A controller that has yet to see the deletion may make a few more.
        eventually()
                .until(
                        () -> {
                            client.pods()
                                    .withLabel("component", "taskmanager")
                                    .withGracePeriod(0)
                                    .delete();
                            return pods().isEmpty();
                        });
    }

    /** The names of the pods that hold, or are asking for, room on a node. */
    public List<String> admittedPods() {
        return pods().stream()
                .filter(FlinkCluster::isAdmitted)
                .map(pod -> pod.getMetadata().getName())
                .toList();
    }

    public Pod pod(String name) {
        return client.pods().withName(name).require();
    }

    /** Waits until exactly these pods are admitted, and stay so for a second. */
    public void awaitAdmitted(Collection<String> names) {
        throughout(Duration.ofSeconds(1))
                .untilAsserted(
                        () ->
                                assertThat(admittedPods())
                                        .as("admitted pods in " + namespace)
                                        .containsExactlyInAnyOrderElementsOf(names));
    }

    /** Waits until this many admitted pods have been refused by the scheduler, and returns them. */
    public List<Pod> awaitPendingPods(int count) {
        return eventually()
                .until(
                        () -> pods().stream().filter(FlinkCluster::isUnschedulable).toList(),
                        pending -> pending.size() == count);
    }

    public void awaitGone(Pod pod) {
        eventually()
                .untilAsserted(
                        () ->
                                assertThat(pods())
                                        .extracting(FlinkCluster::uid)
                                        .doesNotContain(uid(pod)));
    }

    public String nodeOf(String pod) {
        return pod(pod).getSpec().getNodeName();
    }

    public static String uid(HasMetadata object) {
        return object.getMetadata().getUid();
    }

    /** The CPUs that a pod asks for. */
    public static double cpus(Pod pod) {
        return pod.getSpec().getContainers().stream()
                .map(container -> container.getResources().getRequests().get("cpu"))
                .filter(Objects::nonNull)
                .mapToDouble(cpu -> cpu.getNumericalAmount().doubleValue())
                .sum();
    }

    /** The state of things, for the report of a failed test. */
    String describe() throws IOException {
        StringJoiner lines = new StringJoiner("\n  ").add("namespace " + namespace);
        for (HasMetadata workload : workloads()) {
            lines.add(workload.getMetadata().getName() + " replicas=" + Kind.replicas(workload));
        }
        for (Pod pod : pods()) {
            lines.add(
                    "%s %s node=%s gated=%s terminating=%s"
                            .formatted(
                                    pod.getMetadata().getName(),
                                    pod.getStatus().getPhase(),
                                    pod.getSpec().getNodeName(),
                                    !pod.getSpec().getSchedulingGates().isEmpty(),
                                    pod.isMarkedForDeletion()));
        }
        log.lines().forEach(lines::add);
        return lines.toString();
    }

    public static boolean isUnschedulable(Pod pod) {
        return pod.getStatus().getConditions().stream()
                .anyMatch(state -> "Unschedulable".equals(state.getReason()));
    }

    static boolean isAdmitted(Pod pod) {
        return pod.getSpec().getSchedulingGates().isEmpty() && !pod.isMarkedForDeletion();
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(parts);
    }
}

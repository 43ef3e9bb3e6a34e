package dev.flinkpool.benchmark;

import static dev.flinkpool.e2e.Patience.await;

import dev.flinkpool.config.EvictionPolicy;
import dev.flinkpool.e2e.controlplane.ControlPlane;
import dev.flinkpool.kube.StatusMap;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.plan.Usage;
import dev.flinkpool.pod.EvictionMarks;
import dev.flinkpool.pod.Marks;
import java.time.Duration;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinPool;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NamespaceBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Quantity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.DeploymentBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.Serialization;

/**
 * Fills a control plane with the objects of a large cluster. Each node has 2 pods of DaemonSets, 8
 * of Flink and 10 of services. Half of the Flink clusters are stock, and a fifth take no
 * checkpoints.
 */
final class LargeCluster {
    static final int PODS_PER_NODE = 20;
    static final int FLINK_PODS_PER_NODE = 8;
    static final int PODS_PER_FLINK = 20;

    private static final int NAMESPACES = 50;
    private static final int WRITERS = 8;
    private static final Pod TEMPLATE =
            Serialization.unmarshal(
                    """
                    spec:
                      containers:
                        - name: main
                          image: example.org/team/program:1.0
                          args: [bash, -c, 'exec program --config /etc/program']
                          ports: [{name: rpc, containerPort: 6122}, {name: metrics, containerPort: 9249}]
                          env:
                            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
                            - {name: JAVA_TOOL_OPTIONS, value: '-Xmx536870902 -XX:MaxMetaspaceSize=268435456'}
                          resources: {limits: {memory: 1728Mi}}
                          volumeMounts: [{name: config, mountPath: /etc/program}]
                      volumes: [{name: config, configMap: {name: config}}]
                    """,
                    Pod.class);

    private final ControlPlane plane;
    private final KubernetesClient client;
    private final int nodes;

    LargeCluster(ControlPlane plane, int nodes) {
        this.plane = plane;
        this.client = plane.client();
        this.nodes = nodes;
    }

    int flinkClusters() {
        return (nodes * FLINK_PODS_PER_NODE + PODS_PER_FLINK - 1) / PODS_PER_FLINK;
    }

    void create() throws InterruptedException, ExecutionException {
        inParallel(NAMESPACES, this::addNamespace);
        inParallel(flinkClusters(), this::addFlinkCluster);
        inParallel(nodes, this::addNode);
        await("every pod to run")
                .atMost(Duration.ofMinutes(10))
                .until(() -> runningPods() == (long) nodes * PODS_PER_NODE);
    }

    private long runningPods() {
        return IntStream.range(0, NAMESPACES)
                .boxed()
                .flatMap(number -> plane.kubelet().podsIn(namespace(number)).stream())
                .filter(pod -> "Running".equals(pod.getStatus().getPhase()))
                .count();
    }

    private void addNamespace(int number) {
        String name = namespace(number);
        client.resource(
                        new NamespaceBuilder()
                                .withNewMetadata()
                                .withName(name)
                                .endMetadata()
                                .build())
                .create();
        await("the service account of " + name)
                .until(
                        () ->
                                client.serviceAccounts().inNamespace(name).withName("default").get()
                                        != null);
    }

    private void addFlinkCluster(int number) {
        String id = "job-" + number;
        Map<String, String> labels = flinkLabels(number, "jobmanager");
        var jobManager =
                new DeploymentBuilder()
                        .withNewMetadata()
                        .withName(id)
                        .withNamespace(namespace(number))
                        .withLabels(labels)
                        .endMetadata()
                        .withNewSpec()
                        .withNewSelector()
                        .withMatchLabels(labels)
                        .endSelector()
                        .withNewTemplate()
                        .withNewMetadata()
                        .withLabels(labels)
                        .endMetadata()
                        .withSpec(TEMPLATE.getSpec())
                        .endTemplate()
                        .endSpec()
                        .withNewStatus()
                        .withReplicas(1)
                        .withReadyReplicas(1)
                        .endStatus()
                        .build();
        client.resource(jobManager).create();
        client.resource(jobManager).updateStatus();
        String config =
                "high-availability.type: kubernetes\n"
                        + (takesCheckpoints(number)
                                ? "execution.checkpointing.interval: 1 min\n"
                                : "")
                        + (isStock(number) ? "" : "kubernetes.pool.workload: replicaset\n");
        addConfigMap(number, "flink-config-" + id, labels, Map.of("config.yaml", config));
        if (!isStock(number)) {
            addConfigMap(
                    number,
                    StatusMap.nameOf(id),
                    Map.of(Marks.STATUS_LABEL, "true"),
                    Map.of(StatusMap.POOLS, "[]"));
        }
    }

    private void addConfigMap(
            int cluster, String name, Map<String, String> labels, Map<String, String> data) {
        client.resource(
                        new ConfigMapBuilder()
                                .withNewMetadata()
                                .withName(name)
                                .withNamespace(namespace(cluster))
                                .withLabels(labels)
                                .endMetadata()
                                .withData(data)
                                .build())
                .create();
    }

    /** Its services' size is drawn by its number, so that from 25% to 85% of it is requested. */
    private void addNode(int number) {
        String node = "node-" + number;
        plane.addNode(node, 32, Map.of());
        int serviceMillis = new SplittableRandom(number).nextInt(1, 1920);
        for (int slot = 0; slot < PODS_PER_NODE; slot++) {
            Pod pod;
            if (slot < FLINK_PODS_PER_NODE) {
                pod = flinkPod(number * FLINK_PODS_PER_NODE + slot);
            } else if (slot < FLINK_PODS_PER_NODE + 2) {
                pod = pod(0, "DaemonSet", Map.of("app", "daemon-" + slot), 10);
            } else {
                pod = servicePod(number / 10 * PODS_PER_NODE + slot, serviceMillis);
            }
            pod.getMetadata().setName("pod-" + number + "-" + slot);
            pod.getSpec().setNodeName(node);
            client.resource(pod).create();
        }
    }

    private static Pod flinkPod(int serial) {
        int cluster = serial / PODS_PER_FLINK;
        boolean isJobManager = serial % PODS_PER_FLINK == 0;
        Pod pod =
                pod(
                        cluster,
                        isStock(cluster) && !isJobManager ? "Deployment" : "ReplicaSet",
                        flinkLabels(cluster, isJobManager ? "jobmanager" : "taskmanager"),
                        1000);
        if (!isStock(cluster)) {
            boolean free = takesCheckpoints(cluster);
            Protection marks =
                    Protection.of(
                                    EvictionPolicy.AUTO,
                                    Usage.busy(
                                            Map.of(
                                                    "job",
                                                    free
                                                            ? JobState.MOVABLE
                                                            : JobState.NO_CHECKPOINTING)),
                                    Map.of(),
                                    Duration.ZERO)
                            .orElseThrow();
            EvictionMarks.changes(pod, marks)
                    .forEach(
                            (key, value) ->
                                    pod.getMetadata()
                                            .getAnnotations()
                                            .put(key, value.orElseThrow()));
        }
        return pod;
    }

    /** A service has ten replicas. Those of every fifth may not share a node. */
    private static Pod servicePod(int service, int millis) {
        Map<String, String> labels = Map.of("app", "service-" + service);
        Pod pod = pod(service, "ReplicaSet", labels, millis);
        return service % 5 != 0
                ? pod
                : new PodBuilder(pod)
                        .editSpec()
                        .withNewAffinity()
                        .withNewPodAntiAffinity()
                        .addNewRequiredDuringSchedulingIgnoredDuringExecution()
                        .withTopologyKey("kubernetes.io/hostname")
                        .withNewLabelSelector()
                        .withMatchLabels(labels)
                        .endLabelSelector()
                        .endRequiredDuringSchedulingIgnoredDuringExecution()
                        .endPodAntiAffinity()
                        .endAffinity()
                        .endSpec()
                        .build();
    }

    private static Pod pod(int group, String ownerKind, Map<String, String> labels, int millis) {
        return new PodBuilder(TEMPLATE)
                .withNewMetadata()
                .withNamespace(namespace(group))
                .withLabels(labels)
                .addNewOwnerReference()
                .withApiVersion("apps/v1")
                .withKind(ownerKind)
                .withName(labels.get("app"))
                .withUid(UUID.randomUUID().toString())
                .withController(true)
                .endOwnerReference()
                .endMetadata()
                .editSpec()
                .editFirstContainer()
                .editResources()
                .addToRequests("cpu", new Quantity(millis + "m"))
                .endResources()
                .endContainer()
                .endSpec()
                .build();
    }

    private static Map<String, String> flinkLabels(int cluster, String component) {
        return Map.of(
                "type", "flink-native-kubernetes", "app", "job-" + cluster, "component", component);
    }

    private static boolean isStock(int cluster) {
        return cluster % 2 == 0;
    }

    private static boolean takesCheckpoints(int cluster) {
        return cluster % 5 != 0;
    }

    private static String namespace(int number) {
        return "team-" + number % NAMESPACES;
    }

    private static void inParallel(int count, IntConsumer task)
            throws InterruptedException, ExecutionException {
        ForkJoinPool writers = new ForkJoinPool(WRITERS);
        try {
            writers.submit(() -> IntStream.range(0, count).parallel().forEach(task)).get();
        } finally {
            writers.shutdownNow();
        }
    }
}

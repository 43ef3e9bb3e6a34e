package dev.flinkpool.cli;

import dev.flinkpool.config.EvictionPolicy;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.Protection;
import dev.flinkpool.plan.Usage;
import dev.flinkpool.pod.EvictionMarks;
import dev.flinkpool.pod.Marks;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ConfigMap;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.KubernetesSerialization;

/** The objects of a Kubernetes cluster that runs Flink. A cluster is named as namespace/id. */
public final class Fixtures {
    static final String CHECKPOINTS = "execution.checkpointing.interval: 1 min\n";
    static final String HA = "high-availability.type: kubernetes\n";

    private static final AtomicInteger SERIAL = new AtomicInteger();

    private Fixtures() {}

    /** With 8 CPUs and 32 GiB. */
    public static Node node(String name) {
        return Yaml.as(
                Node.class,
                """
                metadata: {name: %1$s, labels: {kubernetes.io/hostname: %1$s}}
                spec: {}
                status:
                  allocatable: {cpu: '8', memory: 32Gi, pods: '110'}
                  conditions: [{type: Ready, status: 'True'}]
                """,
                name);
    }

    /** A ReplicaSet's pod in the namespace shop, with 1 GiB. */
    public static Pod service(String node, String cpus) {
        return Yaml.as(
                Pod.class,
                """
                metadata:
                  name: pod-%d
                  namespace: shop
                  ownerReferences: [{kind: ReplicaSet, controller: true}]
                spec:
                  nodeName: %s
                  containers: [{resources: {requests: {cpu: '%s', memory: 1Gi}}}]
                status: {phase: Running}
                """,
                SERIAL.incrementAndGet(),
                node,
                cpus);
    }

    /** No autoscaler evicts it. */
    static Pod bare(String node, String cpus) {
        return with(service(node, cpus), "metadata: {ownerReferences: []}");
    }

    static Pod jobManager(String cluster, String node) {
        return with(service(node, "1"), flinkMetadata(cluster, "jobmanager"));
    }

    static Pod stockTaskManager(String cluster, String node) {
        return with(
                with(service(node, "1"), flinkMetadata(cluster, "taskmanager")),
                "metadata: {ownerReferences: [{kind: Deployment, controller: true}]}");
    }

    /** With the marks that the driver writes for this reason. */
    static Pod pooledTaskManager(String cluster, String node, String reason) {
        Pod pod = with(service(node, "1"), flinkMetadata(cluster, "taskmanager"));
        pod.getMetadata().getLabels().put(Marks.WORKLOAD_LABEL, "workload");
        pod = with(pod, "spec: {volumes: [{name: scratch, emptyDir: {}}]}");
        mark(pod, reason);
        return pod;
    }

    static ConfigMap flinkConfig(String cluster, String file, String text) {
        ConfigMap map = Yaml.as(ConfigMap.class, flinkMetadata(cluster, ""));
        map.getMetadata().setName("flink-config-" + cluster.split("/")[1]);
        map.getData().put(file, text);
        return map;
    }

    static String flinkMetadata(String cluster, String component) {
        String[] parts = cluster.split("/");
        return "metadata: {namespace: %s, labels: {type: flink-native-kubernetes, app: %s, component: '%s'}}"
                .formatted(parts[0], parts[1], component);
    }

    /** A copy with the YAML laid over it. Maps merge, and all else is replaced. */
    @SuppressWarnings("unchecked")
    public static <T> T with(T object, String yaml) {
        KubernetesSerialization json = Yaml.SERIALIZATION;
        Map<String, Object> tree = json.convertValue(object, Map.class);
        merge(tree, json.unmarshal("---\n" + yaml, Map.class));
        return (T) json.convertValue(tree, object.getClass());
    }

    @SuppressWarnings("unchecked")
    private static Object merge(Object old, Object change) {
        if (old instanceof Map<?, ?> && change instanceof Map<?, ?> changes) {
            changes.forEach(
                    (key, value) -> ((Map<Object, Object>) old).merge(key, value, Fixtures::merge));
            return old;
        }
        return change;
    }

    /** Every verdict that the driver can write. */
    static Stream<Protection> protections() {
        List<Protection> all = new ArrayList<>(List.of(Protection.ONLY_JOB_MANAGER));
        Stream.concat(
                        Stream.of(JobState.values()).map(job -> Usage.busy(Map.of("job", job))),
                        Stream.of(Usage.Kind.values()).map(Usage::slotless))
                .forEach(
                        usage -> {
                            for (EvictionPolicy policy : EvictionPolicy.values()) {
                                Protection.of(
                                                policy,
                                                usage,
                                                Map.of("job", Instant.EPOCH),
                                                Duration.ZERO)
                                        .ifPresent(all::add);
                                Protection.of(policy, usage, Map.of(), Duration.ZERO)
                                        .ifPresent(all::add);
                            }
                        });
        return all.stream();
    }

    /** Marks it as the driver would, or as a later one would for a reason that this one lacks. */
    static void mark(Pod pod, String reason) {
        Optional<Protection> known =
                protections().filter(one -> one.reason().equals(reason)).findAny();
        Map<String, String> annotations = pod.getMetadata().getAnnotations();
        EvictionMarks.changes(pod, known.orElse(Protection.ONLY_JOB_MANAGER))
                .forEach((key, value) -> annotations.put(key, value.orElseThrow()));
        if (known.isEmpty()) {
            annotations.putAll(
                    Map.of(
                            Marks.EVICTION_REASON_ANNOTATION,
                            reason,
                            Marks.EVICTION_CAUSE_ANNOTATION,
                            "later"));
        }
    }
}

package dev.flinkpool.pod;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.KubernetesResourceManagerDriver;
import org.apache.flink.kubernetes.configuration.KubernetesResourceManagerDriverConfiguration;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClient;
import org.apache.flink.kubernetes.kubeclient.resources.KubernetesPod;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.EnvVar;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Volume;
import org.apache.flink.kubernetes.utils.Constants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.ArgumentCaptor;
import org.mockito.Mockito;

/** Our pod differs from that of Flink's own driver in just the fields that docs/pod.md lists. */
class StockComparisonTest {
    private static final String TEMPLATE =
            """
            metadata:
              labels: {team: data}
              annotations: {prometheus.io/scrape: "true"}
              finalizers: [example.com/audit]
            spec:
              priorityClassName: streaming
              securityContext: {runAsUser: 9999, fsGroup: 9999}
              tolerations: [{key: dedicated, operator: Exists}]
              affinity:
                nodeAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution:
                    nodeSelectorTerms:
                      - matchExpressions: [{key: disk, operator: In, values: [ssd]}]
              initContainers: [{name: fetch, image: busybox, command: [wget, "$(URL)"]}]
              containers:
                - name: logs
                  image: fluent-bit
                - name: flink-main-container
                  env: [{name: TZ, value: UTC}]
                  livenessProbe: {tcpSocket: {port: 6122}}
                  ports: [{name: metrics, containerPort: 9249}]
                  resources: {limits: {ephemeral-storage: 2Gi}}
                  volumeMounts: [{name: scratch, mountPath: /scratch}]
              volumes:
                - {name: scratch, emptyDir: {}}
                - {name: data, persistentVolumeClaim: {claimName: data}}
            """;

    @ParameterizedTest
    @ValueSource(strings = {"replicaset", "statefulset", "deployment"})
    void theDifferencesAreThoseInTheDocs(String kind) throws Exception {
        // Pods on the host's network are not packed.
        Workloads rich =
                rich().set("kubernetes.pool.workload", kind)
                        .set("kubernetes.hostnetwork.enabled", "false");

        Set<String> differences = new TreeSet<>();
        compare("", comparable(stockPod(rich)), comparable(rich.parkedPod()), differences);

        assertThat(differences).containsExactlyInAnyOrderElementsOf(documented());
    }

    @Test
    void theRichConfigurationReachesThePod() {
        PodSpec pod = rich().podSpec();

        assertThat(pod.getHostNetwork()).isTrue();
        assertThat(pod.getVolumes())
                .extracting(Volume::getName)
                .contains(
                        "scratch",
                        "tls-volume",
                        Constants.HADOOP_CONF_VOLUME,
                        Constants.KERBEROS_KEYTAB_VOLUME,
                        Constants.KERBEROS_KRB5CONF_VOLUME);
        assertThat(Workloads.main(pod).getEnv())
                .extracting(EnvVar::getName)
                .contains("TZ", "PASSWORD", "REGION");
        assertThat(Workloads.main(pod).getResources().getLimits()).containsKey("nvidia.com/gpu");
    }

    @Test
    void theCommandDiffersOnlyInTheDocumentedOptions() throws Exception {
        Workloads rich =
                rich().set("high-availability.type", "kubernetes")
                        .set("jobmanager.rpc.address", "10.0.0.7")
                        .set("jobmanager.rpc.port", "40123")
                        .set("jobmanager.resource-id", "a1")
                        .set("rest.address", "10.0.0.7")
                        .set("blob.server.port", "40124")
                        .set("web.tmpdir", "/tmp/web-1");
        List<String> stock = words(stockPod(rich));
        List<String> ours = words(rich.parkedPod());

        assertThat(keysOfWordsOnlyIn(stock, ours))
                .containsExactlyInAnyOrder(
                        "taskmanager.resource-id",
                        "kubernetes.pool.workload",
                        "web.tmpdir",
                        "blob.server.port",
                        "jobmanager.resource-id",
                        "jobmanager.rpc.address",
                        "jobmanager.rpc.port",
                        "rest.address");
        assertThat(keysOfWordsOnlyIn(ours, stock))
                .containsExactlyInAnyOrder(
                        "taskmanager.resource-id",
                        "internal.taskmanager.resource-id.metadata",
                        "taskmanager.registration.timeout");
    }

    private static Workloads rich() {
        return new Workloads()
                .template(TEMPLATE)
                .set("kubernetes.hostnetwork.enabled", "true")
                .set("kubernetes.secrets", "tls:/etc/tls")
                .set("kubernetes.env.secretKeyRef", "env:PASSWORD,secret:db,key:password")
                .set("kubernetes.hadoop.conf.config-map.name", "hadoop")
                .set(
                        "security.kerberos.login.keytab",
                        StockComparisonTest.class
                                .getResource("StockComparisonTest.class")
                                .getPath())
                .set("security.kerberos.login.principal", "flink@EXAMPLE.COM")
                .set("security.kerberos.krb5-conf.path", "/etc/krb5.conf")
                .set("external-resources", "gpu")
                .set("external-resource.gpu.amount", "1")
                .set("external-resource.gpu.kubernetes.config-key", "nvidia.com/gpu")
                .set("kubernetes.container.image.pull-secrets", "registry")
                .set("kubernetes.taskmanager.service-account", "worker")
                .set("kubernetes.taskmanager.labels", "tier:gold")
                .set("kubernetes.taskmanager.annotations", "owner:payments")
                .set("kubernetes.taskmanager.node-selector", "arch:arm64")
                .set("kubernetes.taskmanager.tolerations", "key:gpu,operator:Exists")
                .set("kubernetes.taskmanager.cpu.limit-factor", "2")
                .set("containerized.taskmanager.env.REGION", "eu");
    }

    private static Pod stockPod(Workloads workloads) throws Exception {
        FlinkKubeClient client = mock(FlinkKubeClient.class);
        when(client.createTaskManagerPod(any())).thenReturn(new CompletableFuture<>());
        when(client.watchPodsAndDoCallback(any(), any())).thenReturn(new CompletableFuture<>());
        when(client.updateServiceTargetPort(any(), any(), Mockito.anyInt()))
                .thenReturn(CompletableFuture.completedFuture(null));
        Configuration config = new Configuration(workloads.config);
        config.setString("blob.server.port", config.getString("blob.server.port", "6124"));
        KubernetesResourceManagerDriver driver =
                new KubernetesResourceManagerDriver(
                        config,
                        client,
                        new KubernetesResourceManagerDriverConfiguration(
                                "orders", "http://localhost:8081"));
        driver.initialize(mock(), mock(), Runnable::run, Set::of);
        // The driver reads its template from a fixed path in the JobManager's container.
        FieldUtils.writeField(driver, "taskManagerPodTemplate", workloads.flinkTemplate(), true);
        driver.requestResource(workloads.spec());
        ArgumentCaptor<KubernetesPod> created = ArgumentCaptor.forClass(KubernetesPod.class);
        verify(client).createTaskManagerPod(created.capture());
        return created.getValue().getInternalResource();
    }

    /** Containers and variables go by name, so that the docs can name them. */
    private static JsonNode comparable(Pod pod) {
        pod.getMetadata().setUid(null);
        JsonNode tree = ModelJson.tree(pod);
        tree.at("/spec/containers").forEach(container -> keyByName(container, "env"));
        keyByName(tree.get("spec"), "containers");
        return tree;
    }

    private static void keyByName(JsonNode parent, String list) {
        ObjectNode byName = JsonNodeFactory.instance.objectNode();
        parent.path(list).forEach(item -> byName.set(item.get("name").asText(), item));
        ((ObjectNode) parent).set(list, byName);
    }

    private static void compare(
            String path, JsonNode stock, JsonNode ours, Set<String> differences) {
        if (stock.isObject() && ours.isObject()) {
            Set<String> fields = new TreeSet<>();
            stock.fieldNames().forEachRemaining(fields::add);
            ours.fieldNames().forEachRemaining(fields::add);
            fields.forEach(
                    field ->
                            compare(
                                    path + "." + field,
                                    stock.path(field),
                                    ours.path(field),
                                    differences));
        } else if (!stock.equals(ours)) {
            differences.add(
                    path.substring(1)
                            .replace("spec.containers.flink-main-container", "main")
                            .replace("containers.logs", "containers.<sidecar>"));
        }
    }

    private static List<String> documented() throws IOException {
        return Files.readAllLines(Path.of("../docs/pod.md")).stream()
                .dropWhile(line -> !line.startsWith("| Field |"))
                .takeWhile(line -> line.startsWith("|"))
                .skip(2)
                .map(row -> row.split("`")[1])
                .toList();
    }

    private static List<String> words(Pod pod) {
        return List.of(String.join(" ", Workloads.main(pod.getSpec()).getArgs()).split(" +(?=-D)"));
    }

    private static List<String> keysOfWordsOnlyIn(List<String> words, List<String> others) {
        return words.stream()
                .filter(word -> !others.contains(word))
                .map(word -> word.replaceAll("^-D ?|=.*", ""))
                .toList();
    }
}

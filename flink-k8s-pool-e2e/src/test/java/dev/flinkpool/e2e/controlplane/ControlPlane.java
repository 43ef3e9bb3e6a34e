package dev.flinkpool.e2e.controlplane;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Node;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.NodeBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Quantity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Taint;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.Config;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.Serialization;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.IOUtils;

/**
 * A real etcd, API server, controller manager and scheduler on loopback. Nodes are only API
 * objects, so it needs no root, and no container ever runs.
 */
public final class ControlPlane implements AutoCloseable {
    private static final Path LOGS = Path.of("target", "control-plane");
    private static final String ADMIN_KUBECONFIG = "admin.kubeconfig";

    private final Path programs;
    private final Path folder = Files.createTempDirectory("control-plane");
    private final String adminToken = UUID.randomUUID().toString();
    private final Deque<AutoCloseable> parts = new ArrayDeque<>();
    private final Daemons daemons;
    private final ApiServer server;
    private final KubernetesClient client;
    private final ApiProxy controllers;
    private final FakeKubelet kubelet;

    /**
     * Starts a control plane with no nodes.
     *
     * @param programs the folder that holds etcd and the Kubernetes programs
     * @param controllerFlags extra flags for the controller manager
     */
    public ControlPlane(Path programs, String... controllerFlags) throws Exception {
        this.programs = programs;
        parts.push(() -> FileUtils.deleteDirectory(folder.toFile()));
        try {
            daemons = own(new Daemons(programs, LOGS));
            server = startApiServer(startEtcd());
            client = own(adminClient());
            daemons.waitFor("the API server", () -> "ok".equals(client.raw("/readyz")));
            controllers = own(new ApiProxy(server, adminToken, folder));
            startControllers(controllerFlags);
            kubelet = own(new FakeKubelet(client, server, adminToken));
            daemons.waitFor(
                    "the controller manager",
                    () -> client.serviceAccounts().withName("default").get() != null);
        } catch (Exception e) {
            close();
            throw e;
        }
    }

    /** A client with every right, and no proxy in its way. */
    public KubernetesClient client() {
        return client;
    }

    public Path adminKubeconfig() {
        return folder.resolve(ADMIN_KUBECONFIG);
    }

    /** The command line that runs kubectl with every right. */
    public String[] kubectl(String... arguments) {
        return Stream.concat(
                        Stream.of(
                                programs.resolve("kubectl").toString(),
                                "--kubeconfig=" + adminKubeconfig(),
                                "--cache-dir=" + folder.resolve("kubectl-cache")),
                        Stream.of(arguments))
                .toArray(String[]::new);
    }

    /** For the heading of a table of figures. */
    public String describe() {
        return "Kubernetes %s on %d cores"
                .formatted(
                        Serialization.unmarshal(client.raw("/version"), Map.class)
                                .get("gitVersion"),
                        Runtime.getRuntime().availableProcessors());
    }

    /** The proxy that the controller manager talks through. */
    public ApiProxy controllers() {
        return controllers;
    }

    public FakeKubelet kubelet() {
        return kubelet;
    }

    /** A new proxy whose requests are made as the service account. The caller closes it. */
    public ApiProxy proxyAs(String namespace, String serviceAccount) throws IOException {
        String path =
                "/api/v1/namespaces/%s/serviceaccounts/%s/token"
                        .formatted(namespace, serviceAccount);
        String answer = client.raw(path, "POST", "{\"spec\": {\"expirationSeconds\": 86400}}");
        GenericKubernetesResource issued =
                Serialization.unmarshal(answer, GenericKubernetesResource.class);
        return new ApiProxy(server, issued.get("status", "token"), folder);
    }

    /** Adds a Ready node with 4 GiB per CPU. It also gets its host name label. */
    public Node addNode(String name, int cpus, Map<String, String> labels, Taint... taints) {
        Map<String, Quantity> room =
                Map.of(
                        "cpu", new Quantity(Integer.toString(cpus)),
                        "memory", new Quantity(4 * cpus + "Gi"),
                        "pods", new Quantity("1000"));
        Node node =
                new NodeBuilder()
                        .withNewMetadata()
                        .withName(name)
                        .addToLabels("kubernetes.io/hostname", name)
                        .addToLabels(labels)
                        .endMetadata()
                        .withNewSpec()
                        .withTaints(taints)
                        .endSpec()
                        .withNewStatus()
                        .withCapacity(room)
                        .withAllocatable(room)
                        .addNewCondition()
                        .withType("Ready")
                        .withStatus("True")
                        .endCondition()
                        .endStatus()
                        .build();
        return client.resource(node).create();
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(parts);
    }

    private <T extends AutoCloseable> T own(T part) {
        parts.push(part);
        return part;
    }

    private String startEtcd() throws IOException {
        String url = "http://127.0.0.1:" + Daemons.freePort();
        String peerUrl = "http://127.0.0.1:" + Daemons.freePort();
        daemons.start(
                "etcd",
                List.of(
                        "--data-dir=" + folder.resolve("etcd"),
                        "--unsafe-no-fsync",
                        "--listen-client-urls=" + url,
                        "--advertise-client-urls=" + url,
                        "--listen-peer-urls=" + peerUrl,
                        "--initial-advertise-peer-urls=" + peerUrl,
                        "--initial-cluster=default=" + peerUrl));
        // The write also puts revision 1 in the past, which Fault.expireWatch relies on.
        daemons.waitFor(
                "etcd",
                () -> daemons.succeeds("etcdctl", "--endpoints=" + url, "put", "up", "yes"));
        return url;
    }

    private ApiServer startApiServer(String etcd) throws IOException, GeneralSecurityException {
        KeyPair signing = KeyPairGenerator.getInstance("RSA").generateKeyPair();
        int port = Daemons.freePort();
        daemons.start(
                "kube-apiserver",
                List.of(
                        "--etcd-servers=" + etcd,
                        "--bind-address=127.0.0.1",
                        "--advertise-address=127.0.0.1",
                        "--secure-port=" + port,
                        "--cert-dir=" + folder,
                        "--endpoint-reconciler-type=none",
                        "--service-cluster-ip-range=10.96.0.0/16",
                        "--authorization-mode=RBAC",
                        "--token-auth-file="
                                + write("tokens.csv", adminToken + ",admin,admin,system:masters"),
                        "--service-account-issuer=control-plane",
                        "--service-account-key-file="
                                + pem("PUBLIC", signing.getPublic().getEncoded()),
                        "--service-account-signing-key-file="
                                + pem("PRIVATE", signing.getPrivate().getEncoded()),
                        // Strict clusters check the right to set blockOwnerDeletion.
                        "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
                        // No node controller runs that would lift a new node's taint.
                        "--disable-admission-plugins=TaintNodesByCondition",
                        // WatchList needs a newer etcd than conda-forge has.
                        "--feature-gates=WatchList=false"));
        // The key is written after the certificate.
        daemons.waitFor(
                "a serving certificate", () -> Files.exists(folder.resolve("apiserver.key")));
        return new ApiServer(port, folder.resolve("apiserver.crt"));
    }

    private KubernetesClient adminClient() {
        Config config = Config.fromKubeconfig(server.kubeconfig(adminToken));
        config.setNamespace("default");
        config.setRequestRetryBackoffLimit(0);
        // On a busy machine, deleting 600 pods in one call outlasts the default of 10 s.
        config.setRequestTimeout(30_000);
        config.setMaxConcurrentRequests(256);
        config.setMaxConcurrentRequestsPerHost(256);
        return new KubernetesClientBuilder().withConfig(config).build();
    }

    private void startControllers(String... extraFlags) throws IOException {
        List<String> flags =
                new ArrayList<>(
                        List.of(
                                "--kubeconfig=" + controllers.kubeconfig(),
                                "--leader-elect=false",
                                "--secure-port=0"));
        flags.addAll(List.of(extraFlags));
        if (flags.stream().noneMatch(flag -> flag.startsWith("--controllers="))) {
            flags.add(
                    "--controllers=deployment,replicaset,statefulset,garbagecollector,"
                            + "resourcequota,serviceaccount,disruption,endpointslice,"
                            + "persistentvolume-binder,pvc-protection");
        }
        daemons.start("kube-controller-manager", flags);
        daemons.start(
                "kube-scheduler",
                List.of(
                        "--kubeconfig=" + write(ADMIN_KUBECONFIG, server.kubeconfig(adminToken)),
                        "--leader-elect=false",
                        "--secure-port=0"));
    }

    private Path pem(String kind, byte[] key) throws IOException {
        String body = Base64.getMimeEncoder().encodeToString(key);
        return write(
                kind + ".pem",
                "-----BEGIN %1$s KEY-----\n%2$s\n-----END %1$s KEY-----\n".formatted(kind, body));
    }

    private Path write(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text);
    }
}

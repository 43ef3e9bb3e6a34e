package dev.flinkpool.e2e.sandbox;

import static dev.flinkpool.e2e.Patience.await;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.Disk;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.ObjectMapper;

/**
 * A mutating webhook that gives each new pod of one namespace a disk {@code emptyDir}. It runs in a
 * JVM of its own, on the API server's loopback, for as long as its port file exists.
 */
final class VolumeWebhook implements AutoCloseable {
    static final String VOLUME = "from-webhook";

    private static final String PASSWORD = "sandbox";
    private static final String PATCH =
            """
            [{"op": "add", "path": "/spec/volumes/-", "value": {"name": "%s", "emptyDir": {}}}]"""
                    .formatted(VOLUME);
    private static final String ANSWER =
            """
            {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
             "response": {"uid": "%s", "allowed": true, "patchType": "JSONPatch", "patch": "%s"}}""";
    private static final String REGISTRATION =
            """
            apiVersion: admissionregistration.k8s.io/v1
            kind: MutatingWebhookConfiguration
            metadata: {name: volume}
            webhooks:
              - name: volume.sandbox.local
                admissionReviewVersions: [v1]
                sideEffects: None
                clientConfig: {url: "https://127.0.0.1:%s", caBundle: "%s"}
                namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "%s"}}
                rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
            """;

    private final Sandbox sandbox;
    private final Path portFile;

    VolumeWebhook(Sandbox sandbox, String namespace) {
        this.sandbox = sandbox;
        this.portFile = sandbox.data().resolve("webhook-port");
        Path certificate = sandbox.folder().resolve("tls.crt");
        String keys = sandbox.folder().resolve("tls.p12").toString();
        Command.run(
                "openssl",
                "pkcs12",
                "-export",
                "-in",
                certificate.toString(),
                "-inkey",
                sandbox.folder() + "/tls.key",
                "-passout",
                "pass:" + PASSWORD,
                "-out",
                keys);
        sandbox.startInside(
                List.of(
                        System.getProperty("java.home") + "/bin/java",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        VolumeWebhook.class.getName(),
                        keys,
                        portFile.toString()));
        String port =
                await("the webhook").until(() -> Disk.read(portFile), text -> !text.isEmpty());
        sandbox.apply(
                namespace, REGISTRATION.formatted(port, base64(Disk.read(certificate)), namespace));
    }

    @Override
    public void close() {
        sandbox.kubectl("delete", "mutatingwebhookconfiguration", "volume");
        Disk.delete(portFile);
    }

    public static void main(String[] args) throws Exception {
        char[] password = PASSWORD.toCharArray();
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(KeyStore.getInstance(Path.of(args[0]).toFile(), password), password);
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(keys.getKeyManagers(), null, null);
        HttpsServer server = HttpsServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.setHttpsConfigurator(new HttpsConfigurator(tls));
        server.createContext("/", VolumeWebhook::review);
        server.start();
        Path portFile = Disk.write(Path.of(args[1]), String.valueOf(server.getAddress().getPort()));
        while (Files.exists(portFile)) {
            Thread.sleep(500);
        }
        server.stop(0);
    }

    private static void review(HttpExchange exchange) throws IOException {
        try (exchange) {
            String uid =
                    new ObjectMapper()
                            .readTree(exchange.getRequestBody())
                            .at("/request/uid")
                            .asText();
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(ANSWER.formatted(uid, base64(PATCH)).getBytes(UTF_8));
        }
    }

    private static String base64(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    }
}

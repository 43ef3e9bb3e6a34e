package dev.flinkpool.e2e.controlplane;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.Serialization;

/** The TLS endpoint of the API server, trusted by the certificate that it made for itself. */
final class ApiServer {
    private final int port;
    private final Path certificate;
    private final SSLContext tls;
    private final HttpClient http;

    ApiServer(int port, Path certificate) throws IOException, GeneralSecurityException {
        this.port = port;
        this.certificate = certificate;
        KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
        trusted.load(null, null);
        try (InputStream pem = Files.newInputStream(certificate)) {
            for (var entry : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
                trusted.setCertificateEntry("entry-" + trusted.size(), entry);
            }
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(trusted);
        tls = SSLContext.getInstance("TLS");
        tls.init(null, trust.getTrustManagers(), null);
        http = HttpClient.newBuilder().sslContext(tls).version(HttpClient.Version.HTTP_1_1).build();
    }

    /** A kubeconfig that reaches the server directly. */
    String kubeconfig(String token) {
        return kubeconfig(
                Map.of("server", url(), "certificate-authority", certificate.toString()),
                Map.of("token", token));
    }

    static String kubeconfig(Map<String, String> cluster, Map<String, String> user) {
        Map<String, String> context = Map.of("cluster", "test", "user", "test");
        return Serialization.asJson(
                Map.of(
                        "apiVersion",
                        "v1",
                        "kind",
                        "Config",
                        "current-context",
                        "test",
                        "clusters",
                        List.of(Map.of("name", "test", "cluster", cluster)),
                        "users",
                        List.of(Map.of("name", "test", "user", user)),
                        "contexts",
                        List.of(Map.of("name", "test", "context", context))));
    }

    HttpResponse<byte[]> send(ApiRequest request, String token)
            throws IOException, InterruptedException {
        HttpRequest.Builder builder =
                HttpRequest.newBuilder(URI.create(url() + request.target()))
                        .method(
                                request.method(),
                                HttpRequest.BodyPublishers.ofByteArray(request.body()))
                        .header("Authorization", "Bearer " + token);
        for (String name : List.of("accept", "content-type", "user-agent")) {
            request.header(name).ifPresent(value -> builder.header(name, value));
        }
        return http.send(builder.build(), HttpResponse.BodyHandlers.ofByteArray());
    }

    Socket connect() throws IOException {
        return tls.getSocketFactory().createSocket(InetAddress.getLoopbackAddress(), port);
    }

    private String url() {
        return "https://127.0.0.1:" + port;
    }
}

package dev.flinkpool.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** An API server on loopback that can only get and list: by namespace and labels, and in pages. */
final class ListServer implements BeforeEachCallback, AfterEachCallback {
    private static final String KUBECONFIG =
            """
            current-context: test
            contexts: [{name: test, context: {cluster: test, user: test}}]
            clusters: [{name: test, cluster: {server: 'http://127.0.0.1:%d'}}]
            users: [{name: test, user: {token: test}}]
            """;

    /** Each as its method, path and query. */
    final List<String> requests = new CopyOnWriteArrayList<>();

    private final List<HasMetadata> objects = new CopyOnWriteArrayList<>();
    private final Map<String, Integer> refusals = new ConcurrentHashMap<>();
    private HttpServer server;
    private Path kubeconfig;

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", this::answer);
        server.start();
        kubeconfig = Files.createTempFile("kubeconfig", ".yaml");
        Files.writeString(kubeconfig, KUBECONFIG.formatted(server.getAddress().getPort()));
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        server.stop(0);
        Files.delete(kubeconfig);
    }

    void add(HasMetadata... more) {
        objects.addAll(List.of(more));
    }

    /** Answers the paths that match the pattern with this status. */
    void refuse(String pathPattern, int status) {
        refusals.put(pathPattern, status);
    }

    /** Runs the command against this server. */
    Run run(String line) {
        return Run.of(words(line));
    }

    String[] words(String line) {
        return Stream.concat(Stream.of(line.split(" ")), Stream.of("--kubeconfig=" + kubeconfig))
                .toArray(String[]::new);
    }

    private void answer(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        String query = String.valueOf(exchange.getRequestURI().getQuery());
        requests.add(exchange.getRequestMethod() + " " + path + "?" + query);
        int status =
                refusals.keySet().stream()
                        .filter(path::matches)
                        .map(refusals::get)
                        .findAny()
                        .orElse(200);
        Object body =
                status == 200
                        ? page(path, pairs(query, "&"))
                        : Map.of("kind", "Status", "code", status, "message", "refused");
        byte[] json = Yaml.SERIALIZATION.asJson(body).getBytes(UTF_8);
        exchange.sendResponseHeaders(status, json.length);
        try (exchange) {
            exchange.getResponseBody().write(json);
        }
    }

    private Object page(String path, Map<String, String> query) {
        for (HasMetadata object : objects) {
            if (path.endsWith("/" + object.getPlural() + "/" + object.getMetadata().getName())) {
                return object;
            }
        }
        Map<String, String> labels = pairs(query.getOrDefault("labelSelector", ""), ",");
        List<HasMetadata> all =
                objects.stream()
                        .filter(object -> isAt(path, object))
                        .filter(
                                object ->
                                        object.getMetadata()
                                                .getLabels()
                                                .entrySet()
                                                .containsAll(labels.entrySet()))
                        .toList();
        int from = Integer.parseInt(query.getOrDefault("continue", "0"));
        int to =
                Math.min(
                        all.size(),
                        from + Integer.parseInt(query.getOrDefault("limit", "1000000")));
        return Map.of(
                "metadata", Map.of("continue", to < all.size() ? String.valueOf(to) : ""),
                "items", all.subList(from, to));
    }

    private static boolean isAt(String path, HasMetadata object) {
        return path.endsWith("/v1/" + object.getPlural())
                || path.endsWith(
                        "/namespaces/"
                                + object.getMetadata().getNamespace()
                                + "/"
                                + object.getPlural());
    }

    private static Map<String, String> pairs(String text, String separator) {
        Map<String, String> pairs = new HashMap<>();
        Stream.of(text.split(separator))
                .map(pair -> pair.split("=", 2))
                .filter(pair -> pair.length == 2)
                .forEach(pair -> pairs.put(pair[0], pair[1]));
        return pairs;
    }
}

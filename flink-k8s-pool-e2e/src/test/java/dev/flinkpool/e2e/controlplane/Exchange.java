package dev.flinkpool.e2e.controlplane;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.Serialization;

/** One request passing through the proxy, and the ways to answer it. */
public final class Exchange {
    private final ApiRequest request;
    private final Socket client;
    private final ApiServer server;
    private final String token;
    private final Supplier<Duration> eventDelay;

    Exchange(
            ApiRequest request,
            Socket client,
            ApiServer server,
            String token,
            Supplier<Duration> eventDelay) {
        this.request = request;
        this.client = client;
        this.server = server;
        this.token = token;
        this.eventDelay = eventDelay;
    }

    ApiRequest request() {
        return request;
    }

    /** What a healthy network does. */
    void pass() throws IOException, InterruptedException {
        if (request.isWatch()) {
            watch(request);
            return;
        }
        HttpResponse<byte[]> response = deliver();
        reply(
                response.statusCode(),
                response.headers().firstValue("content-type").orElse("application/json"),
                response.body());
    }

    /** Sends the request to the server, and nothing to the client. */
    HttpResponse<byte[]> deliver() throws IOException, InterruptedException {
        return server.send(request, token);
    }

    /** Answers with a failure, and sends nothing to the server. */
    void refuse(int code) throws IOException {
        Map<String, Object> status =
                Map.of(
                        "apiVersion", "v1",
                        "kind", "Status",
                        "status", "Failure",
                        "code", code,
                        "message", "injected failure " + code);
        reply(code, "application/json", Serialization.asJson(status).getBytes(UTF_8));
    }

    void hangUp() throws IOException {
        client.close();
    }

    /** Relays bytes, so that it serves both WebSocket and chunked watches. */
    void watch(ApiRequest watch) throws IOException, InterruptedException {
        Map<String, String> headers = new HashMap<>(watch.headers());
        headers.put("authorization", "Bearer " + token);
        // The end of the upstream connection is how the relay learns that the watch is over.
        headers.putIfAbsent("connection", "close");
        StringBuilder head = new StringBuilder("GET " + watch.target() + " HTTP/1.1\r\n");
        headers.forEach((name, value) -> head.append(name + ": " + value + "\r\n"));
        try (client;
                Socket upstream = server.connect()) {
            upstream.getOutputStream().write((head + "\r\n").getBytes(ISO_8859_1));
            InputStream events = new BufferedInputStream(upstream.getInputStream());
            String answer = ApiRequest.readHead(events);
            if (!answer.startsWith("HTTP/1.1 101")) {
                // Reused after a refused upgrade, the connection would bypass the proxy's token.
                answer = answer.replaceFirst("\r\n", "\r\nConnection: close\r\n");
            }
            client.getOutputStream().write(answer.getBytes(ISO_8859_1));
            new WatchRelay(client, upstream, eventDelay).run(events);
        }
    }

    private void reply(int code, String contentType, byte[] body) throws IOException {
        String head = "HTTP/1.1 %d \r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n";
        OutputStream out = client.getOutputStream();
        out.write(head.formatted(code, contentType, body.length).getBytes(ISO_8859_1));
        out.write(body);
    }
}

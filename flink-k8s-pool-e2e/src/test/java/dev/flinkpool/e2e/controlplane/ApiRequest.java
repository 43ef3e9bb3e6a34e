package dev.flinkpool.e2e.controlplane;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One HTTP request to the API server. Header names are in lower case. */
public record ApiRequest(String method, String target, Map<String, String> headers, byte[] body) {
    private static final Pattern RESOURCE =
            Pattern.compile(
                    "/(?:api|apis/[^/]+)/[^/]+/(?:namespaces/[^/]+/)?(?<resource>[^/?]+)(?<name>/[^/?]+)?");
    private static final Pattern WATCH = Pattern.compile("[?&]watch=(true|1)");

    static ApiRequest read(InputStream in) throws IOException {
        String[] lines = readHead(in).split("\r\n");
        Map<String, String> headers = new HashMap<>();
        for (int i = 1; i < lines.length; i++) {
            String[] header = lines[i].split(":", 2);
            headers.merge(
                    header[0].toLowerCase(Locale.ROOT), header[1].trim(), (a, b) -> a + "," + b);
        }
        if (headers.containsKey("transfer-encoding")) {
            throw new IllegalStateException("The proxy needs a Content-Length: " + lines[0]);
        }
        byte[] body = in.readNBytes(Integer.parseInt(headers.getOrDefault("content-length", "0")));
        String[] start = lines[0].split(" ");
        return new ApiRequest(start[0], start[1], headers, body);
    }

    /** Reads a request's or response's head, up to and including the empty line. */
    static String readHead(InputStream in) throws IOException {
        StringBuilder head = new StringBuilder();
        while (head.indexOf("\r\n\r\n", head.length() - 4) < 0) {
            int next = in.read();
            if (next < 0) {
                throw new EOFException();
            }
            head.append((char) next);
        }
        return head.toString();
    }

    Optional<String> header(String name) {
        return Optional.ofNullable(headers.get(name));
    }

    ApiRequest withTarget(String newTarget) {
        return new ApiRequest(method, newTarget, headers, body);
    }

    /** The plural resource name, such as {@code pods}; empty for paths like {@code /version}. */
    public String resource() {
        Matcher path = RESOURCE.matcher(target);
        return path.lookingAt() ? path.group("resource") : "";
    }

    public boolean isWatch() {
        return WATCH.matcher(target).find();
    }

    public boolean isPodWatch() {
        return isWatch() && resource().equals("pods");
    }

    /** Whether it can change an object. Access reviews are posted, but store nothing. */
    public boolean isWrite() {
        return !method.equals("GET") && !resource().endsWith("reviews");
    }

    @Override
    public String toString() {
        return method + " " + target;
    }
}

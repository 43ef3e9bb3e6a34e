package dev.flinkpool.e2e.controlplane;

import static dev.flinkpool.e2e.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A plain HTTP proxy on loopback that reaches the API server under one identity. It records every
 * request, and changes nothing until it is told to.
 */
public final class ApiProxy implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ApiProxy.class);

    private final ApiServer server;
    private final String token;
    private final ServerSocket listener;
    private final Path kubeconfig;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Socket> clients = ConcurrentHashMap.newKeySet();
    private final Set<Socket> watchers = ConcurrentHashMap.newKeySet();
    private final List<Injection> injections = new CopyOnWriteArrayList<>();
    private final Queue<ApiRequest> requests = new ConcurrentLinkedQueue<>();
    private final AtomicInteger delayers = new AtomicInteger();

    ApiProxy(ApiServer server, String token, Path folder) throws IOException {
        this.server = server;
        this.token = token;
        listener = new ServerSocket(0, 512, InetAddress.getLoopbackAddress());
        Map<String, String> cluster =
                Map.of("server", "http://127.0.0.1:" + listener.getLocalPort());
        // Without a token of its own, fabric8 would go looking for the machine's.
        Map<String, String> user = Map.of("token", "replaced-by-the-proxy");
        kubeconfig = Files.createTempFile(folder, "proxy", ".kubeconfig");
        Files.writeString(kubeconfig, ApiServer.kubeconfig(cluster, user));
        threads.execute(this::accept);
    }

    /** A kubeconfig file that leads through this proxy. */
    public Path kubeconfig() {
        return kubeconfig;
    }

    /** Until every result is closed, each event of a pod watch is 0.5 to 2 s late, and in order. */
    public Lateness delayPodWatches() {
        delayers.incrementAndGet();
        return delayers::decrementAndGet;
    }

    /** Applies the fault to matching requests until the result is closed. The oldest match wins. */
    public Injection inject(Predicate<ApiRequest> match, Fault fault) {
        Injection injection = new Injection(match, fault);
        injections.add(injection);
        return injection;
    }

    /** Breaks the open watches. Events that were still being delayed are lost. */
    public void cutWatches() {
        watchers.forEach(ApiProxy::hangUp);
    }

    /** The matching requests so far, in order of arrival, including those that met a fault. */
    public List<ApiRequest> requests(Predicate<ApiRequest> match) {
        return requests.stream().filter(match).toList();
    }

    /** Waits until no matching request has come for this long. */
    public void awaitSilence(Predicate<ApiRequest> match, Duration period) {
        AtomicInteger seen = new AtomicInteger();
        throughout(period)
                .untilAsserted(
                        () -> {
                            List<ApiRequest> all = requests(match);
                            assertThat(all.subList(seen.getAndSet(all.size()), all.size()))
                                    .isEmpty();
                        });
    }

    @Override
    public void close() {
        hangUp(listener);
        clients.forEach(ApiProxy::hangUp);
        threads.shutdownNow();
    }

    private void accept() {
        try {
            while (true) {
                Socket client = listener.accept();
                clients.add(client);
                threads.execute(() -> serve(client));
            }
        } catch (IOException | RejectedExecutionException e) {
            LOG.debug("The proxy has closed", e);
        }
    }

    private void serve(Socket client) {
        try (client) {
            client.setTcpNoDelay(true);
            InputStream in = new BufferedInputStream(client.getInputStream());
            while (!client.isClosed()) {
                handle(ApiRequest.read(in), client);
            }
        } catch (IOException e) {
            LOG.debug("A connection has ended", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            clients.remove(client);
            watchers.remove(client);
        }
    }

    private void handle(ApiRequest request, Socket client)
            throws IOException, InterruptedException {
        requests.add(request);
        if (request.isWatch()) {
            watchers.add(client);
        }
        Supplier<Duration> delay = request.isPodWatch() ? this::podEventDelay : () -> Duration.ZERO;
        Exchange exchange = new Exchange(request, client, server, token, delay);
        for (Injection injection : injections) {
            if (injection.match.test(request)) {
                injection.apply(exchange);
                return;
            }
        }
        exchange.pass();
    }

    private Duration podEventDelay() {
        return Duration.ofMillis(
                delayers.get() > 0 ? ThreadLocalRandom.current().nextInt(500, 2001) : 0);
    }

    private static void hangUp(Closeable socket) {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A delay in force. */
    public interface Lateness extends AutoCloseable {
        @Override
        void close();
    }

    /** A fault in force. */
    public final class Injection implements AutoCloseable {
        private final Predicate<ApiRequest> match;
        private final Fault fault;
        private final AtomicInteger hits = new AtomicInteger();
        private final AtomicInteger inFlight = new AtomicInteger();

        private Injection(Predicate<ApiRequest> match, Fault fault) {
            this.match = match;
            this.fault = fault;
        }

        private void apply(Exchange exchange) throws IOException, InterruptedException {
            inFlight.incrementAndGet();
            hits.incrementAndGet();
            try {
                fault.apply(exchange);
            } finally {
                inFlight.decrementAndGet();
            }
        }

        /** How many requests have met this fault. */
        public int hits() {
            return hits.get();
        }

        /** How many of them it is still holding. */
        public int inFlight() {
            return inFlight.get();
        }

        @Override
        public void close() {
            injections.remove(this);
        }
    }
}

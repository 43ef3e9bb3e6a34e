package dev.flinkpool.kube;

import dev.flinkpool.engine.Observer;
import dev.flinkpool.engine.Reply;
import dev.flinkpool.plan.Backoff;
import dev.flinkpool.plan.Notice;
import java.lang.reflect.Method;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClientFactory;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.DeleteOptions;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.KubernetesResourceList;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PreconditionsBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.NamespacedKubernetesClient;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.RequestConfig;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.FilterWatchListDeletable;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchContext;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.dsl.base.PatchType;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The connection to the API server, and the threads on which its calls block. */
public final class KubeApi implements AutoCloseable {
    /** The pause before a task of this package tries a failed call again. */
    static final Backoff RETRY = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(10));

    private static final Logger LOG = LoggerFactory.getLogger(KubeApi.class);
    private static final int THREADS = 8;
    private static final int UNPROCESSABLE = 422;
    private static final int TOO_MANY_REQUESTS = 429;

    private final NamespacedKubernetesClient client;
    private final Executor engineThread;
    private final ScheduledExecutorService threads =
            Executors.newScheduledThreadPool(
                    THREADS, new ExecutorThreadFactory("flink-k8s-pool-api"));
    private final List<ListWatch<?>> watches = new CopyOnWriteArrayList<>();
    private final Observer observer;
    private boolean ownRetriesStopped;

    /**
     * @param engineThread runs a task on the engine's thread, and then a pass
     */
    public KubeApi(Configuration flinkConfig, Executor engineThread, Observer observer) {
        this.client =
                FlinkKubeClientFactory.getInstance().createFabric8ioKubernetesClient(flinkConfig);
        this.engineThread = engineThread;
        this.observer = observer;
    }

    public NamespacedKubernetesClient client() {
        return client;
    }

    /** Runs the task on the engine's thread, and then a pass. Any thread may call this. */
    public void onEngineThread(Runnable task) {
        engineThread.execute(task);
    }

    /** Any thread may call this. */
    public void announce(Notice notice) {
        onEngineThread(() -> observer.notice(notice));
    }

    /** Makes a blocking call elsewhere. The future completes normally, on the engine's thread. */
    public <T> CompletableFuture<Reply<T>> call(Callable<T> blocking) {
        CompletableFuture<Reply<T>> future = new CompletableFuture<>();
        threads.execute(
                () -> {
                    Reply<T> reply = attempt(blocking);
                    onEngineThread(() -> future.complete(reply));
                });
        return future;
    }

    /**
     * Makes a blocking call now and at every interval. A failure is only logged.
     *
     * @param purpose completes "Could not ..."
     */
    public void repeat(String purpose, Duration interval, Runnable blocking) {
        Object unused =
                threads.scheduleWithFixedDelay(
                        () -> attemptOrLog(purpose, blocking),
                        0,
                        interval.toMillis(),
                        TimeUnit.MILLISECONDS);
    }

    /** Makes one more of the calls that are repeated, at once. */
    void once(String purpose, Runnable blocking) {
        threads.execute(() -> attemptOrLog(purpose, blocking));
    }

    private static void attemptOrLog(String purpose, Runnable blocking) {
        Reply<Boolean> reply = attempt(Executors.callable(blocking, true));
        if (reply.value().isEmpty()) {
            LOG.warn("Could not {}; will try again. {}", purpose, reply.detail());
        }
    }

    /**
     * Lists the objects on this thread. It follows them from {@link #stopOwnRetries} on, until this
     * connection is closed.
     *
     * @param what names the objects in messages
     */
    public <T extends HasMetadata> void follow(
            String what,
            ListWatch.Polling polling,
            FilterWatchListDeletable<T, ? extends KubernetesResourceList<T>, ?> source,
            ListWatch.Listener<T> listener) {
        ListWatch<T> watch = new ListWatch<>(what, polling, source, listener, this::announce);
        watch.list();
        synchronized (watches) {
            watches.add(watch);
            if (ownRetriesStopped) {
                watch.start();
            }
        }
    }

    /** Sends a JSON Patch for the object with this name, and returns the result. It blocks. */
    public <T extends HasMetadata> T patch(T named, String jsonPatch) {
        return client.resource(named).patch(PatchContext.of(PatchType.JSON), jsonPatch);
    }

    /**
     * Deletes exactly this version of an object. It blocks. fabric8 cannot send a UID precondition.
     *
     * @param collection such as "api/v1/namespaces/flink/pods"
     */
    void delete(String collection, String name, String uid, long version, DeleteOptions options) {
        options.setPreconditions(
                new PreconditionsBuilder()
                        .withUid(uid)
                        .withResourceVersion(Long.toString(version))
                        .build());
        client.raw("/" + collection + "/" + name, "DELETE", options);
    }

    /**
     * From now on the engine and the watches decide when to try again. fabric8 would repeat a call
     * for 20 s, hide a failing watch, and multiply the load on a struggling server.
     */
    public void stopOwnRetries() {
        for (String setter : List.of("setRequestRetryBackoffLimit", "setWatchReconnectLimit")) {
            // The parameter is an int in some Flink versions and an Integer in others.
            Method method =
                    Arrays.stream(RequestConfig.class.getMethods())
                            .filter(candidate -> candidate.getName().equals(setter))
                            .findFirst()
                            .orElseThrow(
                                    () -> new NoSuchMethodError("fabric8 RequestConfig." + setter));
            try {
                method.invoke(client.getConfiguration().getRequestConfig(), 0);
            } catch (ReflectiveOperationException e) {
                throw new LinkageError("Cannot call " + method, e);
            }
        }
        synchronized (watches) {
            ownRetriesStopped = true;
            watches.forEach(ListWatch::start);
        }
    }

    @Override
    public void close() {
        watches.forEach(ListWatch::close);
        threads.shutdownNow();
        client.close();
    }

    /** Ends a call as {@link Reply.Kind#STALE}. */
    static KubernetesClientException stale(String why) {
        return new KubernetesClientException(why, HttpURLConnection.HTTP_CONFLICT, null);
    }

    /** The server's own words, if there are any. */
    public static String describe(Throwable failure) {
        if (failure instanceof KubernetesClientException) {
            var status = ((KubernetesClientException) failure).getStatus();
            if (status != null && status.getMessage() != null) {
                return status.getMessage();
            }
        }
        return failure.getCause() == null ? failure.toString() : describe(failure.getCause());
    }

    private static <T> Reply<T> attempt(Callable<T> blocking) {
        try {
            return Reply.done(blocking.call());
        } catch (KubernetesClientException e) {
            return Reply.failed(kindOf(e), describe(e));
        } catch (Throwable e) {
            // An executor would swallow it, and end a repeating task for good.
            LOG.warn("A call to Kubernetes failed unexpectedly.", e);
            return Reply.failed(Reply.Kind.UNKNOWN, e.toString());
        }
    }

    static Reply.Kind kindOf(KubernetesClientException failure) {
        int code = failure.getCode();
        if (code == HttpURLConnection.HTTP_NOT_FOUND
                || code == HttpURLConnection.HTTP_CONFLICT
                || (code == UNPROCESSABLE && !namesCauses(failure))) {
            return Reply.Kind.STALE;
        }
        boolean refused =
                code >= HttpURLConnection.HTTP_BAD_REQUEST
                        && code < HttpURLConnection.HTTP_INTERNAL_ERROR
                        && code != TOO_MANY_REQUESTS
                        && code != HttpURLConnection.HTTP_CLIENT_TIMEOUT;
        return refused ? Reply.Kind.REFUSED : Reply.Kind.UNKNOWN;
    }

    /** An invalid object comes back with causes. A patch whose test failed comes back with none. */
    private static boolean namesCauses(KubernetesClientException failure) {
        var status = failure.getStatus();
        return status != null
                && status.getDetails() != null
                && Metadata.each(status.getDetails().getCauses()).findAny().isPresent();
    }
}

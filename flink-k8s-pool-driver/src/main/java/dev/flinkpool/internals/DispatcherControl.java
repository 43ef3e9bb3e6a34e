package dev.flinkpool.internals;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.flink.runtime.clusterframework.ApplicationStatus;
import org.apache.flink.runtime.dispatcher.Dispatcher;
import org.apache.flink.runtime.dispatcher.DispatcherCachedOperationsHandler;
import org.apache.flink.runtime.rest.handler.async.CompletedOperationCache;
import org.apache.flink.runtime.rpc.RpcService;
import org.apache.flink.util.function.FunctionUtils;

/**
 * The end of an application, and the results that clients have yet to fetch. Flink shuts down only
 * once they have, and waits minutes for that. Any thread may call it.
 */
public final class DispatcherControl {
    private final RpcEndpoints endpoints;
    private final HiddenField<Object> operations =
            new HiddenField<>(
                    Dispatcher.class,
                    "dispatcherCachedOperationsHandler",
                    DispatcherCachedOperationsHandler.class);
    private final List<HiddenField<CompletedOperationCache<?, ?>>> caches =
            List.of(cacheField("savepointTriggerCache"), cacheField("checkpointTriggerCache"));
    private final HiddenField<Map<?, ?>> running =
            new HiddenField<>(
                    CompletedOperationCache.class, "registeredOperationTriggers", Map.class);
    private final Method allFetched =
            CompletedOperationCache.class.getDeclaredMethod("asyncWaitForResultsToBeAccessed");

    /**
     * @throws ReflectiveOperationException for the first member that this Flink lacks
     */
    public DispatcherControl(RpcService rpc) throws ReflectiveOperationException {
        endpoints = new RpcEndpoints(rpc);
        allFetched.setAccessible(true);
    }

    public boolean isShuttingDown() {
        return dispatchers().anyMatch(dispatcher -> dispatcher.getShutDownFuture().isDone());
    }

    /** Whether a savepoint or a checkpoint that a client has asked for is under way. */
    public boolean hasOperationUnderWay() {
        return caches().anyMatch(cache -> !running.get(cache).isEmpty());
    }

    public boolean hasUnfetchedResult() {
        return caches().map(FunctionUtils.uncheckedFunction(allFetched::invoke))
                .anyMatch(fetched -> !((Future<?>) fetched).isDone());
    }

    /** Flink then shuts down without waiting for clients, and takes no more such requests. */
    public void stopWaitingForClients() {
        caches().forEach(cache -> cache.closeAsync().complete(null));
    }

    /** As at the end of {@code main}: Flink deletes the cluster and its HA data, and exits. */
    public void endTheApplication() {
        stopWaitingForClients();
        dispatchers()
                .forEach(
                        dispatcher ->
                                dispatcher.getShutDownFuture().complete(ApplicationStatus.UNKNOWN));
    }

    private Stream<CompletedOperationCache<?, ?>> caches() {
        return dispatchers()
                .map(operations::get)
                .flatMap(handler -> caches.stream().map(field -> field.get(handler)));
    }

    private Stream<Dispatcher> dispatchers() {
        // One is listed from the start of its constructor.
        return endpoints.ofType(Dispatcher.class).stream()
                .filter(dispatcher -> operations.find(dispatcher) != null);
    }

    private static HiddenField<CompletedOperationCache<?, ?>> cacheField(String name)
            throws NoSuchFieldException {
        return new HiddenField<>(
                DispatcherCachedOperationsHandler.class, name, CompletedOperationCache.class);
    }
}

package dev.flinkpool.internals;

import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.Map;
import org.apache.flink.runtime.rpc.RpcEndpoint;
import org.apache.flink.runtime.rpc.RpcService;

/** The endpoints that this process's RPC service runs. */
final class RpcEndpoints {
    private final RpcService rpc;
    private final HiddenField<Object> lock;
    private final HiddenField<Map<?, RpcEndpoint>> endpoints;

    RpcEndpoints(RpcService rpc) throws NoSuchFieldException {
        this.rpc = rpc;
        lock = new HiddenField<>(rpc.getClass(), "lock", Object.class);
        endpoints = new HiddenField<>(rpc.getClass(), "actors", Map.class);
    }

    <T> List<T> ofType(Class<T> type) {
        synchronized (lock.get(rpc)) {
            return endpoints.get(rpc).values().stream()
                    .filter(type::isInstance)
                    .map(type::cast)
                    .collect(toList());
        }
    }
}

package dev.flinkpool.leader;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.flink.kubernetes.pool.LeaderGateway;
import org.apache.flink.kubernetes.pool.LeaderTransfer;
import org.apache.flink.kubernetes.pool.LoadedClasses;
import org.apache.flink.runtime.rpc.RpcEndpoint;
import org.apache.flink.runtime.rpc.RpcService;
import org.apache.flink.util.concurrent.FutureUtils;

/** Answers the JobManagers that wait for the lease. Public, for Flink's RPC dispatch. */
public final class LeaderEndpoint extends RpcEndpoint implements LeaderGateway {
    private static final long ANSWER_MILLIS = 1000;
    private static final Duration SILENCE = Duration.ofMillis(ANSWER_MILLIS + 500);

    private final Executor blockable;
    private final List<CompletableFuture<List<LeaderTransfer>>> open = new ArrayList<>();
    private final Calls calls = new Calls();
    private final Calls warmCalls = new Calls();
    private List<LeaderTransfer> transfer = List.of();

    LeaderEndpoint(RpcService rpc, Executor blockable) {
        super(rpc, ENDPOINT);
        this.blockable = blockable;
    }

    @Override
    public CompletableFuture<String[]> loadedClasses() {
        return FutureUtils.supplyAsync(LoadedClasses::ofThisJvm, blockable);
    }

    @Override
    public CompletableFuture<List<LeaderTransfer>> standBy(String podAddress, boolean warm) {
        Instant now = Instant.now();
        calls.hear(podAddress, now);
        if (warm) {
            warmCalls.hear(podAddress, now);
        }
        CompletableFuture<List<LeaderTransfer>> answer = new CompletableFuture<>();
        open.removeIf(CompletableFuture::isDone);
        open.add(answer);
        answerIfResigned();
        return answer.completeOnTimeout(List.of(), ANSWER_MILLIS, TimeUnit.MILLISECONDS);
    }

    Optional<Instant> standbySince(Predicate<String> podAddresses) {
        return calls.since(podAddresses);
    }

    Optional<Instant> readySince(Predicate<String> podAddresses) {
        return warmCalls.since(podAddresses);
    }

    void transfer(LeaderTransfer last) {
        runAsync(
                () -> {
                    transfer = List.of(last);
                    answerIfResigned();
                });
    }

    private void answerIfResigned() {
        if (!transfer.isEmpty()) {
            open.forEach(answer -> answer.complete(transfer));
        }
    }

    /** Each caller's run of calls, which a silence ends. */
    private static final class Calls {
        private final Map<String, Instant> first = new HashMap<>();
        private final Map<String, Instant> last = new HashMap<>();

        synchronized void hear(String caller, Instant now) {
            forgetTheSilent();
            first.putIfAbsent(caller, now);
            last.put(caller, now);
        }

        synchronized Optional<Instant> since(Predicate<String> callers) {
            forgetTheSilent();
            return first.entrySet().stream()
                    .filter(run -> callers.test(run.getKey()))
                    .map(Map.Entry::getValue)
                    .min(Instant::compareTo);
        }

        private void forgetTheSilent() {
            last.values().removeIf(call -> call.isBefore(Instant.now().minus(SILENCE)));
            first.keySet().retainAll(last.keySet());
        }
    }
}

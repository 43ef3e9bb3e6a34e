package dev.flinkpool.flink;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.flink.runtime.registration.RegistrationResponse;
import org.apache.flink.util.concurrent.FutureUtils;

/**
 * Leaves a TaskManager's call to register unanswered until Flink may have it. A rejection would end
 * the process, and a failure would make it pause. When its call times out it calls again at once.
 */
final class HeldRegistrations {
    private final Predicate<String> mustWait;
    private final Map<String, Runnable> latestByPodUid = new LinkedHashMap<>();

    /**
     * @param mustWait takes a pod's UID
     */
    HeldRegistrations(Predicate<String> mustWait) {
        this.mustWait = mustWait;
    }

    CompletableFuture<RegistrationResponse> offer(
            String podUid, Supplier<CompletableFuture<RegistrationResponse>> register) {
        // Nobody waits for the answer to an earlier call any more.
        latestByPodUid.remove(podUid);
        if (!mustWait.test(podUid)) {
            return register.get();
        }
        CompletableFuture<RegistrationResponse> answer = new CompletableFuture<>();
        latestByPodUid.put(podUid, () -> FutureUtils.forward(register.get(), answer));
        return answer;
    }

    void letThrough() {
        for (String podUid : List.copyOf(latestByPodUid.keySet())) {
            if (!mustWait.test(podUid)) {
                Objects.requireNonNull(latestByPodUid.remove(podUid)).run();
            }
        }
    }
}

package dev.flinkpool.e2e.controlplane;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;

/** Every fault of the proxy at once, each on a random share of the requests. */
final class FlakyNetwork {
    private final ApiProxy proxy;
    private final List<ApiProxy.Injection> faults;
    private volatile boolean on;

    FlakyNetwork(ApiProxy proxy) {
        this.proxy = proxy;
        faults =
                List.of(
                        inject(5, ApiRequest::isWrite, Fault.loseResponse()),
                        inject(
                                5,
                                ApiRequest::isWrite,
                                Fault.timeOutAndLandAfter(Duration.ofSeconds(2))),
                        inject(15, ApiRequest::isWatch, Fault.expireWatch()),
                        inject(10, ApiRequest::isWatch, Fault.refuse(500)),
                        inject(3, request -> true, Fault.refuse(429)),
                        inject(3, request -> true, Fault.refuse(503)));
    }

    void set(boolean flaky) {
        on = flaky;
    }

    void cutWatches() {
        if (on) {
            proxy.cutWatches();
        }
    }

    int faultsInjected() {
        return faults.stream().mapToInt(ApiProxy.Injection::hits).sum();
    }

    private ApiProxy.Injection inject(int percent, Predicate<ApiRequest> match, Fault fault) {
        return proxy.inject(
                match.and(request -> on && ThreadLocalRandom.current().nextInt(100) < percent),
                fault);
    }
}

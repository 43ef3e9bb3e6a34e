package dev.flinkpool.e2e.controlplane;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.flink.util.function.FunctionUtils;

/** Runs release scenarios side by side while the controllers see pod events 0.5 to 2 s late. */
public final class LateControllers {
    private LateControllers() {}

    /** Every cluster has a flaky network, and every other one a late watch of its own too. */
    public static void assertNoPodIsLostUnderFaults(ControlPlane plane, int releases)
            throws IOException {
        List<ReleaseScenario.Network> networks =
                IntStream.range(0, 10)
                        .mapToObj(i -> new ReleaseScenario.Network(i % 2 == 0, true))
                        .toList();
        assertNoPodIsLost(plane, networks, (releases - 1) / Kind.values().length + 1);
    }

    /** Shares each kind's releases among one cluster per network. */
    static void assertNoPodIsLost(
            ControlPlane plane, List<ReleaseScenario.Network> networks, int releasesPerKind)
            throws IOException {
        int share = (releasesPerKind + networks.size() - 1) / networks.size();
        Map<Kind, List<ReleaseScenario>> groups = new LinkedHashMap<>();
        for (Kind kind : Kind.values()) {
            groups.put(kind, new ArrayList<>());
            for (ReleaseScenario.Network network : networks) {
                groups.get(kind)
                        .add(
                                new ReleaseScenario(
                                        plane, kind, JobManager.POOL_DRIVER, network, share));
            }
        }
        assertThat(run(plane, groups))
                .allSatisfy(
                        (kind, outcome) -> {
                            assertThat(outcome.losses()).isEmpty();
                            assertThat(outcome.releases()).isGreaterThanOrEqualTo(releasesPerKind);
                            assertThat(outcome.faults()).isPositive();
                            assertThat(outcome.restarts()).isPositive();
                        });
    }

    /** Returns the sum of the outcomes in each group, and prints it. */
    static <K> Map<K, ReleaseScenario.Outcome> run(
            ControlPlane plane, Map<K, List<ReleaseScenario>> groups) {
        ExecutorService threads = Executors.newCachedThreadPool();
        try (ApiProxy.Lateness late = plane.controllers().delayPodWatches()) {
            Map<K, List<Future<ReleaseScenario.Outcome>>> running = new LinkedHashMap<>();
            groups.forEach(
                    (key, group) -> running.put(key, group.stream().map(threads::submit).toList()));
            Map<K, ReleaseScenario.Outcome> totals = new LinkedHashMap<>();
            running.forEach((key, group) -> totals.put(key, sum(group)));
            totals.forEach((key, total) -> System.out.println(key + ": " + total));
            return totals;
        } finally {
            threads.shutdownNow();
        }
    }

    private static ReleaseScenario.Outcome sum(List<Future<ReleaseScenario.Outcome>> group) {
        return group.stream()
                .map(FunctionUtils.uncheckedFunction(Future::get))
                .reduce(ReleaseScenario.Outcome::plus)
                .orElseThrow();
    }
}

package dev.flinkpool.e2e.controlplane;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.flink.util.function.FunctionUtils;

/** Runs release scenarios side by side while the controllers see pod events 0.5 to 2 s late. */
final class LateControllers {
    private LateControllers() {}

    /** Returns the sum of the outcomes in each group, and prints it. */
    static <K> Map<K, ReleaseScenario.Outcome> run(
            ControlPlane plane, Map<K, List<ReleaseScenario>> groups) {
        ExecutorService threads = Executors.newCachedThreadPool();
        plane.controllers().delayPodWatches(true);
        try {
            Map<K, List<Future<ReleaseScenario.Outcome>>> running = new LinkedHashMap<>();
            groups.forEach(
                    (key, group) -> running.put(key, group.stream().map(threads::submit).toList()));
            Map<K, ReleaseScenario.Outcome> totals = new LinkedHashMap<>();
            running.forEach((key, group) -> totals.put(key, sum(group)));
            totals.forEach((key, total) -> System.out.println(key + ": " + total));
            return totals;
        } finally {
            threads.shutdownNow();
            plane.controllers().delayPodWatches(false);
        }
    }

    private static ReleaseScenario.Outcome sum(List<Future<ReleaseScenario.Outcome>> group) {
        return group.stream()
                .map(FunctionUtils.uncheckedFunction(Future::get))
                .reduce(ReleaseScenario.Outcome::plus)
                .orElseThrow();
    }
}

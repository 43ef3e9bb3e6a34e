package dev.flinkpool.simulation;

import dev.flinkpool.plan.PodId;
import dev.flinkpool.plan.Readiness;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Standbys that take a while to fetch state. Each may fall behind at one checkpoint. */
final class Preparations {
    private final World world;
    private final JobManager host;
    private final Map<Map.Entry<PodId, PodId>, Instant> readyAt = new HashMap<>();
    private final Set<Map.Entry<PodId, PodId>> fellBehind = new HashSet<>();

    Preparations(World world, JobManager host) {
        this.world = world;
        this.host = host;
    }

    void want(Map<PodId, PodId> leaversByStandby) {
        readyAt.keySet().retainAll(leaversByStandby.entrySet());
        leaversByStandby.forEach(
                (standby, leaver) ->
                        readyAt.putIfAbsent(Map.entry(standby, leaver), afterAFetch()));
    }

    Readiness of(PodId leaver, PodId standby) {
        if (world.fetchTime == 0) {
            return Readiness.ALWAYS;
        }
        Instant due = readyAt.getOrDefault(Map.entry(standby, leaver), Instant.MAX);
        return due.isAfter(now()) ? Readiness.of(null, "is fetching") : Readiness.of(due, "");
    }

    void checkpointEnded() {
        readyAt.replaceAll(
                (pair, due) ->
                        world.standbysFallBehind && !due.isAfter(now()) && fellBehind.add(pair)
                                ? afterAFetch()
                                : due);
    }

    private Instant afterAFetch() {
        return now().plusMillis(world.fetchTime);
    }

    private Instant now() {
        return world.time.instant().plusMillis(host.skew);
    }
}

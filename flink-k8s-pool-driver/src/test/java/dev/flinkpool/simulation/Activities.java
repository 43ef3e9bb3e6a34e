package dev.flinkpool.simulation;

import dev.flinkpool.model.Timeline;
import dev.flinkpool.plan.Activity;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What the driver hears of its jobs. As from real masters, it comes late unless it is reserved. */
final class Activities {
    private static final long RESERVATION = 1000;

    private final World world;
    private final Timeline time;
    private final JobManager host;
    private final JobMasters masters;
    private final Map<String, Activity> heard = new HashMap<>();
    private final Map<String, Long> reservedUntil = new HashMap<>();
    private final Set<String> watched = new HashSet<>();

    Activities(World world, JobManager host, JobMasters masters) {
        this.world = world;
        this.time = world.time;
        this.host = host;
        this.masters = masters;
    }

    Activity latest(String job) {
        if (watched.add(job)) {
            host.after(
                    time.between(1, 50),
                    () -> {
                        watched.remove(job);
                        if (hear(job)) {
                            host.wake();
                        }
                    });
        }
        return heard.getOrDefault(job, Activity.UNDISTURBED);
    }

    boolean reserve(String id) {
        if (!world.rules.reserves() || time.now() < reservedUntil.getOrDefault(id, 0L)) {
            return true;
        }
        host.after(
                time.between(1, 5),
                () -> {
                    hear(id);
                    Optional.ofNullable(world.jobs.get(id))
                            .ifPresent(job -> job.reservedUntil = time.now() + 2 * RESERVATION);
                    reservedUntil.put(id, time.now() + RESERVATION);
                    host.wake();
                });
        return false;
    }

    /** Returns whether it is news. */
    private boolean hear(String job) {
        Activity now = masters.activityOf(world.jobs.get(job));
        return heard.put(job, now) != now;
    }
}

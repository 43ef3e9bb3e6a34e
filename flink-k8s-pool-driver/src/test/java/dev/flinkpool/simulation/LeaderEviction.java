package dev.flinkpool.simulation;

import dev.flinkpool.model.Timeline;
import dev.flinkpool.plan.LeaderExit;
import java.time.Instant;
import java.util.List;

/** An evicted JobManager's process: it holds its stop, and leaves the lead to a successor. */
final class LeaderEviction {
    private static final long EXIT_MARGIN = 2000;

    private final World world;
    private final Timeline time;
    private final JobManager leader;
    private final Instant since;
    private final long window;

    private LeaderEviction(World world, JobManager leader) {
        this.world = world;
        this.time = world.time;
        this.leader = leader;
        this.since = leadersClock();
        this.window =
                Math.min(
                        time.pick(List.of(9000L, 27_000L)),
                        world.settings.handoverTimeout().toMillis());
    }

    static void begin(World world, JobManager leader) {
        if (world.settings.handoverEnabled()
                && leader.isServing()
                && leader.flink.jobs.rule.leaderGoesBy == Long.MAX_VALUE) {
            new LeaderEviction(world, leader).hold();
        }
    }

    private void hold() {
        long deadline = time.now() + window;
        CheckpointRule rule = leader.flink.jobs.rule;
        rule.leaderGoesBy = deadline + EXIT_MARGIN;
        leader.flink.onResign =
                () -> {
                    if (leader.isLeader()) {
                        world.jobs.values().forEach(job -> rule.checkYields(job, deadline));
                        time.after(0, this::exit);
                    }
                };
        tell(null);
        leader.after(
                time.between(0, 15_000),
                () -> {
                    leader.flink.hasSuccessor = leader.flink.transfer == null;
                    tell(leadersClock());
                });
        time.after(window + EXIT_MARGIN, this::exit);
    }

    private void tell(Instant successorSince) {
        leader.engine.leaderStops(
                LeaderExit.of(
                        since,
                        since.plusMillis(window),
                        successorSince,
                        successorSince,
                        "",
                        false,
                        false));
    }

    private void exit() {
        if (leader.isLeader()) {
            time.log(() -> "CHAOS: the evicted leader exits");
            ModelFlink old = leader.flink;
            world.killJobManager();
            world.startJobManager();
            if (old.hasSuccessor && old.transfer != null) {
                world.leader.flink.jobs.rule.lastLeadersSkew = leader.skew;
                world.leader.inherit(old.transfer);
            }
        }
    }

    private Instant leadersClock() {
        return time.instant().plusMillis(leader.skew);
    }
}

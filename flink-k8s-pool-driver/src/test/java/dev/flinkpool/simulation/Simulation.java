package dev.flinkpool.simulation;

import dev.flinkpool.model.Delay;
import dev.flinkpool.model.Timeline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * One seed: 40 steps of changing demand and faults, after which the faults stop and all jobs end.
 *
 * <p>Faults hit pods, nodes and jobs, the controllers' views (up to 6 s late), and the driver's
 * calls, watches, clock and process. Writes land up to 25 s after their timeout, and outsiders
 * scale or delete workloads.
 *
 * <p>At every step:
 *
 * <ul>
 *   <li>No busy pod is deleted, by the driver or a controller. Only what no rule can prevent is
 *       excused, and orphaning only until 15 s after the adoption.
 *   <li>A busy worker ends only just after a checkpoint of each job, and cuts no savepoint, stop,
 *       end or restore short, unless its deadline has come.
 *   <li>Each handover has one true outcome, in bounded time.
 *   <li>Each healthy pod that is thrown away has a cause of its own.
 *   <li>No step throws, no request fails, no pod is granted twice and no death is reported twice.
 * </ul>
 *
 * <p>At rest every job runs, every pod has the right marks and settings, nothing is left over, and
 * the driver writes nothing.
 */
final class Simulation {
    private static final List<String> KINDS =
            List.of(
                    "replicaset",
                    "statefulset",
                    "replicaset",
                    "statefulset; volume.size=1Gi; volume.timeout=8 s",
                    "deployment");
    private static final int STEPS = 40;
    private static final int MOST_SEEDS = 20_000;

    /** A refused controller backs off for up to 1,000 s. */
    private static final long PATIENCE = 1_500_000;

    /** Longer than any of the driver's retry intervals. */
    private static final long QUIET_TIME = 11_000;

    private static final long EMPTY_WORKLOAD_LIFETIME = 600_000;

    final World world;
    private final Timeline time;
    private final String options;

    Simulation(long seed, Rules rules) {
        time = new Timeline(seed);
        options =
                String.join(
                        "; ",
                        "workload=" + KINDS.get((int) (seed % KINDS.size())),
                        "reserve=" + time.pick(List.of(0, 0, 2)),
                        "eviction.policy=" + time.pick(List.of("auto", "allow", "allow", "none")),
                        "handover.enabled=" + time.chance(0.9),
                        "handover.timeout=" + time.pick(List.of("8 s", "20 s", "20 s", "60 s")),
                        "spill-over-timeout=10 s; eviction.min-interval=15 s",
                        Chaos.POOLS.get(0));
        world = new World(time, World.settings(options), rules);
        world.fetchTime = time.pick(List.of(0, 0, 500, 4000));
        world.standbysFallBehind = time.chance(0.5);
    }

    /** Some seed must end in such a violation with these rules, and in none with the real ones. */
    static void assertSomeSeedFails(
            Rules lacking, Predicate<World> where, Predicate<String> violation) {
        for (long seed = 0; seed < MOST_SEEDS; seed++) {
            Simulation mutant = new Simulation(seed, lacking);
            if (where.test(mutant.world)
                    && mutant.run().map(Throwable::getMessage).filter(violation).isPresent()
                    && new Simulation(seed, Rules.ALL).run().isEmpty()) {
                return;
            }
        }
        throw new AssertionError("No seed below " + MOST_SEEDS + " needs this rule");
    }

    /** Returns the first violation, if there is one. */
    Optional<Throwable> run() {
        try {
            play();
            return Optional.empty();
        } catch (AssertionError | RuntimeException violation) {
            return Optional.of(violation);
        }
    }

    private void play() {
        time.log(() -> options);
        for (int i = 1; i <= 3; i++) {
            world.nodes.add("a" + i, "a", i * i * i + 1);
            world.nodes.add("b" + i, "b", i * i * i + 1);
        }
        if (time.chance(0.5)) {
            world.nodes.all().forEach(node -> node.zone = node.name);
        }
        world.slotsPerWorker = time.chance(0.25) ? 2 : 1;
        world.idleTimeout = time.pick(List.of(60L, 60L, 1000L));
        world.clockSkew = time.chance(0.2) ? new Delay(-30_000, 30_000) : Delay.of(0);
        world.startTimeout = Duration.ofSeconds(time.pick(List.of(15, 300)));
        world.startJobManager();

        Chaos chaos = new Chaos(world);
        int pace = time.pick(List.of(600, 2000, 4000));
        for (int step = 0; step < STEPS; step++) {
            chaos.step();
            time.runFor(time.between(0, pace));
        }
        chaos.stop();
        awaitRest();

        new ArrayList<>(world.jobs.values()).forEach(world::cancel);
        awaitRest();
        if (time.chance(0.02)) {
            time.runFor(EMPTY_WORKLOAD_LIFETIME);
            if (world.settings.reserve() == 0 && !world.api.workloads.all().isEmpty()) {
                throw new AssertionError("Empty workloads stay: " + world.api.workloads.all());
            }
        }
    }

    /** At rest nothing is left over, and the driver writes nothing. */
    private void awaitRest() {
        long deadline = time.now() + PATIENCE;
        while (true) {
            time.runFor(2000);
            Optional<String> unrest = Leftovers.in(world).or(this::staysQuiet);
            if (unrest.isEmpty()) {
                return;
            }
            if (time.now() > deadline) {
                throw new AssertionError("The cluster does not come to rest: " + unrest.get());
            }
        }
    }

    private Optional<String> staysQuiet() {
        int writes = world.leader.network.writes();
        time.runFor(QUIET_TIME);
        return world.leader.network.writes() == writes
                ? Leftovers.in(world)
                : Optional.of("the driver keeps writing");
    }
}

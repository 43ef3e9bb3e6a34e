package dev.flinkpool.simulation;

import dev.flinkpool.engine.Engine;
import dev.flinkpool.engine.EngineSettings;
import dev.flinkpool.model.Delay;
import dev.flinkpool.model.ModelPort;
import dev.flinkpool.model.ModelWatches;
import dev.flinkpool.model.Network;
import dev.flinkpool.model.Timeline;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;

/** One JobManager process: the real engine and a model of Flink, on a thread that can freeze. */
final class JobManager implements Executor {
    static final Duration START_TIMEOUT = Duration.ofMinutes(5);

    final String name;
    final Engine engine;
    final ModelFlink flink;
    final Network network;
    final ModelWatches watches;
    private final World world;
    private final Timeline time;
    private List<Runnable> frozenTasks;
    private boolean started;
    private boolean dead;
    private boolean passDue;

    JobManager(World world, String name) {
        this.world = world;
        this.time = world.time;
        this.name = name;
        network = new Network(world.api, name, this);
        flink = new ModelFlink(world, this);
        ModelPort port = new ModelPort(world.plane, network, world.rules.without());
        engine =
                new Engine(
                        EngineSettings.of(
                                world.settings, World.SPEC, START_TIMEOUT, world.rules.planner()),
                        port,
                        flink,
                        world.observerFor(name),
                        Clock.offset(time, Duration.ofMillis(time.draw(world.clockSkew))),
                        this::wake);
        watches = new ModelWatches(port, engine.view(), this, this::start, this::wake);
    }

    boolean isLeader() {
        return world.leader == this;
    }

    boolean isServing() {
        return started && !dead && frozenTasks == null;
    }

    @Override
    public void execute(Runnable task) {
        if (frozenTasks != null) {
            frozenTasks.add(task);
        } else if (!dead) {
            task.run();
        }
    }

    void after(long delay, Runnable task) {
        time.after(delay, () -> execute(task));
    }

    /** Passes on the pools and the cordoned nodes. */
    void refresh() {
        Set<String> cordoned = world.mayReadNodes ? world.nodes.cordoned() : Set.of();
        execute(() -> engine.view().nodesDraining(cordoned));
        wake();
    }

    void freeze() {
        frozenTasks = new ArrayList<>();
    }

    void thaw() {
        List<Runnable> tasks = frozenTasks;
        frozenTasks = null;
        tasks.forEach(this::execute);
    }

    /** Its calls that are under way still land. */
    void kill() {
        dead = true;
        watches.close();
    }

    private void start() {
        engine.setPools(world.pools);
        refresh();
        started = true;
        flink.recover(engine.start());
        tick();
    }

    private void tick() {
        pass();
        after(Engine.TICK.toMillis(), this::tick);
    }

    private void wake() {
        if (!passDue) {
            passDue = true;
            after(
                    time.draw(Delay.BRIEF),
                    () -> {
                        passDue = false;
                        pass();
                    });
        }
    }

    private void pass() {
        if (started) {
            engine.pass();
            flink.afterPass();
        }
    }
}

package dev.flinkpool.simulation;

import dev.flinkpool.engine.Engine;
import dev.flinkpool.engine.EngineSettings;
import dev.flinkpool.model.Delay;
import dev.flinkpool.model.ModelPort;
import dev.flinkpool.model.ModelWatches;
import dev.flinkpool.model.Network;
import dev.flinkpool.model.Timeline;
import dev.flinkpool.plan.NodeNews;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import org.apache.flink.kubernetes.pool.LeaderTransfer;

/** One JobManager process: the real engine and a model of Flink, on a thread that can freeze. */
final class JobManager implements Executor {
    final String name;
    final Engine engine;
    final ModelFlink flink;
    final ModelPort port;
    final OutcomeRule outcomes;

    /** How far its clock is ahead. */
    final long skew;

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
        skew = time.draw(world.clockSkew);
        outcomes = new OutcomeRule(world);
        flink = new ModelFlink(world, this);
        port = new ModelPort(world.plane, network, world.rules.without());
        engine =
                new Engine(
                        EngineSettings.of(
                                world.settings,
                                World.SPEC,
                                world.rules.planners(
                                        world.startTimeout, world.settings.spillOverTimeout()),
                                false),
                        port,
                        flink,
                        flink.moves,
                        world.observerFor(this),
                        Clock.offset(time, Duration.ofMillis(skew)),
                        this::wake);
        watches = new ModelWatches(port, engine.view(), this, this::start, this::wake);
    }

    void inherit(LeaderTransfer transfer) {
        engine.inherit(transfer);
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

    /** Passes on the news of the nodes. */
    void refresh() {
        NodeNews news = world.mayReadNodes ? world.nodes.news() : NodeNews.NONE;
        execute(() -> engine.view().nodesChanged(news));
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
        if (isLeader()) {
            outcomes.tick();
            world.waste.tick(
                    !outcomes.hasOpenHandovers() && network.isQuiet() && !flink.awaitsWorkers());
        }
        after(Engine.TICK.toMillis(), this::tick);
    }

    void wake() {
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

package dev.flinkpool.model;

import dev.flinkpool.engine.ClusterView;
import dev.flinkpool.plan.PodView;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/** The driver's two watches, which feed the engine's view. */
public final class ModelWatches {
    private final Timeline time;
    private final Executor mainThread;
    private final Runnable onListed;
    private final Runnable onChange;
    private final List<Watch<?>> watches;
    private int unlisted = 2;

    /**
     * @param onListed runs once, when both first lists are in the view
     */
    public ModelWatches(
            ModelPort port,
            ClusterView view,
            Executor mainThread,
            Runnable onListed,
            Runnable onChange) {
        ControlPlane plane = port.plane;
        ApiServer api = plane.api;
        Function<Pod, PodView> cache =
                pod -> {
                    port.seenPods.put(pod.uid, pod);
                    return pod.view();
                };
        this.time = api.time;
        this.mainThread = mainThread;
        this.onListed = onListed;
        this.onChange = onChange;
        watches =
                List.of(
                        new Watch<>(
                                api,
                                api.pods,
                                pod -> true,
                                () -> api.conditions.driverPodLag,
                                feed(cache, view::podsListed, view::podChanged, view::podRemoved)),
                        new Watch<>(
                                api,
                                api.workloads,
                                workload -> workload.kind == plane.kind,
                                () -> api.conditions.driverWorkloadLag,
                                feed(
                                        Workload::view,
                                        view::workloadsListed,
                                        view::workloadChanged,
                                        view::workloadRemoved)));
    }

    public void loseOne(long gap) {
        time.pick(watches).lose(gap);
    }

    public void loseBoth(long gap) {
        watches.forEach(watch -> watch.lose(gap));
    }

    public void stallOne(long gap) {
        time.pick(watches).stall(gap);
    }

    public void close() {
        watches.forEach(Watch::close);
    }

    private <T, V> Watch.Handler<T> feed(
            Function<T, V> toView,
            BiConsumer<List<V>, Long> listed,
            Consumer<V> changed,
            Consumer<V> removed) {
        return new Watch.Handler<>() {
            private boolean first = true;

            @Override
            public void listed(List<T> objects, long version) {
                deliver(
                        () -> {
                            listed.accept(objects.stream().map(toView).toList(), version);
                            if (first && --unlisted == 0) {
                                onListed.run();
                            }
                            first = false;
                        });
            }

            @Override
            public void changed(T object) {
                deliver(() -> changed.accept(toView.apply(object)));
            }

            @Override
            public void removed(T object) {
                deliver(() -> removed.accept(toView.apply(object)));
            }
        };
    }

    private void deliver(Runnable update) {
        mainThread.execute(
                () -> {
                    update.run();
                    onChange.run();
                });
    }
}

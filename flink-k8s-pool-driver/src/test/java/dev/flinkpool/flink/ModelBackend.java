package dev.flinkpool.flink;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.engine.ClusterPort;
import dev.flinkpool.engine.Engine;
import dev.flinkpool.model.ApiServer;
import dev.flinkpool.model.ControlPlane;
import dev.flinkpool.model.Delay;
import dev.flinkpool.model.ModelPort;
import dev.flinkpool.model.ModelWatches;
import dev.flinkpool.model.Network;
import dev.flinkpool.model.Nodes;
import dev.flinkpool.model.Pod;
import dev.flinkpool.model.Timeline;
import java.util.Set;
import java.util.concurrent.Executor;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;

/** A model cluster for the real driver. Only one thread at a time may use either of them. */
final class ModelBackend implements Backend {
    final Timeline time = new Timeline(1);
    final ApiServer api;
    final Nodes nodes;
    Network network;
    volatile boolean watched;
    volatile boolean clusterDeleted;
    private final ControlPlane plane;
    private Executor engineThread;
    private ModelPort port;
    private ModelWatches watches;

    ModelBackend(WorkloadKind kind) {
        plane = new ControlPlane(time, kind, 330_000);
        api = plane.api;
        nodes = new Nodes(api);
        nodes.add("node", NodePool.DEFAULT.name(), 100);
        nodes.setHooksHold(true);
        api.conditions.containerStart = Delay.BRIEF;
    }

    @Override
    public ClusterPort connect(Executor thread, Observers observers) {
        engineThread = thread;
        network = new Network(api, "driver", thread);
        port = new ModelPort(plane, network, Set.of());
        return port;
    }

    @Override
    public String defaultSpec() {
        return SpecKeys.of(WorkerResourceSpec.ZERO);
    }

    @Override
    public void watch(Engine engine) {
        watches = new ModelWatches(port, engine.view(), engineThread, () -> {}, () -> {});
        time.runFor(100);
        watched = true;
    }

    @Override
    public void deleteCluster() {
        clusterDeleted = true;
    }

    @Override
    public void close() {
        watches.close();
        watched = false;
    }

    /** Leaves two running pods and a parked one, as an earlier JobManager might. */
    void addEarlierPods() {
        ClusterPort earlier =
                new ModelPort(plane, new Network(api, "earlier", Runnable::run), Set.of());
        earlier.create(NodePool.DEFAULT, defaultSpec(), Set.of(), 3, "1.1", "1.1");
        time.runFor(1000);
        for (Pod pod : api.pods.where(pod -> true).subList(0, 2)) {
            api.pods.update(pod, next -> next.gated = false);
        }
        time.runFor(10_000);
    }
}

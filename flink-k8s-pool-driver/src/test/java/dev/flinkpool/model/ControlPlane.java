package dev.flinkpool.model;

import dev.flinkpool.config.WorkloadKind;
import java.util.ArrayList;
import java.util.List;

/** A model API server with the controllers that one kind of workload needs. */
public final class ControlPlane {
    public final ApiServer api;
    public final WorkloadKind kind;
    private final List<Controller> controllers = new ArrayList<>();

    public ControlPlane(Timeline time, WorkloadKind kind, long podGrace) {
        this.api = new ApiServer(time, podGrace);
        this.kind = kind;
        new GarbageCollector(api);
        startControllers();
    }

    /** The new controller manager has empty caches, and expects nothing. */
    public void restartControllers(long downtime) {
        if (!controllers.isEmpty()) {
            controllers.forEach(Controller::stop);
            controllers.clear();
            api.time.after(downtime, this::startControllers);
        }
    }

    public void loseAControllerWatch(long gap) {
        if (!controllers.isEmpty()) {
            api.time.pick(api.time.pick(controllers).watches).lose(gap);
        }
    }

    public void stallAControllerWatch(long gap) {
        if (!controllers.isEmpty()) {
            api.time.pick(api.time.pick(controllers).watches).stall(gap);
        }
    }

    private void startControllers() {
        controllers.add(
                kind == WorkloadKind.STATEFULSET
                        ? new StatefulSetController(api)
                        : new ReplicaSetController(api));
        if (kind == WorkloadKind.DEPLOYMENT) {
            controllers.add(new DeploymentController(api));
        }
    }
}

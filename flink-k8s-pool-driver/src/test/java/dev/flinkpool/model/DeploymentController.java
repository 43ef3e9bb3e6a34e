package dev.flinkpool.model;

import dev.flinkpool.config.WorkloadKind;
import java.util.List;

/**
 * A Deployment that never rolls. It passes replicas on to its one ReplicaSet, and calls the
 * generation observed without waiting for that ReplicaSet's controller. Paused, it makes none.
 */
final class DeploymentController extends Controller {
    private final Informer<Workload> sets =
            new Informer<>((before, after) -> enqueueAll(), this::enqueueAll);

    DeploymentController(ApiServer api) {
        super(api, WorkloadKind.DEPLOYMENT);
        watches.add(watchWorkloads(WorkloadKind.REPLICASET, sets));
    }

    @Override
    boolean isReady() {
        return workloads.synced && sets.synced;
    }

    @Override
    List<Call> sync(Workload deployment) {
        Workload set = setOf(deployment);
        if (set == null) {
            return deployment.paused ? List.of() : List.of(() -> createSet(deployment));
        }
        return set.replicas == deployment.replicas
                ? List.of()
                : List.of(() -> scaleSet(set, deployment));
    }

    @Override
    int activePods(Workload deployment) {
        Workload set = setOf(deployment);
        return set == null ? 0 : set.activePods;
    }

    @Override
    String refusal(Workload deployment, String error) {
        Workload set = setOf(deployment);
        return set == null ? null : set.refusal;
    }

    private Workload setOf(Workload deployment) {
        return sets.byName.get(setName(deployment));
    }

    private static String setName(Workload deployment) {
        return deployment.name + "-" + deployment.uid;
    }

    private String createSet(Workload deployment) {
        if (api.workloads.get(setName(deployment)) == null) {
            Workload set = (Workload) deployment.clone();
            set.kind = WorkloadKind.REPLICASET;
            set.name = setName(deployment);
            set.owner = deployment.uid;
            set.generation = 1;
            set.observedGeneration = 0;
            api.workloads.add(set);
        }
        return null;
    }

    private String scaleSet(Workload seen, Workload deployment) {
        if (api.workloads.latest(seen) != seen) {
            return "conflict";
        }
        api.scale(seen, deployment.replicas, deployment.loweredBy);
        return null;
    }
}

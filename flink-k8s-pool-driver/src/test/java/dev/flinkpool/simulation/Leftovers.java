package dev.flinkpool.simulation;

import dev.flinkpool.config.EvictionPolicy;
import dev.flinkpool.config.NodePool;
import dev.flinkpool.model.ModelPort;
import dev.flinkpool.model.Pod;
import dev.flinkpool.model.Workload;
import dev.flinkpool.plan.JobState;
import dev.flinkpool.plan.Protection;
import java.util.List;
import java.util.Optional;

/** Says what keeps a cluster from being at rest: every job served, and nothing else left. */
final class Leftovers {
    private final World world;
    private final ModelFlink flink;

    private Leftovers(World world) {
        this.world = world;
        this.flink = world.leader.flink;
    }

    static Optional<String> in(World world) {
        if (world.leader == null || !world.leader.isServing()) {
            return Optional.of("there is no leader");
        }
        if (!world.jobManagers.stream().allMatch(jobManager -> jobManager.network.isQuiet())) {
            return Optional.of("a call is under way");
        }
        Leftovers check = new Leftovers(world);
        return check.demand().or(check::pods).or(check::workloads);
    }

    private Optional<String> demand() {
        for (Job job : world.jobs.values()) {
            if (!job.running || !job.hasCheckpoint || flink.jobs.slotsOf(job) != job.parallelism) {
                return Optional.of("job " + job + " is not running");
            }
        }
        if (world.leader.outcomes.hasOpenHandovers()) {
            return Optional.of("a handover has no outcome");
        }
        if (!flink.requests.isEmpty()) {
            return Optional.of("a request is open");
        }
        for (ModelFlink.Worker worker : flink.workers.values()) {
            if (!world.nodes.isBooted(worker.pod.uid())) {
                return Optional.of("the death of " + worker.pod.name() + " is not reported");
            }
            if (worker.slots.isEmpty()) {
                return Optional.of(worker.pod.name() + " is idle");
            }
        }
        return Optional.empty();
    }

    private Optional<String> pods() {
        for (Pod pod : world.api.pods.all()) {
            ModelFlink.Worker worker = flink.workerIn(pod);
            if (!pod.isActive() || (worker == null && !pod.gated)) {
                return Optional.of(pod + " is left over");
            }
            if (worker == null) {
                if (world.api.workloads.get(pod.workload) == null) {
                    return Optional.of(pod + " is an orphan");
                }
                continue;
            }
            boolean movable = worker.slots.stream().allMatch(job -> job.nature == JobState.MOVABLE);
            if (!pod.protection.map(Protection::protect).equals(dueProtection(movable))) {
                return Optional.of(pod + " is marked " + pod.protection);
            }
            if (movable && world.settings.handoverEnabled() && !isInPlace(pod, worker.spec)) {
                return Optional.of(pod + " has not moved with its pool's settings");
            }
        }
        return Optional.empty();
    }

    private Optional<Boolean> dueProtection(boolean movable) {
        EvictionPolicy policy = world.settings.evictionPolicy();
        return policy == EvictionPolicy.NONE
                ? Optional.empty()
                : Optional.of(
                        policy == EvictionPolicy.BLOCK
                                || (policy == EvictionPolicy.AUTO && !movable));
    }

    private boolean isInPlace(Pod pod, String spec) {
        int inPool = world.api.pods.where(p -> !p.gated && p.pool.equals(pod.pool)).size();
        return currentPool(pod.workload, spec).filter(pool -> inPool <= pool.max()).isPresent();
    }

    private Optional<String> workloads() {
        String reserved = world.leader.port.currentName(world.pools.get(0), World.SPEC);
        int reserve = world.settings.reserve();
        if (world.api.pods.where(pod -> pod.gated && pod.workload.equals(reserved)).size()
                < reserve) {
            return Optional.of("the reserve is not full");
        }
        for (Workload workload : world.api.workloads.all()) {
            List<Pod> pods = world.api.pods.where(pod -> pod.workload.equals(workload.workload));
            int spare = workload.workload.equals(reserved) ? reserve : 0;
            boolean empty = spare == 0 && pods.stream().allMatch(pod -> pod.gated);
            if (workload.deleting
                    || (empty && currentPool(workload.workload, workload.spec).isEmpty())) {
                return Optional.of(workload + " is left over");
            }
            if (workload.replicas != pods.size() || pods.size() > mostPods(pods, spare)) {
                return Optional.of(workload + " has " + pods.size() + " pods: " + pods);
            }
        }
        return Optional.empty();
    }

    /** A StatefulSet keeps its middle ordinals parked. */
    private int mostPods(List<Pod> pods, int spare) {
        int most = spare + (int) pods.stream().filter(pod -> !pod.gated).count();
        for (Pod pod : pods) {
            most = pod.gated ? most : Math.max(most, pod.ordinal + 1);
        }
        return most;
    }

    private Optional<NodePool> currentPool(String workload, String spec) {
        return world.pools.stream()
                .filter(pool -> ModelPort.isNameOf(workload, pool, spec))
                .findFirst();
    }
}

package dev.flinkpool.simulation;

import dev.flinkpool.config.WorkloadKind;
import dev.flinkpool.model.Nodes.Node;
import dev.flinkpool.model.Pod;
import dev.flinkpool.model.Timeline;
import dev.flinkpool.plan.Notice;
import dev.flinkpool.plan.Reason;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * A healthy cluster of nodes with room for one TaskManager each, for a test to act on. A
 * TaskManager takes 5 s to start, a checkpoint 0.5 s and a restart 1 s. Times are in milliseconds.
 */
abstract class Scenario {
    static final long SECOND = 1000;
    static final long MINUTE = 60 * SECOND;
    static final long START_TIME = 5 * SECOND;

    private static final long PATIENCE = 20 * MINUTE;

    final Timeline time = new Timeline(1);
    private final Set<String> admitted = new HashSet<>();
    World world;

    /** The first job: four TaskManagers of one slot, with checkpoints. */
    Job job;

    void start(WorkloadKind kind, int nodes, String... options) {
        String workload = "workload=" + kind.name().toLowerCase(Locale.ROOT);
        world =
                new World(
                        time,
                        World.settings(workload + ";" + String.join(";", options)),
                        Rules.ALL);
        for (int i = 1; i <= nodes; i++) {
            world.nodes.add("node-" + i, world.pools.get(0).name(), 1);
        }
        world.api.pods.onWrite(
                pod -> {
                    if (!pod.gated) {
                        admitted.add(pod.uid);
                    }
                });
        world.startJobManager();
    }

    /** Returns 15 s after the job's first checkpoint. */
    void startWithJob(WorkloadKind kind, int nodes, String... options) {
        start(kind, nodes, options);
        job = run("orders", 4);
        time.runFor(15 * SECOND);
    }

    Job submit(String id, int parallelism) {
        return world.submit(new Job(id, World.SPEC, parallelism));
    }

    Job run(String id, int parallelism) {
        Job submitted = submit(id, parallelism);
        await("a checkpoint of " + id, () -> submitted.hasCheckpoint);
        return submitted;
    }

    /** Returns how long it took. */
    long await(String what, BooleanSupplier condition) {
        long start = time.now();
        while (!condition.getAsBoolean()) {
            if (time.now() - start > PATIENCE) {
                throw new AssertionError("Never came: " + what + "; " + Leftovers.in(world));
            }
            time.runFor(20);
        }
        return time.now() - start;
    }

    void awaitRest() {
        time.runFor(SECOND);
        await("rest", () -> Leftovers.in(world).isEmpty());
    }

    long awaitGone(Pod pod) {
        return await("the end of " + pod, () -> world.api.pods.latest(pod) == null);
    }

    void failOver(long downtime) {
        world.killJobManager();
        time.runFor(downtime);
        world.startJobManager();
    }

    List<Pod> podsOf(Job owner) {
        return world.api.pods.where(
                pod -> {
                    ModelFlink.Worker worker = world.leader.flink.workerIn(pod);
                    return worker != null && worker.slots.contains(owner);
                });
    }

    /** Drains the node of the job's first pod, and returns that pod. */
    Pod drainOne() {
        Pod pod = podsOf(job).get(0);
        world.drain(nodeOf(pod));
        return pod;
    }

    Node nodeOf(Pod pod) {
        return world.nodes.get(pod.node);
    }

    /** The one pod that waits for a node. */
    Pod pendingPod() {
        await("a pending pod", () -> !world.api.pods.where(pod -> pod.unschedulable).isEmpty());
        return world.api.pods.where(pod -> pod.unschedulable).get(0);
    }

    List<String> uidsOf(List<Pod> pods) {
        return pods.stream().map(pod -> pod.uid).toList();
    }

    /** How many pods have ever had their gate opened. */
    int admissions() {
        return admitted.size();
    }

    List<String> notices(Reason reason) {
        return world.notices.stream()
                .filter(notice -> notice.reason() == reason)
                .map(Notice::text)
                .toList();
    }
}
